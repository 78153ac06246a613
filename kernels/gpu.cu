// The GPU's kernels: the integrator's stages as a wavefront. src/kernel/wavefront.rs gives their order.
#include "drill.h"
#include "gpu/grouping.h"
#include "gpu/persistent.h"
#include "gpu/warp_checksum.h"
#include "guide/training.h"
#include "passes/first_hit.h"
#include "passes/gather.h"
#include "passes/light.h"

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

// The last span whose `field` is at most `value`.
INLINE Span find_span(const Wave& wave, u32 Span::* field, u32 value) {
    const Span* span = reinterpret_cast<const Span*>(wave.spans);
    for (u32 count = wave.span_count; count > 1; count -= count / 2) {
        if (load(&(span[count / 2].*field)) <= value) span += count / 2;
    }
    return load(span);
}

INLINE u32 first_path_of_pixel(const Span& span, u32 pixel) {
    return span.first_path + (pixel - span.first_pixel) * span.samples;
}

// A pixel's samples are neighbours, so the rays of a warp start out nearly alike.
KERNEL(start, 1) {
    if (first_thread() == 0) counters_of(wave, 0) = {};
    for (u32 index = first_thread(); index < wave.paths; index += all_threads()) {
        const Span span = find_span(wave, &Span::first_path, index);
        const u32 place = index - span.first_path;
        const Pixel pixel = pixel_of(span, place / span.samples);
        run_drill(wave.drill, pixel, index == 0 && span.skipped_pixels == 0);
        const Frame& frame = wave.scene.frame;
        const Sampler sampler = make_sampler(frame.seed, pixel.x, pixel.y, span.first_sample + place % span.samples);
        write_path(wave, 0, index, start_path(wave.scene, pixel.x, pixel.y, sampler), index);
        write_radiance(wave, index, {});
    }
}

KERNEL(trace, 8) {
    if (first_thread() == 0) counters_of(wave, wave.round + 1) = {};
    trace_queue<Query::CLOSEST>(wave, columns_of(wave.scene).path_ray, first_path_of(wave, wave.round),
                                queued_paths(wave, wave.round), counters_of(wave, wave.round).traced,
                                [&](u32 index, const Hit& hit) { write_hit(wave, index, hit); });
}

// Volumes and random walks. A path keeps its place in the queue. Their lengths vary widely, so each lane takes its next
// path as it finishes one.
KERNEL(inside, 4) {
    if (!uses(wave.scene, FEATURE_VOLUMES | FEATURE_SUBSURFACE)) return;
    const Columns columns = columns_of(wave.scene);
    Counters& counters = counters_of(wave, wave.round);
    const u32 count = queued_paths(wave, wave.round), first = first_path_of(wave, wave.round);
    for (;;) {
        u32 index;
        Path glimpse = {};
        do {
            index = atomicAdd(&counters.crossed, 1u);
            if (index >= count) return;
            glimpse.marks = read_item(wave, columns.marks, first + index);
            glimpse.volumes = read_item(wave, columns.volumes, first + index);
        } while (!is_inside(wave.scene, glimpse));
        Hit hit = read_hit(wave, index);
        QueuedPath queued = read_path(wave, wave.round, index);
        const PassSamples samples = pass_samples_of(wave, queued.path_index);
        const Shaded crossed = cross_for_film(
            wave.scene, queued.path, hit, samples,
            [&](Vec3 light, LightDestination destination) { add_light(wave, queued.path_index, light, destination); });
        write_path(wave, wave.round, index, queued.path, queued.path_index);
        write_hit(wave, index, hit);
        if (!crossed.has_shadow) continue;
        write_shadow(wave, atomicAdd(&counters.lit_inside, 1u),
                     {crossed.shadow, crossed.shadow_destination, queued.path_index});
    }
}

KERNEL(group, 8) {
    if (!uses(wave.scene, FEATURE_GRAPHS)) return;
    const u32 count = queued_paths(wave, wave.round);
    for (u32 first = blockIdx.x * WINDOW_PATHS; first < count; first += gridDim.x * WINDOW_PATHS) {
        group_window(wave, first, lesser(count - first, WINDOW_PATHS));
    }
}

INLINE void shade_warp(const Wave& wave, u32 turn, bool present) {
    QueuedPath queued;
    Shaded shaded = {};
    if (present) {
        const u32 index = path_to_shade(wave, turn);
        const Hit hit = read_hit(wave, index);
        queued = read_path(wave, wave.round, index);
        const PassSamples samples = pass_samples_of(wave, queued.path_index);
        shaded = shade_for_film(wave.scene, queued.path, hit, samples, [&](Vec3 light, LightDestination destination) {
            add_light(wave, queued.path_index, light, destination);
        });
        if (!shaded.continues && needs_second_path(wave.scene, queued.path)) {
            const Span span = find_span(wave, &Span::first_path, queued.path_index);
            const Pixel pixel = pixel_of(span, (queued.path_index - span.first_path) / span.samples);
            queued.path = start_second_path(wave.scene, pixel.x, pixel.y, queued.path.sampler);
            shaded.continues = true;
        }
    }

    const u32 paths = __ballot_sync(WHOLE_WARP, shaded.continues);
    const u32 shadows = __ballot_sync(WHOLE_WARP, shaded.has_shadow);
    u64 ends = 0;
    if (lane() == 0) {
        ends =
            atomicAdd(&counters_of(wave, wave.round).queued, static_cast<u64>(__popc(shadows)) << 32 | __popc(paths));
    }
    ends = __shfl_sync(WHOLE_WARP, ends, 0);
    if (shaded.continues) {
        write_path(wave, wave.round + 1, static_cast<u32>(ends) + lanes_before(paths), queued.path, queued.path_index);
    }
    if (shaded.has_shadow) {
        const u32 place = static_cast<u32>(ends >> 32) + lanes_before(shadows);
        write_shadow(wave, place, {shaded.shadow, shaded.shadow_destination, queued.path_index});
    }
}

