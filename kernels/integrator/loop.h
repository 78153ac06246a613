// The stages of a path, run one after another. This is how the CPU renders.
#pragma once
#include "guide/paths.h"
#include "guide/training.h"
#include "integrator/beneath.h"
#include "passes/first_hit.h"
#include "passes/gather.h"
#include "passes/light.h"

INLINE Vec3 render_sample(const Scene& scene, u32 x, u32 y, u32 sample, PassSamples pass_samples) {
    Path path = start_path(scene, x, y, make_sampler(scene.frame.seed, x, y, sample));
    Vec3 radiance = splat(0.0f);
    const auto add = [&](Vec3 light, LightDestination destination) {
        if (reaches_image(scene, destination)) radiance = radiance + light;
        record_light(scene, pass_samples, light, destination);
    };
    for (bool is_first = true;; is_first = false) {
        Hit hit = closest_hit(scene, path.ray);
        if (uses(scene, FEATURE_PASSES) && is_first) record_first_hit(scene, path, hit, pass_samples);
        if (is_under_surface(scene, path)) {
            cross_subsurface(scene, path, hit);
        } else if (is_in_volume(scene, path.volumes)) {
            const Shaded crossed = cross_for_film(scene, path, hit, track_path(scene, path, hit.t), pass_samples, add);
            if (crossed.has_shadow) add(trace_shadow(scene, crossed.shadow), crossed.shadow_destination);
        }
        const Shaded shaded = shade_for_film(scene, path, hit, pass_samples, add);
        if (shaded.has_shadow) add(trace_shadow(scene, shaded.shadow), shaded.shadow_destination);
        if (shaded.continues) continue;
        if (!needs_second_path(scene, path)) return radiance;
        path = start_second_path(scene, x, y, path.sampler);
    }
}

INLINE bool is_inside(const Scene& scene, const Path& path) {
    return is_in_volume(scene, path.volumes) || is_under_surface(scene, path);
}

// Takes a path through whatever it is inside, and gives the light that a volume adds on the way.
OUTLINED Vec3 cross_inside(const Scene& scene, Path& path, Hit& hit) {
    if (is_under_surface(scene, path)) {
        cross_subsurface(scene, path, hit);
        return {};
    }
    Bounce bounce = {};
    cross_volumes(scene, path, hit, track_path(scene, path, hit.t), bounce);
    return bounce.found + (bounce.has_shadow ? trace_shadow(scene, bounce.shadow) : Vec3{});
}

INLINE void trace_training_path(const Scene& scene, const GuideStep& step, u32 number) {
    Path path = start_training_path(scene, number);
    TrainingVertex vertices[TRAINED_VERTICES];
    u32 count = 0;
    for (bool continues = true; continues && count < TRAINED_VERTICES; ++count) {
        const float inverse_weight = inverse_weight_of(path);
        Hit hit = closest_hit(scene, path.ray);
        const Vec3 inside = is_inside(scene, path) ? cross_inside(scene, path, hit) : Vec3{};
        const Bounce bounce = shade_path<true>(scene, path, hit);
        vertices[count] = vertex_after(path, bounce, inverse_weight, inside);
        vertices[count].direct *= average(bounce.has_shadow ? trace_shadow(scene, bounce.shadow) : Vec3{});
        continues = bounce.continues;
    }
    learn_from_path(scene, step, count, [&](u32 index) { return vertices[index]; });
}

// What a sample would still have carried when a limit on bounces ended it at glass, or 0.
INLINE float throughput_lost_in_glass(const Scene& scene, u32 x, u32 y) {
    Path path = start_path(scene, x, y, make_sampler(scene.frame.seed, x, y, 0));
    for (;;) {
        Hit hit = closest_hit(scene, path.ray);
        if (is_inside(scene, path)) cross_inside(scene, path, hit);
        const Bounce bounce = shade_path(scene, path, hit);
        if (!bounce.continues) return bounce.is_cut_short_in_glass ? average(path.throughput) : 0.0f;
    }
}

INLINE void render_pixel(const Scene& scene, Pixel pixel, const Span& span, Sums* blocks) {
    constexpr u32 BATCH = 32;
    PassSample pass_samples[(MAX_COLOUR_BLOCKS + 1 + SHARE_SAMPLES) * BATCH];
    blocks[0] = {};
    if (uses(scene, FEATURE_PASSES)) open_pixel(scene, pixel, span.first_sample, blocks);
    for (u32 done = 0; done < span.samples; done += BATCH) {
        const u32 first = span.first_sample + done;
        const u32 count = lesser(BATCH, span.samples - done);
        for (u32 index = 0; index < count; ++index) {
            pass_samples[index].colour =
                render_sample(scene, pixel.x, pixel.y, first + index, {pass_samples + index, BATCH});
            add_sample(blocks[0], pass_samples[index].colour);
        }
        for (u32 block = 1; block < blocks_per_pixel(scene); ++block) {
            gather_block(scene, block, {pass_samples, BATCH}, first, count, blocks);
        }
    }
}
