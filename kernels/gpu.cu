// The GPU's kernels: the integrator's stages as a wavefront. src/kernel/wavefront.rs gives their order.
#include "drill.h"
#include "gpu/persistent.h"
#include "guide/training.h"
#include "passes/gather.h"
#include "passes/light.h"
#include "passes/survey.h"

// `blocks` of a kernel must fit on a multiprocessor, which caps its registers: 8 leaves it 64, and 4 leaves it 128.
#if __CUDA_ARCH__ >= 700
#define KERNEL(name, blocks) \
    extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, blocks) name(const __grid_constant__ Wave wave)
#else
#define KERNEL(name, blocks) extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, blocks) name(const Wave wave)
#endif

INLINE u32 first_thread() { return blockIdx.x * BLOCK_THREADS + threadIdx.x; }
INLINE u32 all_threads() { return gridDim.x * BLOCK_THREADS; }

INLINE Sums* blocks_of(const Wave& wave, u32 pixel) {
    return reinterpret_cast<Sums*>(wave.sums) + static_cast<u64>(pixel) * blocks_per_pixel(wave.scene);
}

INLINE const Span& span_with(const Wave& wave, u32 pixel) {
    u32 at = 0;
    while (at + 1 < wave.span_count && wave.spans[at + 1].first_pixel <= pixel) ++at;
    return wave.spans[at];
}

// A pixel's samples are neighbours, so the rays of a warp start out nearly alike.
KERNEL(start, 1) {
    for (u32 bounce = first_thread(); bounce <= wave.scene.frame.max_bounces; bounce += all_threads()) {
        counters_of(wave, bounce) = {};
    }
    u32 at = 0;
    for (u32 home = first_thread(); home < wave.paths; home += all_threads()) {
        while (at + 1 < wave.span_count && wave.spans[at + 1].first_path <= home) ++at;
        const Span& span = wave.spans[at];
        const u32 place = home - span.first_path;
        const Pixel pixel = pixel_of(span, place / span.samples);
        run_drill(wave.drill, pixel, home == 0 && span.skipped_pixels == 0);
        const Frame& frame = wave.scene.frame;
        const Sampler sampler = make_sampler(frame.seed, pixel.x, pixel.y, span.first_sample + place % span.samples);
        const Path path = start_path(wave.scene, pixel.x, pixel.y, sampler);
        write_path(wave, path_queue(0), home, path, home);
        write_item(wave, RADIANCE, home, uint4{});
    }
}

KERNEL(trace, 8) {
    trace_queue<false>(wave, path_queue(wave.bounce), queued_paths(wave), counters_of(wave, wave.bounce).traced,
                       [&](u32 index, const Hit& hit) { write_item(wave, HITS, index, hit); });
}

INLINE void shade_warp(const Wave& wave, u32 index, bool present) {
    Path path;
    Bounce bounce = {};
    u32 home;
    if (present) {
        const Hit hit = read_item<Hit>(wave, HITS, index);
        path = read_path(wave, path_queue(wave.bounce), index, home);
        bounce = shade_for_film(wave.scene, path, hit, wave.bounce);
        if (is_lit(bounce.found)) {
            add_radiance(wave, home, bounce.found);
            note_found_light(wave.scene, notes_of(wave, home), bounce.found, hit, wave.bounce);
        }
    }
    const u32 paths = __ballot_sync(WHOLE_WARP, bounce.continues);
    const u32 shadows = __ballot_sync(WHOLE_WARP, bounce.has_shadow);
    u64 queued;
    if (lane() == 0) {
        queued =
            atomicAdd(&counters_of(wave, wave.bounce).queued, static_cast<u64>(__popc(shadows)) << 32 | __popc(paths));
    }
    queued = __shfl_sync(WHOLE_WARP, queued, 0);
    if (bounce.continues) {
        write_path(wave, path_queue(wave.bounce + 1), static_cast<u32>(queued) + lanes_before(paths), path, home);
    }
    if (bounce.has_shadow) {
        const u32 place = static_cast<u32>(queued >> 32) + lanes_before(shadows);
        write_ray(wave, SHADOWS, place, bounce.shadow);
        const u32 tag = group_of_light(wave.scene, bounce.light) << HOME_BITS | home;
        write_item(wave, SHADOWS + 2, place, Tagged<u32>{bounce.unshadowed, tag});
    }
}

