// The stages of a path, run one after another. This is how the CPU renders.
#pragma once
#include "passes/gather.h"
#include "passes/light.h"
#include "passes/survey.h"

INLINE Vec3 render_sample(const Scene& scene, u32 x, u32 y, u32 sample, Notes notes) {
    Path path = start_path(scene, x, y, make_sampler(scene.frame.seed, x, y, sample));
    Vec3 radiance = splat(0.0f);
    for (u32 depth = 0;; ++depth) {
        const Hit hit = trace_ray<false>(scene, path.ray);
        if (uses(scene, FEATURE_PASSES) && depth == 0) survey_sample(scene, path, hit, notes);
        const Bounce bounce = shade_for_film(scene, path, hit, depth);
        if (is_lit(bounce.found)) {
            radiance = radiance + bounce.found;
            note_found_light(scene, notes, bounce.found, hit, depth);
        }
        if (bounce.has_shadow && trace_ray<true>(scene, bounce.shadow).triangle == NONE) {
            radiance = radiance + bounce.unshadowed;
            note_sampled_light(scene, notes, bounce.unshadowed, group_of_light(scene, bounce.light), depth);
        }
        if (!bounce.continues) return radiance;
    }
}

INLINE void render_pixel(const Scene& scene, Pixel pixel, const Span& span, Sums* blocks) {
    constexpr u32 BATCH = 32;
    Note notes[(MAX_NOTED + 1) * BATCH];
    blocks[0] = {};
    if (uses(scene, FEATURE_PASSES)) open_pixel(scene, pixel, span.first_sample, blocks);
    for (u32 done = 0; done < span.samples; done += BATCH) {
        const u32 first = span.first_sample + done;
        const u32 count = lesser(BATCH, span.samples - done);
        for (u32 index = 0; index < count; ++index) {
            notes[index].colour = render_sample(scene, pixel.x, pixel.y, first + index, {notes + index, BATCH});
            add_sample(blocks[0], notes[index].colour);
        }
        for (u32 block = 1; block < blocks_per_pixel(scene); ++block) {
            gather_block(scene, block, {notes, BATCH}, first, count, blocks);
        }
    }
}
