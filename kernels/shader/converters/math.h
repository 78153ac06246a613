// The operations of the Math, Vector Math and Map Range nodes.
#pragma once
#include "layout/shader/converters.h"
#include "shader/safe_maths.h"

// Quilez's cubic polynomial, which rounds the corner where the two are within `reach` of each other.
INLINE float smooth_minimum(float a, float b, float reach) {
    if (reach == 0.0f) return lesser(a, b);
    const float nearness = greater(reach - fabsf(a - b), 0.0f) / reach;
    return lesser(a, b) - nearness * nearness * nearness * reach * (1.0f / 6.0f);
}

INLINE float hyperbolic_sine(float x) {
    // The difference of two exponentials cancels near zero.
    if (fabsf(x) < 0.25f) return x * fmaf(x * x, fmaf(x * x, 1.0f / 120, 1.0f / 6), 1.0f);
    return 0.5f * (exponential(x) - exponential(-x));
}

INLINE float hyperbolic_cosine(float x) { return 0.5f * (exponential(x) + exponential(-x)); }

OUTLINED float math(u32 operation, float a, float b, float c) {
    switch (operation) {
        case MATH_ADD:
            return a + b;
        case MATH_SUBTRACT:
            return a - b;
        case MATH_MULTIPLY:
            return a * b;
        case MATH_DIVIDE:
            return safe_divide(a, b);
        case MATH_MULTIPLY_ADD:
            return fmaf(a, b, c);
        case MATH_POWER:
            return safe_power(a, b);
        case MATH_LOGARITHM:
            return a > 0.0f && b > 0.0f ? safe_divide(natural_log(a), natural_log(b)) : 0.0f;
        case MATH_SQRT:
            return sqrtf(greater(a, 0.0f));
        case MATH_INVERSE_SQRT:
            return a > 0.0f ? 1.0f / sqrtf(a) : 0.0f;
        case MATH_ABSOLUTE:
            return fabsf(a);
        case MATH_EXPONENT:
            return exponential(a);
        case MATH_MINIMUM:
            return lesser(a, b);
        case MATH_MAXIMUM:
            return greater(a, b);
        case MATH_LESS_THAN:
            return a < b;
        case MATH_GREATER_THAN:
            return a > b;
        case MATH_SIGN:
            return sign_of(a);
        case MATH_COMPARE:
            return a == b || fabsf(a - b) <= greater(c, 0x1p-23f);
        case MATH_SMOOTH_MIN:
            return smooth_minimum(a, b, c);
        case MATH_SMOOTH_MAX:
            return -smooth_minimum(-a, -b, c);
        case MATH_ROUND:
            return floorf(a + 0.5f);
        case MATH_FLOOR:
            return floorf(a);
        case MATH_CEIL:
            return -floorf(-a);
        case MATH_TRUNC:
            return truncated(a);
        case MATH_FRACT:
            return fraction(a);
        case MATH_MODULO:
            return safe_modulo(a, b);
        case MATH_FLOORED_MODULO:
            return b != 0.0f ? a - floorf(a / b) * b : 0.0f;
        case MATH_WRAP:
            return b != c ? a - (b - c) * floorf((a - c) / (b - c)) : c;
        case MATH_SNAP:
            return floorf(safe_divide(a, b)) * b;
        case MATH_PINGPONG:
            return b != 0.0f ? fabsf(fraction((a - b) / (b * 2.0f)) * b * 2.0f - b) : 0.0f;
        case MATH_SINE:
            return sine_of(a);
        case MATH_COSINE:
            return cosine_of(a);
        case MATH_TANGENT: {
            // The float nearest a right angle has a cosine of this size.
            const Vec2 turn = cosine_and_sine(a);
            return turn.y / (turn.x == 0.0f ? -4.371139e-8f : turn.x);
        }
        case MATH_ARCSINE:
            return arc_sine(a);
        case MATH_ARCCOSINE:
            return arc_cosine(a);
        case MATH_ARCTAN2:
            return angle_of(a, b);
        case MATH_SINH:
            return hyperbolic_sine(a);
        case MATH_COSH:
            return hyperbolic_cosine(a);
        case MATH_TANH:
            return fabsf(a) > 20.0f ? sign_of(a) : hyperbolic_sine(a) / hyperbolic_cosine(a);
        default:
            return a > 0.0f || b == 0.0f ? safe_power(a, b) : a;
    }
}

// Any but VECTOR_DOT.
INLINE Vec3 vector_math(u32 operation, Vec3 a, Vec3 b, Vec3 c) {
    switch (operation) {
        case VECTOR_CROSS:
            return cross(a, b);
        case VECTOR_PROJECT:
            return b * safe_divide(dot(a, b), dot(b, b));
        case VECTOR_REFLECT: {
            const Vec3 normal = safe_normalize(b);
            return mad(normal, -2.0f * dot(a, normal), a);
        }
        case VECTOR_REFRACT: {
            const Vec3 normal = safe_normalize(b);
            const float cosine = dot(a, normal), ratio = c.x;
            const float beyond2 = 1.0f - ratio * ratio * (1.0f - cosine * cosine);
            return beyond2 < 0.0f ? Vec3{} : mad(normal, -fmaf(ratio, cosine, sqrtf(beyond2)), a * ratio);
        }
        case VECTOR_FACEFORWARD:
            return dot(c, b) < 0.0f ? a : -a;
        case VECTOR_DISTANCE:
            return splat(length(a - b));
        case VECTOR_NORMALIZE:
            return safe_normalize(a);
        default:
            return {math(operation, a.x, b.x, c.x), math(operation, a.y, b.y, c.y), math(operation, a.z, b.z, c.z)};
    }
}

// How far along a range a value is, once eased.
INLINE float place_in_range(u32 easing, float value, float start, float end, float steps) {
    const float place = safe_divide(value - start, end - start), within = saturate(place);
    switch (easing) {
        case RANGE_STEPPED:
            return steps > 0.0f ? floorf(place * (steps + 1.0f)) / steps : 0.0f;
        case RANGE_SMOOTHSTEP:
            return smooth_step(within);
        case RANGE_SMOOTHERSTEP:
            return within * within * within * fmaf(within, fmaf(within, 6.0f, -15.0f), 10.0f);
        default:
            return place;
    }
}
