// Rough diffuse reflection: Fujii's form of Oren and Nayar's, with the light of later bounces given back.
// Portsmouth, Kutz and Hill, "EON: A practical energy-preserving rough diffuse BRDF", 2024.
#pragma once
#include "lobes/lobe.h"

// Over the hemisphere, the term that roughness adds comes to at most this, at the horizon, and to this on average.
constexpr float GREATEST_RETURN = 0.5f * PI - 2.0f / 3;
constexpr float MEAN_RETURN = (2.0f * PI - 5.6f) / 3;

// How far that falls short of its greatest at this angle. The first bounce loses light in proportion.
INLINE float oren_nayar_loss(float cosine) {
    const float sine = safe_sqrt(1.0f - square(cosine));
    const float tail = cosine * fmaf(sine, sine + 1.0f, 1.0f) * reciprocal(1.0f + sine) - 1.0f;
    return GREATEST_RETURN - sine * fmaf(2.0f / 3, tail, fmaf(-sine, cosine, angle_of(sine, cosine)));
}

INLINE float oren_nayar_scale(float roughness) { return reciprocal(fmaf(roughness, GREATEST_RETURN, PI)); }

// As in Cycles, the later bounces have the square of the colour before the lobe's weight gives them it once more.
INLINE OrenNayar make_oren_nayar(float roughness, Vec3 colour, float cos_o) {
    const float slope = roughness * oren_nayar_scale(roughness);
    const float mean_loss = slope * (GREATEST_RETURN - MEAN_RETURN);
    const float share = (1.0f - mean_loss) * slope * oren_nayar_loss(saturate(cos_o));
    const Vec3 tint = each(saturate(colour), [&](float c) { return c * c * reciprocal(fmaf(-c, mean_loss, 1.0f)); });
    return {roughness, tint * (share * (INV_PI / (GREATEST_RETURN - MEAN_RETURN)))};
}

INLINE LobeValue evaluate_oren_nayar(const Lobe& lobe, Vec3 wo, Vec3 wi, float cos_i) {
    const OrenNayar& rough = lobe.oren_nayar;
    const float cos_o = greater(dot(wo, lobe.normal), 0.0f);
    float facing = fmaf(-cos_i, cos_o, dot(wi, wo));
    if (facing > 0.0f) facing *= reciprocal(greater(greater(cos_i, cos_o), 1e-20f));
    const float first = greater(fmaf(rough.roughness, facing, 1.0f), 0.0f) * oren_nayar_scale(rough.roughness);
    const float loss = greater(oren_nayar_loss(lesser(cos_i, 1.0f)), 0.0f);
    return {not_negative(mad(rough.later_bounces, loss, splat(first))) * cos_i, cos_i * INV_PI};
}
