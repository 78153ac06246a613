// Blender's lamps, and the links between lights and objects.
#pragma once
#include "layout/types.h"

constexpr u32 LAMP_SUN = 0;
constexpr u32 LAMP_SPHERE = 1;
// A disc that turns to face whatever it lights.
constexpr u32 LAMP_SOFT_POINT = 2;
constexpr u32 LAMP_RECTANGLE = 3;
constexpr u32 LAMP_ELLIPSE = 4;

// A spot's beam, in its own space. A point's has a `cos_edge` below -1.
struct LampCone {
    float cos_edge;
    // How fast the light comes up with the cosine, from that edge.
    float slope;
    // Half the cotangent of its half angle.
    float half_cotangent;
    // 1 less the cosine of the half angle of a round cone that holds it, in the world.
    float versine;
};

struct LampArea {
    // Unit vectors along its sides.
    Vec3 x;
    Vec3 y;
    Vec2 half_size;
    // Its radiance falls with the tangent of the angle from its normal, as behind a grid of slats: from `peak` times
    // its intensity to nothing at `tan_spread`. At 0 its rays are parallel.
    float tan_spread;
    float peak;
};

// In world space. It has the same place in SLOT_LAMPS as its `Light` has in SLOT_LIGHTS.
struct alignas(16) Lamp {
    Vec3 centre;
    u32 shape;
    // The way that it shines.
    Vec3 forward;
    // For a sun, 1 less the cosine of its angular radius.
    float radius;
    // A sun's irradiance, a point's intensity or an area's radiance.
    Vec3 intensity;
    // What multiplies that: a place in SLOT_PROGRAMS, or NONE.
    u32 shader;
    LampCone cone;
    LampArea area;
    // The rows of the matrix that takes a direction to its own space.
    Vec3 to_own[3];
    // Paths that have scattered more often than this do not sample it.
    u32 max_depth;
    // Whether scattered rays hit it. Those of the camera go by its RAY_ bits alone.
    u32 is_found_by_rays;
    // Its place in SLOT_LIGHT_LINKS.
    u32 link;
    u32 unused[2];
};

// Objects that every light treats alike form a set. Set 0 is lit by all and shades all.
constexpr u32 MAX_LINK_SETS = 64;

// A bit for each set of objects that a light shines on, and for each that casts its shadows. The first has every bit.
struct LightLink {
    u64 lit;
    u64 blocking;
};

struct ObjectLinks {
    u8 light_set;
    u8 shadow_set;
    // That of its own light: a place in SLOT_LIGHT_LINKS.
    u16 link;
};