KERNEL(shade, 4) {
    constexpr u32 CLAIM_PATHS = 128;
    const u32 count = queued_paths(wave, wave.round);
    u32& taken = counters_of(wave, wave.round).shaded;
    for (u32 first = claim(taken, CLAIM_PATHS); first < count; first = claim(taken, CLAIM_PATHS)) {
#pragma unroll 1
        for (u32 row = first; row < lesser(first + CLAIM_PATHS, count); row += 32) {
            shade_warp(wave, row + lane(), row + lane() < count);
        }
    }
}

KERNEL(shadow, 8) {
    if (first_thread() == 0 && !is_inside(wave))
        *reinterpret_cast<u32*>(wave.paths_left) = queued_paths(wave, wave.round + 1);
    const Columns columns = columns_of(wave.scene);
    ShadowCounters& counters = shadow_counters(wave);
    const auto report = [&](u32 index, const Hit& hit) {
        if (!is_miss(hit)) return;
        if (needs_filtering(wave.scene, hit.flags, read_item(wave, columns.shadow_volumes, index)) ||
            awaits_world(wave, index))
            return write_item(wave, columns.to_filter, atomicAdd(&counters.to_filter, 1u),
                              hit.flags << QUEUE_INDEX_BITS | index);
        const QueuedShadow queued = read_shadow(wave, index);
        add_light(wave, queued.path_index, light_arriving(wave.scene, queued.shadow, hit.flags), queued.destination);
    };
    trace_queue<Query::OCCLUSION>(wave, columns.shadow_ray, 0, queued_shadows(wave), counters.claimed, report);
}

// Only the shadow rays that nothing opaque stops come here, so few that tracing and shading are fused.
// Those that wait for the world's graph do too, so that whole warps run it.
KERNEL(filter, 4) {
    if (!uses(wave.scene, FEATURE_TRANSPARENT_SURFACES | FEATURE_WORLD_GRAPH)) return;
    for (u32 place = first_thread(); place < shadow_counters(wave).to_filter; place += all_threads()) {
        const u32 entry = read_item(wave, columns_of(wave.scene).to_filter, place);
        const QueuedShadow queued = read_shadow(wave, entry % (1u << QUEUE_INDEX_BITS));
        const Vec3 light = unblocked_light(wave.scene, queued.shadow, entry >> QUEUE_INDEX_BITS);
        add_light(wave, queued.path_index, light, queued.destination);
    }
}

// A few neighbouring threads share each pixel.
KERNEL(resolve, 1) {
    constexpr u32 TEAM = 8;
    const u32 member = lane() % TEAM;
    const u32 team = ((1u << TEAM) - 1) << (lane() - member);
    for (u32 pixel = first_thread() / TEAM; pixel < wave.pixels; pixel += all_threads() / TEAM) {
        const Span span = find_span(wave, &Span::first_pixel, pixel);
        const u32 first = first_path_of_pixel(span, pixel);
        Sums sums = {};
        for (u32 sample = member; sample < span.samples; sample += TEAM) {
            add_sample(sums, read_radiance(wave, first + sample));
        }
#pragma unroll
        for (u32 apart = 1; apart < TEAM; apart *= 2) {
#pragma unroll
            for (u64& word : sums.words) word = add_saturating(word, __shfl_xor_sync(team, word, apart));
        }
        if (member == 0) *blocks_of(wave, pixel) = sums;
    }
}

// For passes, between the first trace and the first shade, while the queue still has every path in order.
KERNEL(first_hit, 4) {
    if (!uses(wave.scene, FEATURE_PASSES)) return;
    for (u32 index = first_thread(); index < wave.paths; index += all_threads()) {
        record_first_hit(wave.scene, read_path(wave, 0, index).path, read_hit(wave, index),
                         pass_samples_of(wave, index));
    }
    for (u32 pixel = first_thread(); pixel < wave.pixels; pixel += all_threads()) {
        const Span span = find_span(wave, &Span::first_pixel, pixel);
        open_pixel(wave.scene, pixel_of(span, pixel - span.first_pixel), span.first_sample, blocks_of(wave, pixel));
    }
}

// For passes, at the end: a thread for each block of each pixel.
KERNEL(gather, 1) {
    if (!uses(wave.scene, FEATURE_PASSES)) return;
    const u64 tasks = static_cast<u64>(wave.pixels) * blocks_per_pixel(wave.scene);
    for (u64 task = wave.pixels + first_thread(); task < tasks; task += all_threads()) {
        const u32 pixel = task % wave.pixels;
        const Span span = find_span(wave, &Span::first_pixel, pixel);
        const PassSamples samples = pass_samples_of(wave, first_path_of_pixel(span, pixel));
        gather_block(wave.scene, task / wave.pixels, samples, span.first_sample, span.samples, blocks_of(wave, pixel));
    }
}

// Training is a few percent of a frame's paths, and each must remember its bounces, so here the stages are fused.
KERNEL(train, 8) {
    const GuideStep& step = wave.guide_step;
    if (!may_use(FEATURE_GUIDING)) return;
    for (u32 item = step.first_item + first_thread(); item < step.end_item; item += all_threads()) {
        trace_training_path(wave.scene, step, item);
    }
}

KERNEL(update, 1) {
    const GuideStep& step = wave.guide_step;
    for (u32 item = step.first_item + first_thread(); item < step.end_item; item += all_threads()) {
        update_guide(wave.scene, step, item);
    }
}

KERNEL(checksum, 1) { run_checksum_step(wave.scene, wave.checksum_step, first_thread(), all_threads()); }
