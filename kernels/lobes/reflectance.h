// What a lobe's facets do with light: each one, and all of them together.
#pragma once
#include "lobes/thin_film.h"

INLINE float head_on_reflectance(float eta) { return square((eta - 1.0f) * reciprocal(eta + 1.0f)); }

INLINE bool has_film(const Facets& facets) { return may_use(FEATURE_FILM_LOBES) && facets.film.thickness > 0.0f; }
INLINE bool is_conductor(const Lobe& lobe) {
    return may_use(FEATURE_RARE_LOBES) && lobe.fresnel == FresnelModel::CONDUCTOR;
}

OUTLINED Vec3 filmed_reflectance(const Scene& scene, const Lobe& lobe, float cosine) {
    const Facets& facets = lobe.facets;
    return each_channel(facets.head_on, facets.tint, [&](u32 channel, float head_on, float tint) {
        Vec2 base{head_on, tint};
        float edge = -1.0f;
        if (lobe.fresnel == FresnelModel::DIELECTRIC) base = {facets.eta, 0.0f};
        if (lobe.fresnel == FresnelModel::F82) {
            edge = f82_reflectance(head_on, tint, EDGE_COSINE);
            base = index_of_metal(head_on, edge);
        }
        const float reflectance = film_reflectance(scene, facets.film, base, edge, cosine, channel);
        const float untinted = head_on_reflectance(facets.eta);
        if (lobe.fresnel != FresnelModel::DIELECTRIC || !(untinted > 1e-5f)) return reflectance;
        // The tint acts fully on a weak reflection, and not at all on a total one.
        return saturate(reflectance *
                        mix(1.0f, head_on / untinted, saturate((1.0f - reflectance) / (1.0f - untinted))));
    });
}

INLINE Vec3 facet_reflectance(const Scene& scene, const Lobe& lobe, float cosine) {
    const Facets& facets = lobe.facets;
    if (lobe.fresnel == FresnelModel::NONE) return splat(1.0f);
    // A copy, so that the caller's may stay in registers.
    if (has_film(facets)) return filmed_reflectance(scene, Lobe{lobe}, cosine);
    if (lobe.fresnel == FresnelModel::DIELECTRIC)
        return mix(facets.head_on, splat(1.0f), dielectric_rise(cosine, facets.eta));
    if (is_conductor(lobe))
        return each(facets.head_on, facets.tint,
                    [&](float n, float k) { return conductor_reflectance({n, k}, cosine); });
    return each(facets.head_on, facets.tint, [&](float f0, float dip) { return f82_reflectance(f0, dip, cosine); });
}

struct Parting {
    Vec3 reflected;
    Vec3 transmitted;
};

INLINE Parting part_at_facet(const Scene& scene, const Lobe& lobe, float cosine) {
    const Vec3 reflectance = facet_reflectance(scene, lobe, cosine);
    if (!refracts(lobe)) return {reflectance, {}};
    Vec3 transmitted = lobe.facets.tint;
    if (lobe.fresnel != FresnelModel::NONE) transmitted = transmitted * not_negative(splat(1.0f) - reflectance);
    return {lobe.flags & LOBE_REFLECTS ? reflectance : Vec3{},
            reflects_totally(cosine, lobe.facets.eta) ? Vec3{} : transmitted};
}

INLINE float reflection_chance(const Parting& parting) {
    const float reflected = average(parting.reflected), transmitted = average(parting.transmitted);
    return transmitted > 1e-20f ? reflected * reciprocal(reflected + transmitted) : 1.0f;
}

INLINE float roughness_of(const Facets& facets) { return square_root(square_root(facets.alpha.x * facets.alpha.y)); }

// The albedo that the lobe would have if no light were lost among its facets. Where no table holds that, it is a
// mirror's. This is Cycles' estimate, since it decides how much light reaches the layers below.
INLINE Parting facets_albedo(const Scene& scene, const Lobe& lobe, float cos_o) {
    const Facets& facets = lobe.facets;
    // Some facets refract even where a mirror would not.
    if (refracts(lobe) && !(lobe.flags & LOBE_REFLECTS)) return {{}, facets.tint * (splat(1.0f) - facets.head_on)};
    if (lobe.fresnel == FresnelModel::NONE || refracts(lobe) || has_film(facets) || is_conductor(lobe))
        return part_at_facet(scene, lobe, saturate(fabsf(cos_o)));
    const float rise = lobe.fresnel == FresnelModel::F82
                           ? mean_metal_rise(scene, roughness_of(facets), cos_o)
                           : mean_dielectric_rise(scene, roughness_of(facets), cos_o, facets.eta);
    return {mix(facets.head_on, splat(1.0f), rise), {}};
}

// Over all directions, and without the film: the colour that each later bounce among the facets takes on. The fit for
// dielectrics is from Kulla and Conty, "Revisiting Physically Based Shading at Imageworks", 2017.
INLINE Vec3 mean_reflectance(const Lobe& lobe) {
    const Facets& facets = lobe.facets;
    if (lobe.fresnel == FresnelModel::NONE) return splat(1.0f);
    if (refracts(lobe)) return facets.tint;
    if (lobe.fresnel == FresnelModel::DIELECTRIC) {
        const float eta = facets.eta, head_on = head_on_reflectance(eta);
        const float mean = eta < 1.0f ? fmaf(eta, fmaf(eta, fmaf(eta, -0.130607f, -0.965241f), 0.1014f), 0.997118f)
                                      : (eta - 1.0f) * reciprocal(fmaf(1.00071f, eta, 4.08567f));
        return mix(facets.head_on, splat(1.0f), saturate((mean - head_on) * reciprocal(1.0f - head_on)));
    }
    return each(facets.head_on, facets.tint, [&](float a, float b) {
        if (!is_conductor(lobe)) return mean_f82_reflectance(a, b);
        const float head_on = conductor_reflectance({a, b}, 1.0f);
        return mean_f82_reflectance(head_on, dip_for(head_on, conductor_reflectance({a, b}, EDGE_COSINE)));
    });
}
