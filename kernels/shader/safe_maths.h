// The functions that nodes are made of. Where maths leaves one undefined it gives 0, as an artist's graph expects.
#pragma once
#include "transcendental.h"

constexpr float TURN = 2.0f * PI;

INLINE float saturate(float x) { return clamp(x, 0.0f, 1.0f); }
INLINE Vec3 saturate(Vec3 v) { return {saturate(v.x), saturate(v.y), saturate(v.z)}; }
INLINE float fraction(float x) { return x - floorf(x); }
INLINE float truncated(float x) { return copysignf(floorf(fabsf(x)), x); }
INLINE float sign_of(float x) { return x > 0.0f ? 1.0f : (x < 0.0f ? -1.0f : 0.0f); }
INLINE float safe_divide(float a, float b) { return b != 0.0f ? a / b : 0.0f; }
INLINE float smooth_step(float t) { return t * t * fmaf(-2.0f, t, 3.0f); }

// Towards zero. The targets differ on a conversion that is out of range, so none is.
INLINE i32 to_integer(float x) { return static_cast<i32>(clamp(x, -0x1p31f, 0x1.fffffep30f)); }

template <typename Function>
INLINE Vec3 each(Vec3 a, Function f) {
    return {f(a.x), f(a.y), f(a.z)};
}

template <typename Function>
INLINE Vec3 each(Vec3 a, Vec3 b, Function f) {
    return {f(a.x, b.x), f(a.y, b.y), f(a.z, b.z)};
}

INLINE Vec3 safe_normalize(Vec3 v) {
    const float size = length(v);
    return size != 0.0f ? Vec3{v.x / size, v.y / size, v.z / size} : v;
}

// Of linear Rec. 709.
INLINE float luminance(Vec3 colour) { return dot(colour, {0.2126729f, 0.7151522f, 0.0721750f}); }

// The cosine and the sine, of radians. Whole turns come off in two parts, so a large angle keeps its precision.
OUTLINED Vec2 cosine_and_sine(float angle) {
    const float turns = floorf(fmaf(angle, 0.5f * INV_PI, 0.5f));
    return unit_circle(fmaf(turns, 1.7484555e-7f, fmaf(turns, -TURN, angle)) * (0.5f * INV_PI));
}

INLINE float cosine_of(float angle) { return cosine_and_sine(angle).x; }
INLINE float sine_of(float angle) { return cosine_and_sine(angle).y; }

OUTLINED float tangent_of(float angle) {
    const Vec2 turn = cosine_and_sine(angle);
    return safe_divide(turn.y, turn.x);
}

// As atan2.
OUTLINED float angle_of(float y, float x) { return turns_of(x, y) * TURN; }
INLINE float arc_cosine(float x) { return angle_of(safe_sqrt((1.0f - x) * (1.0f + x)), x); }
INLINE float arc_sine(float x) { return angle_of(x, safe_sqrt((1.0f - x) * (1.0f + x))); }
INLINE float exponential(float x) { return power_of_two(x * 1.44269504f); }
INLINE float natural_log(float x) { return binary_log(greater(x, 0x1p-126f)) * 0.693147181f; }

// A small whole exponent is multiplied out, so that squares and cubes of whole numbers are exact.
OUTLINED float safe_power(float base, float exponent) {
    const bool is_whole = exponent == floorf(exponent);
    if (exponent == 0.0f) return 1.0f;
    if (base == 0.0f || (base < 0.0f && !is_whole)) return 0.0f;
    if (is_whole && fabsf(exponent) <= 64.0f) {
        float product = 1.0f;
        for (u32 bits = static_cast<u32>(fabsf(exponent)); bits != 0; bits >>= 1, base *= base) {
            if (bits & 1) product *= base;
        }
        return exponent < 0.0f ? 1.0f / product : product;
    }
    const float size = power_of_two(binary_log(greater(fabsf(base), 0x1p-126f)) * exponent);
    return base < 0.0f && fraction(0.5f * exponent) != 0.0f ? -size : size;
}

// As fmodf, where the quotient is below 2^23.
INLINE float safe_modulo(float a, float b) {
    if (b == 0.0f) return 0.0f;
    const float rest = fmaf(-floorf(fabsf(a / b)), fabsf(b), fabsf(a));
    return copysignf(rest < 0.0f ? rest + fabsf(b) : rest, a);
}

// About a unit axis, by the right-hand rule.
INLINE Vec3 rotated(Vec3 v, Vec3 axis, float angle) {
    const Vec2 turn = cosine_and_sine(angle);
    return mad(v, turn.x, mad(cross(axis, v), turn.y, axis * (dot(axis, v) * (1.0f - turn.x))));
}
