// The paths that train the guide. They take the integrator's stages, and bring no light to the film.
#pragma once
#include "guide/vertex.h"
#include "integrator/path.h"

INLINE Path start_training_path(const Scene& scene, u32 number) {
    const Frame& frame = scene.frame;
    // The R2 sequence spreads any run of paths evenly over the picture.
    const u32 x = static_cast<u64>(number * 0xc13fa9a9) * frame.width >> 32;
    const u32 y = static_cast<u64>(number * 0x91e10da5) * frame.height >> 32;
    return start_path(scene, x, y, {hash(~frame.seed, number), 0});
}

INLINE float inverse_weight_of(const Path& path) { return 1.0f / greater(average(path.throughput), 1e-30f); }

// `inverse_weight` is the path's as it set out for this vertex, and `inside` what volumes gave it on the way.
INLINE TrainingVertex vertex_after(const Path& path, const Bounce& bounce, float inverse_weight, Vec3 inside) {
    const GuidePlace& place = bounce.place;
    const bool has_bin = bounce.continues && bounce.albedo > 0.0f && bounce.cosine > 0.0f;
    return {(average(bounce.found) + fabsf(average(inside))) * inverse_weight,
            inverse_weight,
            bounce.continues ? average(path.throughput) * inverse_weight : 0.0f,
            bounce.albedo,
            bounce.cosine,
            bounce.density,
            place.entry,
            {place.slots[0], place.slots[1], place.slots[2]},
            has_bin ? bin_of(place, path.ray.direction) : NONE};
}
