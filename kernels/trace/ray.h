// Rays, and what they hit.
#pragma once
#include "layout/geometry.h"
#include "maths.h"

constexpr float FAR = 1e18f;
// For a ray whose direction leads to a point on a light.
constexpr float SHADOW_REACH = 1.0f - 0x1p-16f;

// The points origin + t * direction, for t between 0 and `reach`.
struct alignas(16) Ray {
    Vec3 origin;
    // The `surface_id` of the triangle that the ray leaves, which it cannot hit, or NONE.
    u32 leaves;
    Vec3 direction;
    // As `reach_at` in motion.h gives it.
    float reach;
};

struct alignas(16) Hit {
    // An index into its set's triangles, or NONE for a miss.
    u32 triangle;
    // 0 in a scene without instances.
    u32 instance;
    // The weights of the second and third corners.
    float u;
    float v;
};

INLINE u32 surface_id(u32 instance, u32 primitive) { return primitive + instance * 0x9e3779b1; }
