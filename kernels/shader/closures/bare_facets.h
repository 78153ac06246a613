// The lobes that a graph layers itself, by their albedos.
#pragma once
#include "shader/closures/operands.h"

// Gives their albedo, before `light`.
INLINE Vec3 add_bare_facets(Instruction& in, const Setting& at, Vec3 light) {
    const u32 kind = take_word(in);
    const Vec3 normal = specular_normal(at, at.normal);
    const auto take_colour = [&] {
        const float most = kind == FACETS_CONDUCTOR ? GREATEST_INDEX : 1.0f;
        return each(take_vector(in), [&](float part) { return clamp(part, 0.0f, most); });
    };
    Facets facets = {
        {saturate(take_float(in)), saturate(take_float(in))}, take_index(in), take_colour(), take_colour(), {}, {}};
    if (has_option(at, BSDF_ANISOTROPY, FEATURE_ANISOTROPIC_LOBES))
        facets.tangent = tangent_towards(take_vector(in), normal);
    facets.film = take_film(in, at);
    if (kind == FACETS_F82) facets = metal_facets(facets, facets.head_on, facets.tint);

    FresnelModel fresnel = FresnelModel::DIELECTRIC;
    u16 sides = LOBE_REFLECTS;
    if (kind == FACETS_GLASS) sides |= LOBE_TRANSMITS;
    if (kind == FACETS_REFRACTION) sides = LOBE_TRANSMITS, fresnel = FresnelModel::NONE;
    if (kind >= FACETS_F82) fresnel = kind == FACETS_F82 ? FresnelModel::F82 : FresnelModel::CONDUCTOR;
    return add_facets(at, normal, light, fresnel, sides, facets, sides & LOBE_REFLECTS);
}
