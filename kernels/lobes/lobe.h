// One term of a shader's BSDF. Directions are unit vectors in the world that point away from the surface.
#pragma once
#include "layout/features.h"
#include "shader/safe_maths.h"

// How a ray was scattered: one of the first three, and LABEL_TRANSMIT unless it was reflected. 0 if it was not.
constexpr u32 LABEL_DIFFUSE = 1 << 0;
constexpr u32 LABEL_GLOSSY = 1 << 1;
constexpr u32 LABEL_SINGULAR = 1 << 2;
constexpr u32 LABEL_TRANSMIT = 1 << 3;
// With LABEL_SINGULAR: the ray is not scattered, but goes on from another place.
constexpr u32 LABEL_PORTAL = 1 << 4;
// Alone: the ray goes in under the surface.
constexpr u32 LABEL_SUBSURFACE = 1 << 5;

// The order matters to `is_diffuse` and the functions after it.
enum class LobeModel : u8 {
    LAMBERT,
    OREN_NAYAR,
    MICROFIBRES,
    DIFFUSE_TOON,
    TRANSLUCENT,
    VELVET,
    GLOSSY_TOON,
    PORTAL,
    SUBSURFACE,
    HAIR,
    HAIR_REFLECTION,
    HAIR_TRANSMISSION,
    PHASE,
    GGX,
    BECKMANN,
    ASHIKHMIN_SHIRLEY,
};

enum class FresnelModel : u8 { NONE, DIELECTRIC, F82, CONDUCTOR };

constexpr u16 LOBE_REFLECTS = 1 << 0;
constexpr u16 LOBE_TRANSMITS = 1 << 1;
// Its normal is not the surface's own.
constexpr u16 LOBE_BUMPED = 1 << 2;
// Its bumps cast no soft shadow.
constexpr u16 LOBE_UNCORRECTED = 1 << 3;

// Absent where its thickness, in nanometres, is 0. Its index is over that of the near side.
struct ThinFilm {
    float thickness;
    float eta;
};

struct Facets {
    // Along `tangent` and across it. Where they are equal, the tangent is not read.
    Vec2 alpha;
    // The far side's index over the near side's.
    float eta;
    // The reflectance head on. For a conductor, the real part of its index.
    Vec3 head_on;
    // For a dielectric, the colour of what it transmits. For F82, how far the edge dips. For a conductor, the imaginary
    // part of its index.
    Vec3 tint;
    Vec3 tangent;
    ThinFilm film;
};

struct OrenNayar {
    float roughness;
    // What bounces more than once, less the factor that depends on wi.
    Vec3 later_bounces;
};

struct Microfibres {
    // Towards wo.
    Vec3 tangent;
    float stretch;
    float shear;
};

// A cone of light. Its edge fades over the last `fade` of its `angle`, both in radians.
struct Toon {
    float angle;
    float fade;
    // The height of the part that is sampled: 1 - cos.
    float height;
};

struct Portal {
    Vec3 origin;
    Vec3 direction;
};

enum class SubsurfaceMethod : u32 { WALK, SKIN, BURLEY };

struct Subsurface {
    // The colour that comes back out of a thick slab.
    Vec3 albedo;
    // The mean free path.
    Vec3 radius;
    float anisotropy;
    // Of the rough boundary that a walk goes in through.
    float eta;
    float alpha;
    SubsurfaceMethod method;
};

// The lobe's normal is at a right angle to both the fibre and wo.
struct Hair {
    Vec3 tangent;
    // For each radius that light travels inside.
    Vec3 absorption;
    // Of the spread along the fibre, for its first reflection and for the rest.
    float first_variance;
    float variance;
    // The scale of the spread round it.
    float spread;
    // Of its cuticle's scales, in radians.
    float tilt;
    float eta;
    // Where it is hit, from -1 to 1 across.
    float offset;
};

