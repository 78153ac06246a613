// A light as it is at one time within the exposure.
#pragma once
#include "geometry/motion.h"
#include "layout/light.h"

INLINE Light light_at(const Scene& scene, u32 index, u32 time) {
    Light light = fetch<Light>(scene, SLOT_LIGHTS, index);
    const u32 track = track_of(scene, SLOT_LIGHT_TRACKS, index);
    if (track == NONE) return light;
    const Affine to_world = transform_at(scene, track, time);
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
