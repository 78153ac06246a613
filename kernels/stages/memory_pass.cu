// The burn-in's memory test.
#include "layout/memory_test.h"

extern "C" __global__ void __launch_bounds__(128) memory_pass(const MemoryPass pass) {
    u64* const words = reinterpret_cast<u64*>(pass.start);
    u64 wrong = 0;
    for (u64 at = blockIdx.x * blockDim.x + threadIdx.x; at < pass.words; at += gridDim.x * blockDim.x) {
        const u64 expected = pass.pattern + pass.stride * (pass.start + at * sizeof(u64));
        if (pass.errors == 0) {
            words[at] = expected;
        } else {
            wrong += words[at] != expected;
        }
    }
    if (wrong != 0) atomicAdd(reinterpret_cast<u64*>(pass.errors), wrong);
}
