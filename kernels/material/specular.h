// The lobes that share the base's facets: reflection from metal and from a dielectric, and transmission through glass.
// Walter et al., "Microfacet Models for Refraction through Rough Surfaces", 2007.
#pragma once
#include "material/fresnel.h"
#include "material/ggx.h"

struct BsdfValue {
    // The BSDF times |cos|, without its delta lobes.
    Vec3 value;
    // The density with which `sample` gives this direction through those same lobes.
    float pdf;
};

struct Specular {
    Ggx ggx;
    // The far side's index over the near side's.
    float eta;
    // A facet reflects head_on + metal_rim * metal_rise + dielectric_rim * dielectric_rise.
    Vec3 head_on;
    Vec3 metal_rim;
    Vec3 dielectric_rim;
    // It transmits tint * mix(clear_head_on, clear_rim, dielectric_rise).
    Vec3 tint;
    float clear_head_on;
    float clear_rim;
    bool has_dielectric;
    bool has_glass;
    // A thin wall does not bend light: it passes the mirror image of what it would reflect.
    bool is_thin;
};

INLINE bool has_glass(const Specular& lobe) { return may_use(FEATURE_TRANSMISSION) && lobe.has_glass; }

INLINE bool has_rough_glass(const Specular& lobe) {
    return may_use(FEATURE_ROUGH_TRANSMISSION) && lobe.has_glass && !is_mirror(lobe.ggx);
}

// What one facet does with the light.
struct FacetSplit {
    Vec3 reflected;
    Vec3 transmitted;
    float reflection_chance;
};

INLINE FacetSplit split_at_facet(const Specular& lobe, float cosine, bool with_glass) {
    FacetSplit split{mad(lobe.metal_rim, metal_rise(cosine), lobe.head_on), {}, 1.0f};
    if (!lobe.has_dielectric) return split;
    const float rise = dielectric_rise(cosine, lobe.eta);
    split.reflected = mad(lobe.dielectric_rim, rise, split.reflected);
    if (with_glass) {
        split.transmitted = lobe.tint * mix(lobe.clear_head_on, lobe.clear_rim, rise);
        const float reflected = average(split.reflected);
        const float transmitted = average(split.transmitted);
        if (transmitted > 0.0f) split.reflection_chance = reflected * reciprocal(reflected + transmitted);
    }
    return split;
}

INLINE Vec3 mirror_image(Vec3 w, Vec3 normal) { return mad(normal, -2.0f * dot(w, normal), w); }

// Reflection, or passage through a thin wall if `through`. Either way `wi` is on wo's side.
INLINE BsdfValue evaluate_reflection(const Specular& lobe, Vec3 wo, Vec3 wi, bool through = false) {
    const float cos_i = dot(wi, lobe.ggx.normal);
    if (!(cos_i > 0.0f)) return {};
    const Vec3 facet = wo + wi;
    const float density = reflection_density(lobe.ggx, facet);
    const FacetSplit split = split_at_facet(lobe, 0.5f * length(facet), has_rough_glass(lobe));
    return {(through ? split.transmitted : split.reflected) * (density * unshadowed(lobe.ggx, wi, cos_i)),
            density * (through ? 1.0f - split.reflection_chance : split.reflection_chance)};
}

INLINE BsdfValue evaluate_transmission(const Specular& lobe, Vec3 wo, Vec3 wi) {
    if (lobe.is_thin) return evaluate_reflection(lobe, wo, mirror_image(wi, lobe.ggx.normal), true);
    const float cos_i = -dot(wi, lobe.ggx.normal);
    const Vec3 sum = mad(wi, lobe.eta, wo);
    const float scale = copysignf(1.0f, dot(sum, lobe.ggx.normal)) * reciprocal(length(sum));
    const Vec3 facet = sum * scale;
    const float facing_o = dot(wo, facet);
    const float facing_i = -dot(wi, facet);
    if (!(cos_i > 0.0f && facing_o > 0.0f && facing_i > 0.0f)) return {};
    const float density = reflection_density(lobe.ggx, facet) * 4.0f * facing_o * facing_i * square(scale * lobe.eta);
    const FacetSplit split = split_at_facet(lobe, facing_o, true);
    return {split.transmitted * (density * unshadowed(lobe.ggx, wi, cos_i)),
            density * (1.0f - split.reflection_chance)};
}