KERNEL(shade, 4) {
    constexpr u32 CLAIM_PATHS = 128;
    const u32 count = queued_paths(wave);
    u32& taken = counters_of(wave, wave.bounce).shaded;
    for (u32 first = claim(taken, CLAIM_PATHS); first < count; first = claim(taken, CLAIM_PATHS)) {
#pragma unroll 1
        for (u32 row = first; row < lesser(first + CLAIM_PATHS, count); row += 32) {
            shade_warp(wave, row + lane(), row + lane() < count);
        }
    }
}

KERNEL(shadow, 8) {
    trace_queue<true>(
        wave, SHADOWS, queued_shadows(wave), counters_of(wave, wave.bounce).shadowed, [&](u32 index, const Hit& hit) {
            if (hit.triangle != NONE) return;
            const auto light = read_item<Tagged<u32>>(wave, SHADOWS + 2, index);
            const u32 home = may_use(FEATURE_LIGHT_PASSES) ? light.tag % (1u << HOME_BITS) : light.tag;
            add_radiance(wave, home, light.vector);
            note_sampled_light(wave.scene, notes_of(wave, home), light.vector, light.tag >> HOME_BITS, wave.bounce);
        });
}

// A few neighbouring threads share each pixel.
KERNEL(resolve, 1) {
    constexpr u32 TEAM = 8;
    const u32 member = lane() % TEAM;
    const u32 team = ((1u << TEAM) - 1) << (lane() - member);
    u32 at = 0;
    for (u32 pixel = first_thread() / TEAM; pixel < wave.pixels; pixel += all_threads() / TEAM) {
        while (at + 1 < wave.span_count && wave.spans[at + 1].first_pixel <= pixel) ++at;
        const Span& span = wave.spans[at];
        const u32 first = span.first_path + (pixel - span.first_pixel) * span.samples;
        Sums sums = {};
        for (u32 sample = member; sample < span.samples; sample += TEAM) {
            add_sample(sums, read_item<Tagged<u32>>(wave, RADIANCE, first + sample).vector);
        }
#pragma unroll
        for (u32 apart = 1; apart < TEAM; apart *= 2) {
#pragma unroll
            for (u64& word : sums.words) word = add_saturating(word, __shfl_xor_sync(team, word, apart));
        }
        if (member == 0) *blocks_of(wave, pixel) = sums;
    }
}

// For passes, between the first trace and the first shade, when each path is still at its home.
KERNEL(survey, 4) {
    if (!uses(wave.scene, FEATURE_PASSES)) return;
    for (u32 index = first_thread(); index < wave.paths; index += all_threads()) {
        u32 home;
        const Path path = read_path(wave, path_queue(0), index, home);
        survey_sample(wave.scene, path, read_item<Hit>(wave, HITS, index), notes_of(wave, home));
    }
    for (u32 pixel = first_thread(); pixel < wave.pixels; pixel += all_threads()) {
        const Span& span = span_with(wave, pixel);
        open_pixel(wave.scene, pixel_of(span, pixel - span.first_pixel), span.first_sample, blocks_of(wave, pixel));
    }
}

// For passes, at the end: a thread for each block of each pixel.
KERNEL(gather, 1) {
    if (!uses(wave.scene, FEATURE_PASSES)) return;
    const u64 tasks = static_cast<u64>(wave.pixels) * blocks_per_pixel(wave.scene);
    for (u64 task = wave.pixels + first_thread(); task < tasks; task += all_threads()) {
        const u32 pixel = task % wave.pixels;
        const Span& span = span_with(wave, pixel);
        const Notes notes = notes_of(wave, span.first_path + (pixel - span.first_pixel) * span.samples);
        gather_block(wave.scene, task / wave.pixels, notes, span.first_sample, span.samples, blocks_of(wave, pixel));
    }
}

// Training is a few percent of a frame's paths, and each must remember its bounces, so here the stages are fused.
KERNEL(train, 8) {
    const GuideStep& step = wave.guide_step;
    if (!may_use(FEATURE_GUIDING)) return;
    for (u32 item = step.first_item + first_thread(); item < step.end_item; item += all_threads()) {
        trace_lesson(wave.scene, step, item);
    }
}

KERNEL(tend, 1) {
    const GuideStep& step = wave.guide_step;
    for (u32 item = step.first_item + first_thread(); item < step.end_item; item += all_threads()) {
        tend_guide(wave.scene, step, item);
    }
}
