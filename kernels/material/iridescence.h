// A thin film on the base's facets, as KHR_materials_iridescence has it. The film is worked out once, for a facet that
// lies flat, and the usual Fresnel curve is then moved to pass through that value. So it is exact for a mirror, and the
// albedo tables still hold.
#pragma once
#include "lobes/thin_film.h"
#include "material/inputs.h"
#include "material/specular.h"

INLINE bool is_iridescent(const MaterialInputs& inputs) {
    return has_feature(inputs.flags, FEATURE_IRIDESCENCE) && inputs.iridescence > 0.0f && inputs.film.thickness > 0.0f;
}

// The extension takes every base for a dielectric, with the index that reflects this much head on.
INLINE float index_reflecting(float head_on) {
    const float amplitude = square_root(lesser(head_on, 0.9999f));
    return (1.0f + amplitude) / (1.0f - amplitude);
}

// The reflectance head on from which a curve that ends at 1 has come to `value` at `rise`. If it would be negative, 0.
INLINE Vec3 head_on_through(Vec3 value, float rise) {
    return saturate((value - splat(rise)) / greater(1.0f - rise, 1e-4f));
}

INLINE Vec3 filmed_metal(const Scene& scene, const MaterialInputs& inputs, float cosine) {
    const Vec3 filmed = each_channel(inputs.base_colour, {}, [&](u32 channel, float colour, float) {
        return film_reflectance(scene, inputs.film, {index_reflecting(colour), 0.0f}, undipped_edge(colour), cosine,
                                channel);
    });
    return mix(inputs.base_colour, head_on_through(filmed, metal_rise(cosine)), inputs.iridescence);
}

// `from_within` if wo is in the solid, and `inside` if it is on the denser side.
INLINE Reflectance filmed_dielectric(const Scene& scene, const MaterialInputs& inputs, const Specular& lobe,
                                     bool from_within, bool inside) {
    const Reflectance bare = inputs.dielectric;
    const float cosine = lobe.ggx.cos_o;
    if (reflects_totally(cosine, lobe.eta)) return bare;
    const ThinFilm film{inputs.film.thickness, inputs.film.eta * (from_within ? lobe.eta : 1.0f)};
    const Vec3 filmed = each_channel(bare.head_on, {}, [&](u32 channel, float head_on, float) {
        const float eta = index_reflecting(head_on);
        return film_reflectance(scene, film, {inside ? 1.0f / eta : eta, 0.0f}, -1.0f, cosine, channel);
    });
    // Where the film cancels more than the reflectance head on, the rim comes down too.
    const float rise = dielectric_rise(cosine, lobe.eta);
    const Vec3 rim = each(filmed, [&](float value) { return value < rise ? value / rise : 1.0f; });
    return {mix(bare.head_on, head_on_through(filmed, rise), inputs.iridescence),
            mix(bare.rim, rim, inputs.iridescence)};
}
