// Colour models, and the blend modes of the Mix node. Smith, "Color Gamut Transform Pairs", 1978.
#pragma once
#include "layout/shader/converters.h"
#include "shader/safe_maths.h"

INLINE float smallest(Vec3 a) { return lesser(a.x, lesser(a.y, a.z)); }

// In turns from red. The colour must not be grey.
INLINE float hue_of(Vec3 c) {
    const float most = largest(c), chroma = most - smallest(c);
    const float sixths = c.x == most   ? (c.y - c.z) / chroma
                         : c.y == most ? 2.0f + (c.z - c.x) / chroma
                                       : 4.0f + (c.x - c.y) / chroma;
    return sixths / 6.0f + (sixths < 0.0f ? 1.0f : 0.0f);
}

// The fully saturated colour of a hue from 0 to 1.
INLINE Vec3 pure_hue(float hue) {
    const float sixths = 6.0f * hue;
    return saturate(Vec3{fabsf(sixths - 3.0f) - 1.0f, 2.0f - fabsf(sixths - 2.0f), 2.0f - fabsf(sixths - 4.0f)});
}

OUTLINED Vec3 to_hsv(Vec3 c) {
    const float most = largest(c), saturation = safe_divide(most - smallest(c), most);
    return {saturation != 0.0f ? hue_of(c) : 0.0f, saturation, most};
}

OUTLINED Vec3 from_hsv(Vec3 hsv) {
    // Blender does not wrap a hue: outside the circle, each sixth repeats the one from magenta to red.
    const float hue = hsv.x >= 0.0f && hsv.x <= 1.0f ? hsv.x : (5.0f + fraction(6.0f * hsv.x)) / 6.0f;
    return mix(splat(1.0f), pure_hue(hue), hsv.y) * hsv.z;
}

INLINE Vec3 to_hsl(Vec3 c) {
    const float most = largest(c), least = smallest(c), lightness = lesser(0.5f * (most + least), 1.0f);
    if (most == least) return {0.0f, 0.0f, lightness};
    return {hue_of(c), (most - least) / (lightness > 0.5f ? 2.0f - most - least : most + least), lightness};
}

INLINE Vec3 from_hsl(Vec3 hsl) {
    const float chroma = (1.0f - fabsf(fmaf(2.0f, hsl.z, -1.0f))) * hsl.y;
    return mad(pure_hue(hsl.x) - splat(0.5f), chroma, splat(hsl.z));
}

INLINE Vec3 convert_colour(u32 conversion, Vec3 c) {
    if (conversion == COLOUR_TO_HSV) return to_hsv(c);
    if (conversion == COLOUR_FROM_HSV) return from_hsv(c);
    return conversion == COLOUR_TO_HSL ? to_hsl(c) : from_hsl(c);
}

OUTLINED float blend_channel(u32 mode, float a, float b, float share) {
    const float rest = 1.0f - share;
    switch (mode) {
        case BLEND_DARKEN:
            return mix(a, lesser(a, b), share);
        case BLEND_MULTIPLY:
            return mix(a, a * b, share);
        case BLEND_BURN: {
            const float divisor = fmaf(share, b, rest);
            return divisor <= 0.0f ? 0.0f : saturate(1.0f - (1.0f - a) / divisor);
        }
        case BLEND_LIGHTEN:
            return mix(a, greater(a, b), share);
        case BLEND_OVERLAY:
            if (a < 0.5f) return a * fmaf(2.0f * share, b, rest);
            return 1.0f - fmaf(2.0f * share, 1.0f - b, rest) * (1.0f - a);
        case BLEND_SCREEN:
            return 1.0f - fmaf(share, 1.0f - b, rest) * (1.0f - a);
        case BLEND_DODGE: {
            const float divisor = fmaf(-share, b, 1.0f);
            return a == 0.0f ? 0.0f : (divisor <= 0.0f ? 1.0f : lesser(a / divisor, 1.0f));
        }
        case BLEND_ADD:
            return fmaf(share, b, a);
        case BLEND_SOFT_LIGHT:
            return mix(a, (1.0f - a) * b * a + a * (1.0f - (1.0f - b) * (1.0f - a)), share);
        case BLEND_LINEAR_LIGHT:
            return fmaf(share, fmaf(2.0f, b, -1.0f), a);
        case BLEND_DIFFERENCE:
            return mix(a, fabsf(a - b), share);
        case BLEND_EXCLUSION:
            return greater(mix(a, a + b - 2.0f * a * b, share), 0.0f);
        case BLEND_SUBTRACT:
            return fmaf(-share, b, a);
        default:
            return b != 0.0f ? rest * a + share * a / b : a;
    }
}

INLINE Vec3 blend(u32 mode, Vec3 a, Vec3 b, float share) {
    if (mode < BLEND_HUE) return each(a, b, [&](float x, float y) { return blend_channel(mode, x, y, share); });
    const Vec3 own = to_hsv(a), other = to_hsv(b);
    if (mode == BLEND_VALUE) return from_hsv({own.x, own.y, mix(own.z, other.z, share)});
    if (mode == BLEND_SATURATION) return own.y != 0.0f ? from_hsv({own.x, mix(own.y, other.y, share), own.z}) : a;
    // Grey has no hue to give.
    return other.y != 0.0f ? mix(a, from_hsv({other.x, mode == BLEND_HUE ? own.y : other.y, own.z}), share) : a;
}
