// A cone of even light with a soft edge: around the normal if it is diffuse, and around wo's reflection if glossy.
#pragma once
#include "lobes/lobe.h"
#include "material/fresnel.h"

// Both are shares of a right angle. A cone is never so narrow that rounding would lose its samples.
INLINE Toon make_toon(float size, float smoothness) {
    const float fade = saturate(smoothness) * (0.5f * PI);
    const float angle = fmaf(clamp(size, 1e-4f, 1.0f), 0.5f * PI, fade);
    return {angle, fade, 2.0f * square(sine_of(0.5f * lesser(angle, 0.5f * PI)))};
}

// Zero if it has none.
INLINE Vec3 toon_axis(const Lobe& lobe, Vec3 wo) {
    if (lobe.model == LobeModel::DIFFUSE_TOON) return lobe.normal;
    const float cos_o = dot(wo, lobe.normal);
    return cos_o > 0.0f ? reflected(wo, lobe.normal, cos_o) : Vec3{};
}

INLINE LobeValue evaluate_toon(const Lobe& lobe, Vec3 wo, Vec3 wi) {
    const Toon& toon = lobe.toon;
    const Vec3 axis = toon_axis(lobe, wo);
    const float cosine = dot(wi, axis);
    const float margin = toon.angle - angle_of(length(cross(wi, axis)), cosine);
    if (!(cosine > 0.0f && margin > 0.0f)) return {};
    const float density = 0.5f * INV_PI * reciprocal(toon.height);
    return {splat(margin < toon.fade ? density * (margin / toon.fade) : density), density};
}

INLINE Vec3 sample_toon(const Lobe& lobe, Vec3 wo, Vec2 circle, float u) {
    const Vec3 axis = toon_axis(lobe, wo);
    return dot(axis, axis) > 0.0f ? to_world(basis_around(axis), in_cap(lobe.toon.height, circle, u)) : Vec3{};
}
