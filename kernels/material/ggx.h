// GGX microfacets as seen from one direction, with height-correlated shadowing.
// Heitz, "Understanding the Masking-Shadowing Function in Microfacet-Based BRDFs", 2014.
#pragma once
#include "layout/material.h"
#include "maths.h"

// Below this a surface is a mirror: single precision cannot resolve the lobe.
constexpr float LEAST_ALPHA = 1e-3f;

struct Ggx {
    Vec3 normal;
    // 0 for a mirror.
    float alpha;
    // Where this is above 0 it is the larger alpha, which holds along `tangent`.
    float alpha_along;
    Vec3 tangent;
    // For wo: its cosine, its `stretched_length`, and 1 / (2 pi) over their sum.
    float cos_o;
    float length_o;
    float normaliser;
};

INLINE bool is_mirror(const Ggx& ggx) { return ggx.alpha == 0.0f; }
INLINE bool is_anisotropic(const Ggx& ggx) { return may_use(FEATURE_ANISOTROPY) && ggx.alpha_along > 0.0f; }

// The length of a unit vector in the space where alpha is 1. It equals cosine * (1 + 2 Lambda).
INLINE float stretched_length(const Ggx& ggx, Vec3 w, float cosine) {
    float squared = mix(square(cosine), 1.0f, square(ggx.alpha));
    if (is_anisotropic(ggx)) squared += (square(ggx.alpha_along) - square(ggx.alpha)) * square(dot(w, ggx.tangent));
    return square_root(squared);
}

// `tangent` matters only where `alpha_along` exceeds `alpha`.
INLINE Ggx make_ggx(Vec3 wo, Vec3 normal, float alpha, Vec3 tangent = {}, float alpha_along = 0.0f) {
    Ggx ggx{};
    ggx.normal = normal;
    ggx.cos_o = clamp(dot(wo, normal), 1e-5f, 1.0f);
    if (may_use(FEATURE_ANISOTROPY) && alpha_along > greater(alpha, LEAST_ALPHA)) {
        alpha = greater(alpha, LEAST_ALPHA);
        ggx.alpha_along = alpha_along;
        ggx.tangent = tangent;
    }
    if (alpha < LEAST_ALPHA) return ggx;
    ggx.alpha = alpha;
    ggx.length_o = stretched_length(ggx, wo, ggx.cos_o);
    ggx.normaliser = 0.5f * INV_PI * reciprocal(ggx.cos_o + ggx.length_o);
    return ggx;
}

// The density of the direction that a visible facet reflects wo into. `facet` may have any length.
INLINE float reflection_density(const Ggx& ggx, Vec3 facet) {
    const float height = dot(facet, ggx.normal);
    // 1 - cos^2 would lose a sharp highlight to rounding.
    Vec3 across = mad(ggx.normal, -height, facet);
    float scale = square(ggx.alpha) * ggx.normaliser;
    if (is_anisotropic(ggx)) {
        const float squeeze = ggx.alpha * reciprocal(ggx.alpha_along);
        across = mad(ggx.tangent, dot(across, ggx.tangent) * (squeeze - 1.0f), across);
        scale *= squeeze;
    }
    return scale *
           square(dot(facet, facet) * reciprocal(greater(dot(across, across) + square(ggx.alpha * height), 1e-30f)));
}

// Of the facets that wo sees, the share that wi sees too. `cos_i` is positive on either side.
INLINE float unshadowed(const Ggx& ggx, Vec3 wi, float cos_i) {
    return cos_i * (ggx.cos_o + ggx.length_o) *
           reciprocal(fmaf(cos_i, ggx.length_o, ggx.cos_o * stretched_length(ggx, wi, cos_i)));
}

INLINE Basis basis_of(const Ggx& ggx) {
    return is_anisotropic(ggx) ? Basis{ggx.tangent, cross(ggx.normal, ggx.tangent), ggx.normal}
                               : basis_around(ggx.normal);
}

// A facet's normal, in proportion to the area that wo sees of it, from a point of the unit circle and a number.
// Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023.
INLINE Vec3 sample_facet(const Ggx& ggx, Vec3 wo, Vec2 circle, float u) {
    if (is_mirror(ggx)) return ggx.normal;
    const Basis basis = basis_of(ggx);
    const float alpha_x = is_anisotropic(ggx) ? ggx.alpha_along : ggx.alpha;
    const Vec3 view = Vec3{dot(wo, basis.x) * alpha_x, dot(wo, basis.y) * ggx.alpha, ggx.cos_o} / ggx.length_o;
    const float height = (1.0f - u) * (1.0f + view.z);
    const float radius = safe_sqrt(1.0f - square(height - view.z));
    const Vec3 facet{fmaf(radius, circle.x, view.x) * alpha_x, fmaf(radius, circle.y, view.y) * ggx.alpha, height};
    return normalize(to_world(basis, facet));
}
