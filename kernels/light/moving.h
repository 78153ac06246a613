// A light as it is at one time within the exposure.
#pragma once
#include "geometry/deformation.h"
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
        const KeyedCorners keyed = keyed_corners(scene, light.shading >> 31, light.shading & 0x7fffffff, time);
        if (keyed.deforms) {
            const Vec3 b = position_of(keyed, 1), c = position_of(keyed, 2);
            light.a = position_of(keyed, 0);
            light.b = light.kind == LIGHT_MIRRORED_TRIANGLE ? c : b;
            light.c = light.kind == LIGHT_MIRRORED_TRIANGLE ? b : c;
        }
        light.a = transform_point(to_world, light.a);
        light.b = transform_point(to_world, light.b);
        light.c = transform_point(to_world, light.c);
    }
    return light;
}
