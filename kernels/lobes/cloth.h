// The two models of sheen.
//
// Microfibres are a cosine lobe, stretched and sheared to fit a layer of fibres: Zeltner, Burley and Chiang, "Practical
// Multiple-Scattering Sheen Using Linearly Transformed Cosines", 2022. Velvet is from Ashikhmin, Premoze and Shirley,
// "A Microfacet-based BRDF Generator", 2000.
#pragma once
#include "lobes/lobe.h"
#include "lobes/tables.h"

struct FittedFibres {
    Microfibres shape;
    // 0 where they reflect too little to have been fitted.
    float albedo;
};

INLINE FittedFibres fit_microfibres(const Scene& scene, Vec3 normal, Vec3 wo, float roughness) {
    const Vec4 fit = look_up_plane(lobe_tables(scene)->microfibres, FINE_STEPS, table_step(dot(wo, normal), FINE_STEPS),
                                   table_step(greater(roughness, 1e-3f), FINE_STEPS));
    return {{tangent_towards(wo, normal), fit.x, fit.y}, fit.x < 1e-5f || fit.z < 1e-5f ? 0.0f : fit.z};
}

INLINE LobeValue evaluate_microfibres(const Lobe& lobe, Vec3 wi) {
    const Microfibres& fibres = lobe.microfibres;
    const Vec3 w = to_local(basis_along(fibres.tangent, lobe.normal), wi);
    const Vec3 unfitted{fmaf(fibres.stretch, w.x, fibres.shear * w.z), fibres.stretch * w.y, w.z};
    const float density = w.z * INV_PI * square(fibres.stretch * reciprocal(dot(unfitted, unfitted)));
    return {splat(density), density};
}

INLINE Vec3 sample_microfibres(const Lobe& lobe, Vec2 circle, float u) {
    const Microfibres& fibres = lobe.microfibres;
    const Vec3 w = cosine_weighted(circle, u);
    return to_world(basis_along(fibres.tangent, lobe.normal),
                    normalize({fmaf(-fibres.shear, w.z, w.x), w.y, fibres.stretch * w.z}));
}

// It is sampled evenly over the hemisphere.
INLINE LobeValue evaluate_velvet(const Lobe& lobe, Vec3 wo, Vec3 wi, float cos_i) {
    const Vec3 facet = safe_normalize(wo + wi);
    const float cos_o = dot(wo, lobe.normal), height = dot(facet, lobe.normal), facing = dot(wo, facet);
    if (!(cos_o > 1e-5f && height < 1.0f - 1e-5f && facing > 1e-5f)) return {{}, 0.5f * INV_PI};
    const float steepness = reciprocal(1.0f - square(height));
    const float density =
        exponential(-square(height) * steepness * lobe.sharpness) * lobe.sharpness * square(steepness);
    const float seen = lesser(2.0f * height * lesser(cos_o, cos_i) * reciprocal(facing), 1.0f);
    return {splat(0.25f * INV_PI * density * seen * reciprocal(cos_o)), 0.5f * INV_PI};
}
