// A clear coat: a colourless dielectric with facets and a normal of its own, as in KHR_materials_clearcoat.
#pragma once
#include "material/specular.h"

constexpr float COAT_ETA = 1.5f;
constexpr float COAT_HEAD_ON = 0.04f;

struct Coat {
    Ggx ggx;
    float weight;
};

INLINE float coat_reflectance(const Coat& coat, float cosine) {
    return coat.weight * mix(COAT_HEAD_ON, 1.0f, dielectric_rise(cosine, COAT_ETA));
}

INLINE BsdfValue evaluate_coat(const Coat& coat, Vec3 wo, Vec3 wi) {
    const float cos_i = dot(wi, coat.ggx.normal);
    if (!(cos_i > 0.0f)) return {};
    const Vec3 facet = wo + wi;
    const float density = reflection_density(coat.ggx, facet);
    return {splat(coat_reflectance(coat, 0.5f * length(facet)) * density * unshadowed(coat.ggx, wi, cos_i)), density};
}
