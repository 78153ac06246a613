// The pixel filter is importance-sampled, so a sample counts for its own pixel alone.
#pragma once
#include "layout/frame.h"
#include "transcendental.h"

constexpr float BLACKMAN_HARRIS_WIDTH = 3.0f;
constexpr float GAUSSIAN_DEVIATION = 0.5f;

// Inverts the window's integral by Newton's method, which from the centre never overshoots.
INLINE float sample_blackman_harris(float u) {
    const float a0 = 0.35875f, a1 = 0.48829f, a2 = 0.14128f, a3 = 0.01168f;
    const float target = (u - 0.5f) * a0;
    float x = target;
    for (u32 step = 0; step < 8; ++step) {
        const Vec2 once = unit_circle(x);
        const Vec2 twice = {fmaf(2.0f * once.x, once.x, -1.0f), 2.0f * once.x * once.y};
        const Vec2 thrice = mad(twice, 2.0f * once.x, once * -1.0f);
        const float integral = fmaf(fmaf(a1, once.y, fmaf(a2 / 2, twice.y, a3 / 3 * thrice.y)), 0.5f * INV_PI, a0 * x);
        x -= (integral - target) * reciprocal(fmaf(a1, once.x, fmaf(a2, twice.x, fmaf(a3, thrice.x, a0))));
    }
    return x * BLACKMAN_HARRIS_WIDTH;
}

// An offset from a pixel's centre. The Gaussian is cut off at four deviations.
INLINE Vec2 sample_filter(u32 filter, Vec2 u) {
    if (filter == FILTER_BLACKMAN_HARRIS) return {sample_blackman_harris(u.x), sample_blackman_harris(u.y)};
    if (filter == FILTER_BOX) return {u.x - 0.5f, u.y - 0.5f};
    const float within_cutoff = 0.99966454f;
    const float radius = safe_sqrt(-1.38629436f * binary_log(fmaf(u.x, -within_cutoff, 1.0f)));
    return unit_circle(u.y) * (radius * GAUSSIAN_DEVIATION);
}
