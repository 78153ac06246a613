// Reflection and refraction by microfacets, with height-correlated shadowing. wo is always above the lobe's normal.
// Walter et al., "Microfacet Models for Refraction through Rough Surfaces", 2007, and Heitz, "Understanding the
// Masking-Shadowing Function in Microfacet-Based BRDFs", 2014.
#pragma once
#include "lobes/ashikhmin_shirley.h"
#include "lobes/beckmann.h"
#include "lobes/reflectance.h"

// Cycles' threshold. It is low enough that a polished coat still shows the highlight of a light that has no size.
INLINE bool is_sharp(const Facets& facets) { return !(facets.alpha.x * facets.alpha.y > 2e-10f); }
// However rough it is, a boundary between equal indices turns no ray.
INLINE bool bends_nothing(const Facets& facets) { return fabsf(facets.eta - 1.0f) < 1e-4f; }

INLINE bool is_stretched(const Facets& facets) {
    return may_use(FEATURE_ANISOTROPIC_LOBES) && facets.alpha.x != facets.alpha.y;
}

INLINE bool is_beckmann(const Lobe& lobe) { return is_model(lobe, LobeModel::BECKMANN, FEATURE_BECKMANN_LOBES); }
INLINE bool is_phong(const Lobe& lobe) { return is_model(lobe, LobeModel::ASHIKHMIN_SHIRLEY, FEATURE_RARE_LOBES); }

INLINE Basis facet_basis(const Lobe& lobe) {
    return is_stretched(lobe.facets) ? basis_along(lobe.facets.tangent, lobe.normal) : basis_around(lobe.normal);
}

// The square of the part of `w` that lies in the surface, once its two axes are scaled. 1 - cos^2 would lose a sharp
// highlight to rounding.
INLINE float scaled_lean(const Lobe& lobe, Vec3 w, float cosine, Vec2 scale) {
    if (is_stretched(lobe.facets)) {
        const Vec3 local = to_local(basis_along(lobe.facets.tangent, lobe.normal), w);
        return square(local.x * scale.x) + square(local.y * scale.y);
    }
    const Vec3 across = mad(lobe.normal, -cosine, w);
    return dot(across, across) * square(scale.x);
}

// |cosine| * (1 + 2 Lambda).
INLINE float smith_length(const Lobe& lobe, Vec3 w, float cosine) {
    const float lean = scaled_lean(lobe, w, cosine, lobe.facets.alpha);
    return is_beckmann(lobe) ? beckmann_length(fabsf(cosine), lean) : square_root(fmaf(cosine, cosine, lean));
}

// D, for a unit normal.
INLINE float facet_density(const Lobe& lobe, Vec3 facet) {
    const Vec2 alpha = lobe.facets.alpha;
    const float height = dot(facet, lobe.normal), sharpness = reciprocal(alpha.x * alpha.y);
    const float lean = scaled_lean(lobe, facet, height, {alpha.y * sharpness, alpha.x * sharpness});
    if (!is_beckmann(lobe)) return INV_PI * sharpness * square(reciprocal(fmaf(height, height, lean)));
    const float steepness = reciprocal(greater(square(height), 1e-10f));
    return INV_PI * sharpness * exponential(-lean * steepness) * square(steepness);
}

INLINE LobeValue evaluate_facets(const Scene& scene, const Lobe& lobe, Vec3 wo, Vec3 wi, float cos_i) {
    const Facets& facets = lobe.facets;
    const bool through = may_use(FEATURE_GLASS_LOBES) && cos_i < 0.0f;
    if (is_sharp(facets) || (through && bends_nothing(facets))) return {};
    if (is_phong(lobe)) {
        const Basis basis = facet_basis(lobe);
        return evaluate_ashikhmin_shirley(facets.alpha, to_local(basis, wo), to_local(basis, wi));
    }
    const Vec3 sum = mad(wi, through ? facets.eta : 1.0f, wo);
    const float scale = copysignf(reciprocal(greater(length(sum), 1e-10f)), dot(sum, lobe.normal));
    const Vec3 facet = sum * scale;
    const float facing_o = dot(wo, facet), facing_i = -dot(wi, facet);
    if (!(facing_o > 0.0f) || (through && !(facing_i > 0.0f))) return {};

    const float spread = through ? 2.0f * facing_o * facing_i * square(facets.eta * scale) : 0.5f;
    const float density = facet_density(lobe, facet) * spread;
    const float cos_o = dot(wo, lobe.normal);
    const float length_o = smith_length(lobe, wo, cos_o), length_i = smith_length(lobe, wi, cos_i);
    const float seen = fabsf(cos_i) * reciprocal(greater(fmaf(fabsf(cos_i), length_o, cos_o * length_i), 1e-20f));
    const Parting parting = part_at_facet(scene, lobe, lesser(facing_o, 1.0f));
    const float chance = reflection_chance(parting);
    return {(through ? parting.transmitted : parting.reflected) * (density * seen),
            density * reciprocal(cos_o + length_o) * (through ? 1.0f - chance : chance)};
}

// A facet's normal, in proportion to the area that wo sees of it. For GGX, that is a point of a spherical cap:
// Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023.
INLINE Vec3 choose_facet(const Lobe& lobe, Vec3 wo, Vec2 circle, Vec2 u) {
    const Vec2 alpha = lobe.facets.alpha;
    const Basis basis = facet_basis(lobe);
    if (is_phong(lobe)) return to_world(basis, sample_ashikhmin_shirley(alpha, circle, u.y));
    const Vec3 stretch{alpha.x, alpha.y, 1.0f};
    const Vec3 view = normalize(to_local(basis, wo) * stretch);
    const Vec3 facet = is_beckmann(lobe) ? sample_beckmann(view, u) : in_cap(1.0f + view.z, circle, u.y) + view;
    return normalize(to_world(basis, facet * stretch));
}

// `circle` is the point of the unit circle for u.x. The facet's own reflectance and `u_part` choose the side.
INLINE LobeSample sample_facets(const Scene& scene, const Lobe& lobe, Vec3 wo, float u_part, Vec2 circle, Vec2 u) {
    const Facets& facets = lobe.facets;
    const bool sharp = is_sharp(facets);
    const Vec3 facet = sharp ? lobe.normal : choose_facet(lobe, wo, circle, u);
    const float cosine = lesser(dot(wo, facet), 1.0f);
    if (!(cosine > 0.0f)) return {};
    LobeSample sample{
        reflected(wo, facet, cosine), sharp ? LABEL_SINGULAR : LABEL_GLOSSY, {}, 1.0f, facets.alpha.x * facets.alpha.y};
    if (!sharp && !refracts(lobe)) return sample;

    const Parting parting = part_at_facet(scene, lobe, cosine);
    const float chance = reflection_chance(parting);
    if (refracts(lobe) && u_part >= chance) {
        sample.wi = normalize(refracted(wo, facet, cosine, facets.eta));
        sample.label = LABEL_TRANSMIT | (bends_nothing(facets) ? LABEL_SINGULAR : sample.label);
        sample.delta_weight = parting.transmitted / (1.0f - chance);
        sample.eta = facets.eta;
    } else {
        sample.delta_weight = parting.reflected / chance;
    }
    return largest(sample.delta_weight) > 0.0f ? sample : LobeSample{};
}
