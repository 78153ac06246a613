// A surface's parameters at one point, with its textures looked up. Lobes are built from these alone.
#pragma once
#include "layout/features.h"
#include "layout/tables.h"
#include "lobes/lobe.h"

// A dielectric's reflectance head on and at the rim.
struct Reflectance {
    Vec3 head_on;
    Vec3 rim;
};

// Normals are unit vectors on the triangle's front side. A layer's fields are set only if `flags` has its feature.
struct MaterialInputs {
    // FEATURE_ and MATERIAL_ bits.
    u32 flags;
    Vec3 base_colour;
    Vec3 normal;

    float metallic;
    float roughness;
    // As in `MaterialMicrofacets`.
    float eta;
    float eta_slice;
    // The solid is less dense than what it stands in, and `eta` is the inverse of its relative index.
    bool is_less_dense;
    Reflectance dielectric;
    float transmission;
    float anisotropy;
    // The way in which it is rougher. It may have any length, and lean out of the surface.
    Vec3 anisotropy_direction;
    // The share of the facets that the film covers. Its index is over that of what the surface stands in.
    float iridescence;
    ThinFilm film;

    float translucency;
    Vec3 translucency_colour;

    Vec3 sheen_colour;
    float sheen_roughness;

    float coat;
    float coat_roughness;
    Vec3 coat_normal;
};

INLINE bool has_feature(u32 flags, Features feature) { return may_use(feature) && (flags & static_cast<u32>(feature)); }

// Changes the inputs of a solid in air to those of the same solid in a medium of this index.
INLINE void immerse(MaterialInputs& inputs, float outer_eta) {
    const float eta = greater(inputs.eta, outer_eta) / lesser(inputs.eta, outer_eta);
    const float amplitude = (eta - 1.0f) / (eta + 1.0f);
    const float amplitude_in_air = (inputs.eta - 1.0f) / (inputs.eta + 1.0f);
    Reflectance& reflectance = inputs.dielectric;
    if (amplitude_in_air > 0.0f) {
        const Vec3 head_on = reflectance.head_on * square(amplitude / amplitude_in_air);
        reflectance.head_on = each(head_on, reflectance.rim, [](float a, float b) { return lesser(a, b); });
    } else {
        reflectance = {splat(square(amplitude)), splat(1.0f)};
    }
    if (has_feature(inputs.flags, FEATURE_IRIDESCENCE)) inputs.film.eta /= outer_eta;
    inputs.is_less_dense = inputs.eta < outer_eta;
    inputs.eta = eta;
    inputs.eta_slice = lesser(square_root(180.0f * amplitude), ETA_SLICES - 1.0f);
}
