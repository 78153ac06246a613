// Rays, and what they hit.
#pragma once
#include "layout/geometry.h"
#include "maths.h"

constexpr float FAR = 1e18f;
// For a ray whose direction leads to a point on a light.
constexpr float SHADOW_T_MAX = 1.0f - 0x1p-16f;

// The points origin + t * direction, for t between `t_min` and `t_max`.
struct Ray {
    Vec3 origin;
    // The `surface_id` of the primitive that the ray starts on, which it cannot hit, or NONE.
    u32 skip_primitive;
    Vec3 direction;
    float t_max;
    // Of TIME_STEPS.
    u32 time;
    // One of the RAY_ bits. A shadow ray has that of a scattered ray in its direction, which it is weighted against.
    u32 kind = RAY_CAMERA;
    // The `Hit::t` of the last transparent surface that it has passed, or 0.
    float t_min = 0.0f;
    // For a shadow ray whose light only some objects block, its place in SLOT_LIGHT_LINKS. For a ray inside one
    // object, that one's `ObjectRecord::copy`.
    u32 link = 0;
};

// A leaf of the tree, which may also be round. With INSIDE the path went no further than a volume, or than the inside
// of a translucent object, and has its next ray already.
enum class PrimitiveKind : u32 { NONE, TRIANGLE, INSIDE };
enum class PointShape : u8 { TRIANGLE, STRAND, SPHERE };

// What else a ray met on its way.
// The hit is where one solid ends, as well as where another begins.
constexpr u32 HIT_ON_SHARED_BOUNDARY = 1;
// Before the hit is something that casts shadows, but is hidden from this kind of ray.
constexpr u32 HIT_BEHIND_HIDDEN_CASTER = 2;
// A shadow ray crossed a transparent surface.
constexpr u32 HIT_NEEDS_FILTERING = 4;
// A shadow ray crossed something that only one of it and a scattered ray can see, so its light sample stands alone.
constexpr u32 HIT_SEEN_BY_ONE_RAY = 8;
// A shadow ray came out of glass that casts no shadow.
constexpr u32 HIT_LEAVES_NON_CASTER = 16;

struct Hit {
    PrimitiveKind kind;
    // Its place among the tree's leaves of that kind, in the instance's set.
    u32 leaf;
    // 0 in a scene without instances.
    u32 instance;
    // For a triangle, the weights of the second and third corners. For a piece of a strand, that of its end, and 0.
    float u;
    float v;
    // The distance, in lengths of the ray's direction. For a miss it is the ray's `t_max`.
    float t;
    // HIT_ bits.
    u32 flags;
};

INLINE bool is_miss(const Hit& hit) { return hit.kind == PrimitiveKind::NONE; }

INLINE u32 surface_id(u32 instance, u32 primitive) { return primitive + instance * 0x9e3779b1; }
