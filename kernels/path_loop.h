// The stages of a path, run one after another. This is how the CPU renders.
#pragma once
#include "integrator.h"
#include "trace/bvh.h"

INLINE Vec3 render_sample(const Scene& scene, u32 x, u32 y, u32 sample) {
    Path path = start_path(scene, x, y, make_sampler(scene.frame.seed, x, y, sample));
    Vec3 radiance = splat(0.0f);
    for (u32 depth = 0;; ++depth) {
        const Bounce bounce = shade_path(scene, path, trace_ray<false>(scene, path.ray), depth);
        if (is_lit(bounce.found)) radiance = radiance + bounce.found;
        if (bounce.has_shadow && trace_ray<true>(scene, bounce.shadow).triangle == NONE) {
            radiance = radiance + bounce.unshadowed;
        }
        if (!bounce.continues) return radiance;
    }
}
