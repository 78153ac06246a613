// Sines, arctangents, exponentials and logarithms that give the same bits on every target, unlike the targets' own.
// Each reduces its argument and sums a short series, to within a few parts in ten million.
#pragma once
#include "maths.h"

// The cosine and sine of an angle in turns, of size below a million.
INLINE Vec2 unit_circle(float turns) {
    const float quarters = floorf(fmaf(turns, 4.0f, 0.5f));
    const float x = fmaf(quarters, -0.25f, turns) * (2.0f * PI);
    const float x2 = x * x;
    const float sine =
        x * fmaf(x2, fmaf(x2, fmaf(x2, fmaf(x2, 1.0f / 362880, -1.0f / 5040), 1.0f / 120), -1.0f / 6), 1.0f);
    const float cosine = fmaf(x2, fmaf(x2, fmaf(x2, fmaf(x2, 1.0f / 40320, -1.0f / 720), 1.0f / 24), -0.5f), 1.0f);
    const i32 quadrant = static_cast<i32>(clamp(quarters, -4e6f, 4e6f));
    const Vec2 turned = quadrant & 1 ? Vec2{-sine, cosine} : Vec2{cosine, sine};
    return quadrant & 2 ? Vec2{-turned.x, -turned.y} : turned;
}

// The angle of (x, y) from +x in turns, from -1/2 to 1/2.
INLINE float turns_of(float x, float y) {
    const float low = lesser(fabsf(x), fabsf(y));
    const float high = greater(fabsf(x), fabsf(y));
    const bool past_sixteenth = low > 0.41421356f * high;
    const float t =
        (past_sixteenth ? low - high : low) * reciprocal(greater(past_sixteenth ? low + high : high, 1e-37f));
    const float t2 = t * t;
    const float tail = fmaf(t2, fmaf(t2, fmaf(t2, -1.0f / 15, 1.0f / 13), -1.0f / 11), 1.0f / 9);
    const float series = t * fmaf(t2, fmaf(t2, fmaf(t2, fmaf(t2, tail, -1.0f / 7), 1.0f / 5), -1.0f / 3), 1.0f);
    float turns = fmaf(series, 0.5f * INV_PI, past_sixteenth ? 0.125f : 0.0f);
    if (fabsf(y) > fabsf(x)) turns = 0.25f - turns;
    if (x < 0.0f) turns = 0.5f - turns;
    return y < 0.0f ? -turns : turns;
}

// 2^x: 0 below -126, and 2^127 above 127.
INLINE float power_of_two(float x) {
    if (x < -126.0f) return 0.0f;
    x = clamp(x, -126.0f, 127.0f);
    const float whole = floorf(x + 0.5f);
    const float f = (x - whole) * 0.693147181f;
    const float tail = fmaf(f, fmaf(f, fmaf(f, 1.0f / 720, 1.0f / 120), 1.0f / 24), 1.0f / 6);
    return fmaf(f, fmaf(f, fmaf(f, tail, 0.5f), 1.0f), 1.0f) * float_of(static_cast<u32>(whole + 127.0f) << 23);
}

// The logarithm to base 2 of a positive, normal number.
INLINE float binary_log(float x) {
    const i32 exponent = static_cast<i32>(bits_of(x) - bits_of(0.70710678f)) >> 23;
    const float mantissa = float_of(bits_of(x) - (static_cast<u32>(exponent) << 23));
    const float s = (mantissa - 1.0f) * reciprocal(mantissa + 1.0f);
    const float s2 = s * s;
    const float series = s * fmaf(s2, fmaf(s2, fmaf(s2, fmaf(s2, 1.0f / 9, 1.0f / 7), 1.0f / 5), 1.0f / 3), 1.0f);
    return fmaf(series, 2.88539008f, static_cast<float>(exponent));
}
