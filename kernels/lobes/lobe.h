// One term of a shader's BSDF. Directions are unit vectors in the world that point away from the surface.
#pragma once
#include "maths.h"

// How a ray was scattered: one of the first three, and LABEL_TRANSMIT unless it was reflected. 0 if it was not.
constexpr u32 LABEL_DIFFUSE = 1 << 0;
constexpr u32 LABEL_GLOSSY = 1 << 1;
constexpr u32 LABEL_SINGULAR = 1 << 2;
constexpr u32 LABEL_TRANSMIT = 1 << 3;

struct alignas(16) Lobe {
    Vec3 weight;
    // Its mean albedo, in proportion to which it is sampled.
    float importance;
    Vec3 normal;
};

struct LobeSample {
    Vec3 wi;
    u32 label;
    // With LABEL_SINGULAR, what it carries over the chance of choosing it.
    Vec3 delta_weight;
    // The index beyond the surface over the index before it where wi is refracted, else 1.
    float eta;
    // The product of the lobe's two alphas: 0 for a mirror, and 1 for a lobe without facets.
    float alpha_squared;
};