struct SimpleHair {
    Vec3 tangent;
    // Along the fibre, and round it.
    Vec2 roughness;
    float tilt;
};

// Draine's phase function. With an `alpha` of 0 it is Henyey and Greenstein's.
struct Phase {
    float anisotropy;
    float alpha;
};

struct alignas(16) Lobe {
    Vec3 weight;
    // Its mean albedo, in proportion to which it is sampled.
    float importance;
    Vec3 normal;
    LobeModel model;
    FresnelModel fresnel;
    u16 flags;
    union {
        Facets facets;
        OrenNayar oren_nayar;
        Microfibres microfibres;
        Toon toon;
        Portal portal;
        Subsurface subsurface;
        Hair hair;
        SimpleHair simple_hair;
        Phase phase;
        // Of velvet: 1 over the square of its roughness.
        float sharpness;
    };
};

INLINE bool is_diffuse(const Lobe& lobe) { return lobe.model <= LobeModel::TRANSLUCENT; }
// Velvet sends diffuse rays, though its light counts as glossy.
INLINE bool is_labelled_diffuse(const Lobe& lobe) { return lobe.model <= LobeModel::VELVET; }
INLINE bool has_facets(const Lobe& lobe) { return lobe.model >= LobeModel::GGX; }
INLINE bool refracts(const Lobe& lobe) { return may_use(FEATURE_GLASS_LOBES) && lobe.flags & LOBE_TRANSMITS; }

// Whether it is that model, which a GPU's kernels hold only with that feature.
INLINE bool is_model(const Lobe& lobe, LobeModel model, Features feature) {
    return may_use(feature) && lobe.model == model;
}

INLINE bool is_portal(const Lobe& lobe) { return is_model(lobe, LobeModel::PORTAL, FEATURE_RARE_LOBES); }

INLINE bool is_subsurface(const Lobe& lobe) { return is_model(lobe, LobeModel::SUBSURFACE, FEATURE_SUBSURFACE); }

// It scatters all round, whichever way the surface faces.
INLINE bool is_hair(const Lobe& lobe) {
    return may_use(FEATURE_HAIR_LOBES) && lobe.model >= LobeModel::HAIR && lobe.model <= LobeModel::HAIR_TRANSMISSION;
}

// The BSDF times |cos| before the lobe's weight, and the density with which the lobe samples that direction.
struct LobeValue {
    Vec3 value;
    float pdf;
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
    // With LABEL_PORTAL, where the ray starts.
    Vec3 origin = {};
    // With LABEL_SUBSURFACE, the lobe's place.
    u32 lobe = 0;
};

INLINE Vec3 not_negative(Vec3 v) { return {greater(v.x, 0.0f), greater(v.y, 0.0f), greater(v.z, 0.0f)}; }
INLINE Basis basis_along(Vec3 tangent, Vec3 normal) { return {tangent, cross(normal, tangent), normal}; }
INLINE Vec3 to_local(const Basis& basis, Vec3 v) { return {dot(basis.x, v), dot(basis.y, v), dot(basis.z, v)}; }

// The unit part of `vector` at a right angle to `normal`. If it has none, any such direction.
INLINE Vec3 tangent_towards(Vec3 vector, Vec3 normal) {
    const Vec3 side = cross(normal, vector);
    const float squared = dot(side, side);
    return squared > 1e-12f && squared < 1e30f ? normalize(cross(side, normal)) : basis_around(normal).x;
}

// Around +z, from a point of the unit circle and a number: by the cosine, or evenly over a cap of this height.
INLINE Vec3 cosine_weighted(Vec2 circle, float u) {
    const Vec2 disk = circle * square_root(u);
    return {disk.x, disk.y, square_root(1.0f - u)};
}

INLINE Vec3 in_cap(float height, Vec2 circle, float u) {
    const Vec2 disk = circle * square_root(u * height * fmaf(-u, height, 2.0f));
    return {disk.x, disk.y, fmaf(-u, height, 1.0f)};
}
