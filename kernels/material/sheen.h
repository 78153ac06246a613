// The sheen of cloth: Estevez and Kulla, "Production Friendly Microfacet Sheen BRDF", 2017. Its shadowing is Smith's,
// from a table of the fibres' projected area rather than the paper's fit, so it never returns more than it receives.
#pragma once
#include "material/albedo.h"
#include "material/specular.h"
#include "transcendental.h"

// Any smoother, and the lobe is a sliver at the horizon that no table or sampler resolves.
constexpr float LEAST_SHEEN_ROUGHNESS = 0.1f;

struct Sheen {
    Vec3 colour;
    float roughness;
    float cos_o;
    float area_o;
};

// The density of fibres whose normals make this squared sine with the surface's.
INLINE float fibre_density(float sine_squared, float roughness) {
    const float exponent = reciprocal(square(roughness));
    return (2.0f + exponent) * 0.5f * INV_PI *
           power_of_two(0.5f * exponent * binary_log(greater(sine_squared, 1e-20f)));
}

// It is sampled evenly over the hemisphere, since most of it lies near the horizon.
INLINE BsdfValue evaluate_sheen(const Scene& scene, const Sheen& sheen, Vec3 normal, Vec3 wo, Vec3 wi) {
    const float cos_i = dot(wi, normal);
    if (!(cos_i > 0.0f)) return {};
    const Vec3 facet = wo + wi;
    const float sine_squared = 1.0f - square(dot(facet, normal)) * reciprocal(greater(dot(facet, facet), 1e-30f));
    const float area_i = lobe_albedo(scene, cos_i, sheen.roughness).sheen_area;
    const float shadowing = 0.25f * cos_i * reciprocal(fmaf(sheen.area_o - sheen.cos_o, cos_i, area_i * sheen.cos_o));
    return {sheen.colour * (fibre_density(sine_squared, sheen.roughness) * shadowing), 0.5f * INV_PI};
}
