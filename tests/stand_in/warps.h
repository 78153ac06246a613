// CUDA's threads on the host, so that kernels/stages can run without a card.
//
// Each thread is a fibre, and runs until it needs the other lanes of its warp. Warps take turns at those points, so
// they claim from the queues in a mixed order, as on a card.
#pragma once
// The fortified longjmp refuses to jump to another stack.
#undef _FORTIFY_SOURCE
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstring>
#include <deque>
#include <functional>

#include "layout/launch.h"
#include "stand_in.h"

namespace warps {

constexpr u32 BLOCKS = 2;
constexpr u32 THREADS = BLOCKS * BLOCK_THREADS;
constexpr size_t STACK_BYTES = 256 << 10;
constexpr u32 BALLOT = NONE;

struct Fibre {
    jmp_buf place;
    // While it waits for other lanes: which those are, what it offers, and whose offer it wants, or BALLOT.
    u32 mask;
    u64 offer;
    u32 source;
    u64 result;
};

inline Fibre fibres[THREADS];
// For each warp, the lanes that are waiting.
inline u32 waiting[THREADS / 32];
inline std::deque<u32> runnable;
inline u32 current;
inline u32 unfinished;
inline jmp_buf scheduler;
inline const std::function<void()>* kernel;

[[gnu::noinline]] inline void yield() {
    if (!_setjmp(fibres[current].place)) _longjmp(scheduler, 1);
}

inline void fibre_main() {
    for (;;) {
        yield();
        (*kernel)();
        --unfinished;
    }
}

[[gnu::noinline]] inline void create_fibre() {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context, fibre_main, 0);
    if (!_setjmp(scheduler)) setcontext(&context);
}

[[gnu::noinline]] inline void resume_fibre() {
    if (!_setjmp(scheduler)) _longjmp(fibres[current].place, 1);
}

// Runs `body` in every thread. False if some lane waits for one that has ended, or that names other lanes.
inline bool launch(const std::function<void()>& body) {
    if (!kernel) {
        for (current = 0; current < THREADS; ++current) create_fibre();
    }
    kernel = &body;
    unfinished = THREADS;
    // Last first, since nothing may rely on thread 0 running before the others.
    for (u32 thread = 0; thread < THREADS; ++thread) runnable.push_front(thread);
    while (!runnable.empty()) {
        current = runnable.front();
        runnable.pop_front();
        resume_fibre();
    }
    return unfinished == 0;
}

// What every `_sync` function does: waits for the lanes in `mask`, and takes one's offer or a bit from each.
[[gnu::noinline]] inline u64 exchange(u32 mask, u64 offer, u32 source) {
    Fibre& own = fibres[current];
    Fibre* const lanes = fibres + current / 32 * 32;
    own.mask = mask, own.offer = offer, own.source = source;
    u32& arrived = waiting[current / 32] |= 1u << current % 32;
    if ((arrived & mask) == mask) {
        u32 ballot = 0;
        for (u32 lane = 0; lane < 32; ++lane) ballot |= (mask >> lane & (lanes[lane].offer != 0)) << lane;
        for (u32 lane = 0; lane < 32; ++lane) {
            if (!(mask >> lane & 1) || lanes[lane].mask != mask) continue;
            lanes[lane].result = lanes[lane].source == BALLOT ? ballot : lanes[lanes[lane].source].offer;
            runnable.push_back(lanes + lane - fibres);
        }
        arrived &= ~mask;
    }
    yield();
    return own.result;
}

// For each block, the threads that wait for the rest of it.
inline std::deque<u32> at_barrier[BLOCKS];

// Says whether any thread voted yes.
[[gnu::noinline]] inline bool barrier(bool vote) {
    std::deque<u32>& arrived = at_barrier[current / BLOCK_THREADS];
    Fibre& own = fibres[current];
    own.offer = vote;
    arrived.push_front(current);
    if (arrived.size() == BLOCK_THREADS) {
        u64 any = 0;
        for (const u32 thread : arrived) any |= fibres[thread].offer;
        for (const u32 thread : arrived) fibres[thread].result = any;
        runnable.insert(runnable.end(), arrived.begin(), arrived.end());
        arrived.clear();
    }
    yield();
    return own.result;
}

struct Index {
    u32 x;
};

}  // namespace warps

#define __global__
#define __launch_bounds__(threads, blocks)
#define threadIdx (warps::Index{warps::current % BLOCK_THREADS})
#define blockIdx (warps::Index{warps::current / BLOCK_THREADS})
#define blockDim (warps::Index{BLOCK_THREADS})
#define gridDim (warps::Index{warps::BLOCKS})

struct alignas(16) uint4 {
    u32 words[4];
};

template <typename T>
T& block_memory() {
    static T memory[warps::BLOCKS];
    return memory[blockIdx.x];
}

inline void __syncthreads() { warps::barrier(false); }
inline bool __syncthreads_or(bool vote) { return warps::barrier(vote); }
inline u32 __popc(u32 bits) { return __builtin_popcount(bits); }
inline u32 __ballot_sync(u32 mask, bool vote) { return warps::exchange(mask, vote, warps::BALLOT); }

template <typename T>
T __shfl_sync(u32 mask, T value, u32 lane) {
    return warps::exchange(mask, value, lane);
}

template <typename T>
T __shfl_xor_sync(u32 mask, T value, u32 apart) {
    return warps::exchange(mask, value, warps::current % 32 ^ apart);
}

template <typename T>
T atomicAdd(T* sum, T value) {
    return (*sum += value) - value;
}

template <typename T>
T __ldcs(const T* from) {
    return *from;
}

template <typename T>
void __stcs(T* to, T value) {
    *to = value;
}
