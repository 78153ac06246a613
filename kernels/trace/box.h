// A ray against the eight boxes of a node.
// Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs", 2017.
//
// Distances are measured in units of the ray's `t_max`, so that the clamp to [0, 1], which a GPU's multiply-add does
// for nothing, clips each box to the ray. The three versions of `hit_children` give the same bits.
#pragma once
#include "trace/ray.h"
#ifdef __AVX2__
#include <immintrin.h>
#endif

// A plane's byte becomes a float by being placed in the mantissa of this number.
constexpr float PLANE_BIAS = 32768.0f;

// Along one axis, the ray enters a child at (PLANE_BIAS + byte) * step + enter, and likewise leaves it.
struct Slabs {
    float step;
    float enter;
    float leave;
    bool reversed;
};

// The margin covers rounding that grows with distance. The builder's margin covers the rest.
INLINE Slabs slabs_along(float node_origin, float scale, float ray_origin, float inverse, bool reversed) {
    const float step = scale * inverse;
    const float start = (node_origin - ray_origin) * inverse;
    const float biased = fmaf(step, -PLANE_BIAS, start);
    return {step, fmaf(fabsf(start), -0x1p-20f, biased), fmaf(fabsf(start), 0x1p-20f, biased), reversed};
}

#if defined(__CUDACC__)

// Byte permutes and dot products run on different units, so the axes are shared between them.
constexpr u32 DOT_AXES = 2;

INLINE float plane_at(u32 word, u32 byte, u32 axis) {
    if (axis >= DOT_AXES) return float_of(__byte_perm(word, bits_of(PLANE_BIAS), 0x7404 | byte << 4));
#if __CUDA_ARCH__ >= 610
    const u32 weights = byte % 2 ? 256 << 16 : 256;
    u32 bits;
    if (byte < 2) {
        asm("dp2a.lo.u32.u32 %0, %1, %2, %3;" : "=r"(bits) : "r"(weights), "r"(word), "r"(bits_of(PLANE_BIAS)));
    } else {
        asm("dp2a.hi.u32.u32 %0, %1, %2, %3;" : "=r"(bits) : "r"(weights), "r"(word), "r"(bits_of(PLANE_BIAS)));
    }
    return float_of(bits);
#else
    return plane_at(word, byte, DOT_AXES);
#endif
}

// Numbers in [0, 1] order as their bits do, and Hopper compares three integers at once.
INLINE float greatest_of(const float (&t)[3]) {
    return float_of(__vimax3_u32(bits_of(t[0]), bits_of(t[1]), bits_of(t[2])));
}
INLINE float least_of(const float (&t)[3]) {
    return float_of(__vimin3_u32(bits_of(t[0]), bits_of(t[1]), bits_of(t[2])));
}

// The highest bit of each hit child's nibble is set. The other bits mean nothing.
INLINE u32 hit_children(const Node& node, const Slabs (&slabs)[3]) {
    u32 hits = 0;
#pragma unroll
    for (i32 child = 7; child >= 0; --child) {
        float enter[3];
        float leave[3];
#pragma unroll
        for (u32 axis = 0; axis < 3; ++axis) {
            const Slabs& s = slabs[axis];
            const u32 lower = node.planes[4 * axis + child / 4];
            const u32 upper = node.planes[4 * axis + 2 + child / 4];
            enter[axis] = __saturatef(fmaf(plane_at(s.reversed ? upper : lower, child % 4, axis), s.step, s.enter));
            leave[axis] = __saturatef(fmaf(plane_at(s.reversed ? lower : upper, child % 4, axis), s.step, s.leave));
        }
        hits = __funnelshift_l(bits_of(greatest_of(enter) - least_of(leave)), hits, 4);
    }
    return hits;
}

#elif defined(__AVX2__)

INLINE u32 hit_children(const Node& node, const Slabs (&slabs)[3]) {
    __m256 enter = _mm256_setzero_ps();
    __m256 leave = _mm256_set1_ps(1.0f);
#pragma GCC unroll 3
    for (u32 axis = 0; axis < 3; ++axis) {
        const Slabs& s = slabs[axis];
        const auto distances = [&](bool upper, float offset) {
            const __m128i bytes = _mm_loadu_si64(&node.planes[4 * axis + 2 * upper]);
            const __m256 planes = _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes)) + _mm256_set1_ps(PLANE_BIAS);
            return _mm256_fmadd_ps(planes, _mm256_set1_ps(s.step), _mm256_set1_ps(offset));
        };
        enter = _mm256_max_ps(distances(s.reversed, s.enter), enter);
        leave = _mm256_min_ps(distances(!s.reversed, s.leave), leave);
    }
    u32 hits = _mm256_movemask_ps(_mm256_cmp_ps(enter, leave, _CMP_LT_OQ));
    hits = (hits | hits << 12) & 0x000f000f;
    hits = (hits | hits << 6) & 0x03030303;
    return (hits << 3 | hits << 6) & 0x88888888;
}

#else

INLINE u32 hit_children(const Node& node, const Slabs (&slabs)[3]) {
    u32 hits = 0;
    for (u32 child = 0; child < 8; ++child) {
        float enter = 0.0f;
        float leave = 1.0f;
        for (u32 axis = 0; axis < 3; ++axis) {
            const Slabs& s = slabs[axis];
            const auto plane = [&](bool upper) {
                return PLANE_BIAS + (node.planes[4 * axis + 2 * upper + child / 4] >> child % 4 * 8 & 255);
            };
            enter = greater(fmaf(plane(s.reversed), s.step, s.enter), enter);
            leave = lesser(fmaf(plane(!s.reversed), s.step, s.leave), leave);
        }
        hits |= (enter < leave ? 8u : 0u) << 4 * child;
    }
    return hits;
}

#endif
