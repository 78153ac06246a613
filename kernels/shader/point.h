// What a shader may ask of the place where it runs, and of the path that led there. All of it is in world space.
#pragma once
#include "layout/frame.h"
#include "sobol.h"
#include "trace/ray.h"

enum class PointKind : u32 { SURFACE, LAMP, SKY, VOLUME };

// What is known of a ray beside its kind.
constexpr u32 PATH_REFLECTED = 1 << 0;
// A sharp lobe sent it.
constexpr u32 PATH_SINGULAR = 1 << 1;
// It only asks how bright a light is, and is of no kind.
constexpr u32 PATH_EMISSION = 1 << 2;
// Glossy lobes are left out where they would make a caustic.
constexpr u32 PATH_NO_REFLECTIVE_CAUSTICS = 1 << 3;
constexpr u32 PATH_NO_REFRACTIVE_CAUSTICS = 1 << 4;
// The path has been spread so widely that no fine detail shows along it.
constexpr u32 PATH_BLURRED = 1 << 5;
// It ends on the film's own background, which may be transparent.
constexpr u32 PATH_SEES_BACKGROUND = 1 << 6;
// A volume scattered it.
constexpr u32 PATH_FROM_VOLUME = 1 << 12;

// What the Light Path node tells.
struct PathView {
    // RAY_ bits. A transmitted ray is diffuse or glossy as well.
    u32 ray_kind;
    // FAR for the sky and for a sun.
    float ray_length;
    u32 depth;
    BounceCounts bounces;
    // PATH_ bits.
    u32 flags;
    // The width of a pixel, carried along the path to the point.
    float footprint;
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
    PointShape shape;
    // For PROGRAM_AOV.
    u16 aov;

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
    float clearance;
};
