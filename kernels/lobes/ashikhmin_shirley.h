// Ashikhmin and Shirley, "An Anisotropic Phong BRDF Model", 2000, without its Fresnel term. Vectors are in the lobe's
// own basis. A sharp lobe has cosines too near 1 to tell apart, so both functions work with the square of the sine.
#pragma once
#include "lobes/lobe.h"

INLINE Vec2 phong_exponents(Vec2 alpha) {
    return {fmaf(2.0f, reciprocal(square(alpha.x)), -2.0f), fmaf(2.0f, reciprocal(square(alpha.y)), -2.0f)};
}

INLINE LobeValue evaluate_ashikhmin_shirley(Vec2 alpha, Vec3 wo, Vec3 wi) {
    const Vec2 n = phong_exponents(alpha);
    const Vec3 facet = normalize(wo + wi);
    const float s = fmaf(facet.x, facet.x, square(facet.y));
    // ln(cos) over the square of the sine.
    const float fall = s < 0.01f ? fmaf(s, fmaf(s, -1.0f / 6, -0.25f), -0.5f) : natural_log(facet.z) * reciprocal(s);
    const float peak = square_root((n.x + 1.0f) * (n.y + 1.0f)) * (0.125f * INV_PI);
    const float density = peak * exponential(fall * fmaf(n.x, square(facet.x), n.y * square(facet.y))) *
                          reciprocal(greater(dot(wo, facet), 1e-6f));
    return {splat(density * wi.z * reciprocal(greater(wo.z, wi.z))), density};
}

// A facet's normal.
INLINE Vec3 sample_ashikhmin_shirley(Vec2 alpha, Vec2 circle, float u) {
    const Vec2 n = phong_exponents(alpha);
    const Vec3 azimuth = normalize({circle.x * square_root(n.y + 1.0f), circle.y * square_root(n.x + 1.0f), 0.0f});
    const float exponent = fmaf(n.x, square(azimuth.x), n.y * square(azimuth.y));
    const float t = 2.0f * natural_log(1.0f - u) * reciprocal(exponent + 1.0f);
    const float s = t > -0.01f ? -t * fmaf(t, fmaf(t, 1.0f / 6, 0.5f), 1.0f) : 1.0f - exponential(t);
    return mad(azimuth, safe_sqrt(s), {0.0f, 0.0f, safe_sqrt(1.0f - s)});
}
