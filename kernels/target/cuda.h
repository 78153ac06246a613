// What the kernels need of their target, on a GPU.
#pragma once
#include "layout/types.h"

#define INLINE __device__ __forceinline__
#define FLATTENED INLINE
// For a large lambda. If it were called, all that it captures would have to be in local memory.
#define INLINED __attribute__((always_inline))
#define OUTLINED __device__ __noinline__
#define FLATTENED_APART OUTLINED
// Those that are general, or run node graphs, take minutes to compile with a copy of these for each caller.
#ifdef KERNEL_IS_LARGE
#define SHARED OUTLINED
#else
#define SHARED INLINE
#endif
#define FAMILY INLINE
#define TABLE __device__ constexpr

// What the scene may have, and what it is sure to have. The kernel asks the frame about those in between.
constexpr Features COMPILED_FEATURES = Features{COMPILED_FEATURES_HIGH} << 64 | COMPILED_FEATURES_LOW;
constexpr Features CERTAIN_FEATURES = Features{CERTAIN_FEATURES_HIGH} << 64 | CERTAIN_FEATURES_LOW;
constexpr bool BRANCHES_ARE_DEAR = false;

INLINE u32 bits_of(float value) { return __float_as_uint(value); }
INLINE float float_of(u32 bits) { return __uint_as_float(bits); }
INLINE u32 count_bits(u32 bits) { return __popc(bits); }
INLINE u32 highest_bit(u32 bits) { return 31 - __clz(bits); }
INLINE u32 shift_left_wrapping(u32 bits, u32 count) { return __funnelshift_l(0, bits, count); }
INLINE u32 reverse_bits(u32 bits) { return __brev(bits); }

// One step of Newton's method makes the hardware's estimates exact. target/host.h says what the results are.
INLINE float reciprocal(float x) {
    float estimate;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
    const float error = fmaf(-x, estimate, 1.0f);
    return fabsf(error) < 0.5f ? fmaf(estimate, error, estimate) : estimate;
}

INLINE float square_root(float x) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    const float estimate = x * inverse;
    return x < 0x1p-101f ? 0.0f : fmaf(fmaf(-estimate, estimate, x), 0.5f * inverse, estimate);
}

// Byte i of the result is the byte of `word` that nibble i of `selector` names.
INLINE u32 permute_bytes(u32 word, u32 selector) { return __byte_perm(word, 0, selector); }

// Reads scene data, in the widest pieces that the type's alignment allows.
template <typename T>
INLINE T load(const T* source) {
    T value;
    if constexpr (alignof(T) == 16) {
#pragma unroll
        for (u32 i = 0; i < sizeof(T) / 16; ++i) {
            const uint4 piece = __ldg(reinterpret_cast<const uint4*>(source) + i);
            memcpy(reinterpret_cast<char*>(&value) + 16 * i, &piece, 16);
        }
    } else if constexpr (alignof(T) == 8 && sizeof(T) == 8) {
        const uint2 piece = __ldg(reinterpret_cast<const uint2*>(source));
        memcpy(&value, &piece, 8);
    } else if constexpr (sizeof(T) < 4) {
        value = __ldg(source);
    } else {
#pragma unroll
        for (u32 i = 0; i < sizeof(T) / 4; ++i) {
            const u32 piece = __ldg(reinterpret_cast<const u32*>(source) + i);
            memcpy(reinterpret_cast<char*>(&value) + 4 * i, &piece, 4);
        }
    }
    return value;
}

// Other warps hide the wait.
INLINE void prefetch(const void*, u32) {}

// Both give what was there before.
INLINE u32 add_atomically(u32& sum, u32 value) { return atomicAdd(&sum, value); }
INLINE u64 add_atomically(u64& sum, u64 value) { return atomicAdd(&sum, value); }

// What the threads of a block share. It is not cleared.
template <typename T>
INLINE T& block_memory() {
    __shared__ T memory;
    return memory;
}

INLINE void trap() { __trap(); }

INLINE void spin(u32 seconds) {
    const auto now = [] {
        u64 nanoseconds;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
        return nanoseconds;
    };
    const u64 start = now();
    while (now() - start < seconds * 1000000000ull) {
    }
}
