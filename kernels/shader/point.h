// What a shader may ask of the place where it runs, and of the path that led there. All of it is in world space.
#pragma once
#include "layout/frame.h"
#include "sobol.h"

enum class PointKind : u32 { SURFACE, LAMP, SKY };

// What the Light Path node tells.
struct PathView {
    // RAY_ bits.
    u32 ray_kind;
    float ray_length;
    u32 depth;
    BounceCounts bounces;
};

struct ShadingPoint {
    PointKind kind;
    // In the sky, the direction that the ray goes in.
    Vec3 position;
    // Unit vectors. The normals are turned to the side that wo is on.
    Vec3 wo;
    Vec3 normal;
    Vec3 geometric_normal;
    bool is_backfacing;

    // On a surface, as `Hit::instance`, `Instance::set` and `Triangle::primitive`. A lamp has its index in `primitive`.
    u32 instance;
    u32 set;
    u32 primitive;
    // The weights of a triangle's second and third corners, and its edges from the first to those.
    Vec2 uv;
    Vec3 dp_du;
    Vec3 dp_dv;
    // How `position` and `uv` change across the ray's footprint, for bump mapping.
    Vec3 dp_dx;
    Vec3 dp_dy;
    Vec2 duv_dx;
    Vec2 duv_dy;

    u32 time;
    PathView path;
    // For the nodes that trace rays.
    Sampler sampler;
};
