// What the kernels need of their target, on the CPU.
#pragma once
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "layout/types.h"

// Internal linkage keeps the builds for different instruction sets apart when they are linked together.
#define INLINE static inline
// One body with all that it calls, where the compiler would run out of budget and leave even `dot` as a call.
#define FLATTENED static __attribute__((flatten, noinline, unused))
// One copy that every caller shares, for what is large and called from many places.
#define OUTLINED static __attribute__((noinline, unused))
#define SHARED FLATTENED
// The same, and on a GPU one copy too.
#define FLATTENED_APART FLATTENED
// A family of shader nodes. The CPU's compiler is far quicker with each apart, and a GPU's keeps operands in registers.
#define FAMILY OUTLINED
#define INLINED
#define TABLE static constexpr

constexpr Features COMPILED_FEATURES = ~Features{0};
constexpr Features CERTAIN_FEATURES = 0;
// Whether a needless store costs less than a branch that cannot be predicted.
constexpr bool BRANCHES_ARE_DEAR = true;

INLINE u32 bits_of(float value) { return __builtin_bit_cast(u32, value); }
INLINE float float_of(u32 bits) { return __builtin_bit_cast(float, bits); }
INLINE u32 count_bits(u32 bits) { return __builtin_popcount(bits); }
INLINE u32 highest_bit(u32 bits) { return 31 - __builtin_clz(bits); }
INLINE u32 shift_left_wrapping(u32 bits, u32 count) { return bits << (count & 31); }

// 1 / x, where a denormal argument or result counts as 0.
INLINE float reciprocal(float x) {
    const u32 size = bits_of(x) & 0x7fffffff;
    if (__builtin_expect(size - bits_of(0x1p-126f) <= bits_of(0x1p126f) - bits_of(0x1p-126f), true)) return 1.0f / x;
    return x != x ? x : copysignf(size < bits_of(1.0f) ? INFINITY : 0.0f, x);
}

// sqrtf, but 0 below 2^-101, and NaN for infinity.
INLINE float square_root(float x) { return __builtin_expect(x < 0x1p-101f, false) ? 0.0f : sqrtf(x) + (x - x); }

INLINE u32 reverse_bits(u32 bits) {
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    return __builtin_bswap32((bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f));
}

// Only the four selectors that keep, swap or reverse the bytes are ever used.
INLINE u32 permute_bytes(u32 word, u32 selector) {
    const u32 bytes = selector << 3 & 8, halves = selector << 3 & 16;
    word = (word << bytes & 0xff00ff00) | (word >> bytes & 0x00ff00ff);
    return word << halves | word >> (-halves & 31);
}

template <typename T>
INLINE T load(const T* source) {
    return *source;
}

// Starts loading this many cache lines.
INLINE void prefetch(const void* start, u32 lines) {
    for (u32 line = 0; line < lines; ++line) __builtin_prefetch(static_cast<const char*>(start) + 64 * line);
}

template <typename T>
INLINE T add_atomically(T& sum, T value) {
    return __atomic_fetch_add(&sum, value, __ATOMIC_RELAXED);
}

INLINE void trap() { __builtin_trap(); }
INLINE void spin(u32 seconds) { sleep(seconds); }
