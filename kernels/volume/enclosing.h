// The volumes round a point that no path has led to.
#pragma once
#include "trace/bvh.h"
#include "volume/stack.h"

// Those that a ray from it leaves without having entered. It goes up, as Cycles' does, so a mesh that is only the
// surface of a sea holds a camera under it.
OUTLINED VolumeStack volumes_round(const Scene& scene, Vec3 point, u32 time) {
    constexpr u32 MOST_BOUNDARIES = 64;
    VolumeStack round = {}, entered = {};
    Ray ray = {point, NONE, {0.0f, 0.0f, 1.0f}, FAR, time};
    for (u32 count = 0; count < MOST_BOUNDARIES; ++count) {
        const Hit hit = traverse<Query::BOUNDARY>(scene, ray);
        if (is_miss(hit)) break;
        const Surface surface = surface_at(scene, hit, ray);
        const u32 volume = volume_behind(scene, hit, surface);
        if (surface.point.geometric_normal.z < 0.0f) {
            enter_volume(entered, volume);
        } else if (!replace_volume(entered, volume, volume)) {
            enter_volume(round, volume);
        }
        ray.t_min = hit.t;
        ray.skip_primitive = surface.id;
    }
    return round;
}
