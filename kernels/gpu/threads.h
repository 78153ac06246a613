// How a kernel's threads share out its work.
#pragma once
#include "layout/launch.h"
#include "maths.h"

// `blocks` blocks of `threads` must fit on a multiprocessor, which caps its registers: 1,024 threads in all get 64
// each.
#if __CUDA_ARCH__ >= 700
#define KERNEL(name, threads, blocks) \
    extern "C" __global__ void __launch_bounds__(threads, blocks) name(const __grid_constant__ Wave wave)
#else
#define KERNEL(name, threads, blocks) \
    extern "C" __global__ void __launch_bounds__(threads, blocks) name(const Wave wave)
#endif

constexpr u32 WHOLE_WARP = 0xffffffff;

INLINE u32 lane() { return threadIdx.x % 32; }
INLINE u32 lanes_before(u32 ballot) { return __popc(ballot & ((1u << lane()) - 1)); }
INLINE u32 first_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
INLINE u32 all_threads() { return gridDim.x * blockDim.x; }

// Reserves the next `count` items of a queue for the warp, and gives the first.
INLINE u32 claim(u32& taken, u32 count) {
    u32 first = 0;
    if (lane() == 0) first = atomicAdd(&taken, count);
    return __shfl_sync(WHOLE_WARP, first, 0);
}

// With two blocks, one computes while the other waits for memory. Large kernels gain more from 168 registers than from
// more warps.
#ifdef KERNEL_IS_LARGE
constexpr u32 SHADING_THREADS = 192;
#else
constexpr u32 SHADING_THREADS = 256;
#endif
constexpr u32 SHADING_BLOCKS = 2;

// A block's way through a queue, an item for each thread at each turn.
//
// Shading runs through far more code than a multiprocessor's instruction cache holds, and warps that each go their own
// way wait for code two cycles in three. So a block's warps set out together, and what one fetches serves them all.
struct Turns {
    u32 count;
    u32& taken;
    u32 number;
    u32 place;
};

// The first places of this turn and of the next, which is claimed ahead.
struct BlockClaims {
    u32 firsts[2];
};

INLINE void claim_turn(const Turns& turns) {
    if (threadIdx.x == 0) block_memory<BlockClaims>().firsts[turns.number % 2] = atomicAdd(&turns.taken, blockDim.x);
}

INLINE Turns begin_turns(u32 count, u32& taken) {
    const Turns turns = {count, taken, 0, 0};
    claim_turn(turns);
    return turns;
}

// All of a block's threads call it, and get the same answer.
INLINE bool next_turn(Turns& turns) {
    __syncthreads();
    const u32 first = block_memory<BlockClaims>().firsts[turns.number++ % 2];
    if (first >= turns.count) return false;
    claim_turn(turns);
    turns.place = first + threadIdx.x;
    return true;
}

INLINE bool has_item(const Turns& turns) { return turns.place < turns.count; }

constexpr u32 IDLE_LANES = 4;

// For work of very unequal lengths. A lane's job is a string of steps, and the warp takes a step of all its jobs at
// once. `begin(place)`, `step()` and `resume()` each say whether the job has a step to take next. A job is over when
// the first or the last says no. Those two are run only when several lanes are waiting.
template <typename Begin, typename Step, typename Resume>
INLINE void step_together(u32 count, u32& taken, Begin begin, Step step, Resume resume) {
    bool is_busy = false, is_paused = false, is_drained = count == 0;
    for (;;) {
        if (__popc(__ballot_sync(WHOLE_WARP, !is_busy)) >= IDLE_LANES) {
            if (is_paused) is_busy = resume();
            is_paused = false;
            for (u32 idle; !is_drained && __popc(idle = __ballot_sync(WHOLE_WARP, !is_busy)) >= IDLE_LANES / 2;) {
                const u32 first = claim(taken, __popc(idle)), place = first + lanes_before(idle);
                is_drained = first + __popc(idle) >= count;
                if (!is_busy && place < count) is_busy = begin(place);
            }
        }
        // For the instruction cache, as in `Turns`.
        if (!__syncthreads_or(is_busy)) return;
        if (is_busy) is_paused = !(is_busy = step());
    }
}
