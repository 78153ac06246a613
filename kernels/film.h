// Summing samples in fixed point, so that their order cannot matter.
#pragma once
#include "layout/launch.h"
#include "maths.h"

struct alignas(16) Sums {
    u64 words[SUM_WORDS];
};

constexpr u64 SATURATED = ~0ull;

INLINE u64 add_saturating(u64 a, u64 b) { return a + b < a ? SATURATED : a + b; }

INLINE u64 to_fixed_point(float radiance) {
    const float scaled = fmaf(greater(radiance, 0.0f), 1u << SUM_FRACTION_BITS, 0.5f);
    return scaled < 0x1p64f ? static_cast<u64>(scaled) : SATURATED;
}

INLINE void add_colour(Sums& sums, Vec3 colour) {
    sums.words[0] = add_saturating(sums.words[0], to_fixed_point(colour.x));
    sums.words[1] = add_saturating(sums.words[1], to_fixed_point(colour.y));
    sums.words[2] = add_saturating(sums.words[2], to_fixed_point(colour.z));
}

INLINE void add_sample(Sums& sums, Vec3 radiance) {
    if (is_finite(radiance.x) && is_finite(radiance.y) && is_finite(radiance.z)) {
        add_colour(sums, radiance);
    } else {
        sums.words[3] += 1;
    }
}

struct Pixel {
    u32 x;
    u32 y;
};

INLINE Pixel pixel_of(const Span& span, u32 index) {
    const u32 place = span.skipped_pixels + index;
    return {span.x + place % span.width, span.y + place / span.width};
}
