// Tracing a queue of rays with warps that stay, and refill their lanes as rays end.
// Aila and Laine, "Understanding the Efficiency of Ray Traversal on GPUs", 2009.
#pragma once
#include "gpu/workspace.h"
#include "trace/bvh.h"

// Lanes wait for new rays until this many are idle.
constexpr u32 REFILL_LANES = 8;
// The triangle step repeats while this many lanes still have one. Fewer wait while the others visit a node.
constexpr u32 REPEAT_LANES = 10;
constexpr u32 CLAIM_RAYS = 64;
// Of 128 threads, on a multiprocessor. A kernel for any geometry needs more registers.
constexpr u32 TRACING_BLOCKS = COMPILED_FEATURES & ~CERTAIN_FEATURES & FEATURE_INSTANCES ? 6 : 8;

// For profiling: counts a step of the warp, in which the lanes with `active` take part.
INLINE void count_step(u64& lanes, u64& steps, bool active) {
#ifdef COUNT_STEPS
    const u32 count = __popc(__ballot_sync(WHOLE_WARP, active));
    lanes += count;
    steps += count > 0;
#endif
}

INLINE void publish_counts(const Wave& wave, bool shadows, u32 rays, const TraceCounts& counts) {
#ifdef COUNT_STEPS
    TraceCounts& total = reinterpret_cast<TraceCounts*>(wave.workspace)[shadows];
    if (lane() != 0) return;
    if (blockIdx.x + threadIdx.x == 0) total.rays += rays;
    atomicAdd(&total.nodes, counts.nodes);
    atomicAdd(&total.node_steps, counts.node_steps);
    atomicAdd(&total.triangles, counts.triangles);
    atomicAdd(&total.triangle_steps, counts.triangle_steps);
#endif
}

// Calls `report(index, hit)` for each of the `count` rays that begin at `first` in `rays`.
template <Query QUERY, typename Report>
INLINE void trace_queue(const Wave& wave, const RayColumns& rays, u32 first, u32 count, u32& taken, Report report) {
    constexpr bool ANY_HIT = QUERY == Query::OCCLUSION;
    Stack stack;
    const Scene& scene = wave.scene;
    Traversal traversal;
    traversal.leaves_left = 0;
    u32 index = NONE;
    bool busy = false;
    // The warp's claim on the queue. It is used up for good once `next` passes `count`.
    u32 next = 0;
    u32 end = 0;
    TraceCounts counts = {};

    for (;;) {
        const u32 idle = __ballot_sync(WHOLE_WARP, !busy);
        if (next == end) {
            next = claim(taken, CLAIM_RAYS);
            end = next + CLAIM_RAYS;
        }
        if (!busy) {
            if (index != NONE) report(index, hit_of(scene, traversal));
            index = next + lanes_before(idle);
            busy = index < lesser(end, count);
            if (busy) {
                begin_traversal(scene, read_ray(wave, rays, first + index), traversal);
            } else {
                index = NONE;
            }
        }
        if (next >= count && idle == WHOLE_WARP) return publish_counts(wave, ANY_HIT, count, counts);
        const u32 least_busy = next >= count ? 1 : 33 - REFILL_LANES;
        if (next < count) next = lesser(next + __popc(idle), end);

        do {
            count_step(counts.nodes, counts.node_steps, busy && !traversal.leaves_left);
            if (busy && !traversal.leaves_left) visit_node(scene, traversal, stack);
            do {
                count_step(counts.triangles, counts.triangle_steps, traversal.leaves_left);
                if (traversal.leaves_left && visit_triangle<QUERY>(scene, traversal) && ANY_HIT) {
                    traversal.hit_leaf = 0;
                    traversal.leaves_left = 0;
                    busy = false;
                }
            } while (__popc(__ballot_sync(WHOLE_WARP, traversal.leaves_left)) >= REPEAT_LANES);
            if (busy && !traversal.leaves_left) busy = find_node(scene, traversal, stack);
        } while (__popc(__ballot_sync(WHOLE_WARP, busy)) >= least_busy);
    }
}
