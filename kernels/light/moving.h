// A light as it is at one moment of the exposure.
#pragma once
#include "layout/light.h"
#include "motion.h"

INLINE Light light_at(const Scene& scene, u32 index, u32 moment) {
    Light light = fetch<Light>(scene, SLOT_LIGHTS, index);
    const u32 track = track_of(scene, SLOT_LIGHT_TRACKS, index);
    if (track == NONE) return light;
    const Affine to_world = transform_at(scene, track, moment);
    if (index < scene.frame.lighting.punctual) {
        light.a = to_world.origin;
        light.b = normalize(to_world.z);
    } else {
        light.a = transform_point(to_world, light.a);
        light.b = transform_point(to_world, light.b);
        light.c = transform_point(to_world, light.c);
    }
    return light;
}
