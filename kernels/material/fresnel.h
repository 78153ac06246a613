// How reflectance rises from its value head on, at 0, to its value at the rim, at 1.
#pragma once
#include "maths.h"

// For metals: Schlick, "An Inexpensive BRDF Model for Physically-based Rendering", 1994.
INLINE float metal_rise(float cosine) {
    const float x = greater(1.0f - cosine, 0.0f);
    return square(square(x)) * x;
}

// Over all directions, weighted by the cosine.
constexpr float MEAN_METAL_RISE = 1.0f / 21;

// (eta times the cosine of the refracted ray), squared. `eta` is the far side's index over the near side's.
INLINE float refracted_square(float cosine, float eta) { return fmaf(cosine, cosine, fmaf(eta, eta, -1.0f)); }

INLINE bool reflects_totally(float cosine, float eta) { return !(refracted_square(cosine, eta) > 1e-12f); }

// For dielectrics: (F - F0) / (1 - F0) by Fresnel's own equations, so that it is exact for an untinted one.
INLINE float dielectric_rise(float cosine, float eta) {
    if (reflects_totally(cosine, eta)) return 1.0f;
    const float g = square_root(refracted_square(cosine, eta));
    const float s = square(cosine + g);
    const float p = square(fmaf(eta * eta, cosine, g));
    return greater(1.0f - cosine * g * square(1.0f + eta) * fmaf(eta * eta, s, p) * reciprocal(2.0f * eta * s * p),
                   0.0f);
}

// In both, `cosine` is dot(wo, normal).
INLINE Vec3 reflected(Vec3 wo, Vec3 normal, float cosine) { return mad(normal, 2.0f * cosine, -wo); }

INLINE Vec3 refracted(Vec3 wo, Vec3 normal, float cosine, float eta) {
    return mad(normal, cosine - safe_sqrt(refracted_square(cosine, eta)), -wo) / eta;
}
