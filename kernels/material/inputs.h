// A surface's parameters at one point, with its textures looked up. Lobes are built from these alone.
#pragma once
#include "layout/features.h"
#include "maths.h"

// A dielectric's reflectance head on and at the rim.
struct Reflectance {
    Vec3 head_on;
    float rim;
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
    Reflectance dielectric;
    float transmission;
    float anisotropy;
    // The way in which it is rougher. It may have any length, and lean out of the surface.
    Vec3 anisotropy_direction;

    float translucency;
    Vec3 translucency_colour;

    Vec3 sheen_colour;
    float sheen_roughness;

    float coat;
    float coat_roughness;
    Vec3 coat_normal;
};

INLINE bool has_feature(u32 flags, Features feature) { return may_use(feature) && (flags & static_cast<u32>(feature)); }
