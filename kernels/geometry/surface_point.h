// What a material needs to know of the place where a ray meets a surface. All of it is in world space.
#pragma once
#include "maths.h"

// What textures are looked up by.
struct ShadingAttributes {
    Vec2 uv0;
    Vec2 uv1;
    // The vertex colour, or all ones.
    Vec4 colour;
};

struct SurfacePoint {
    // Unit normals, both on the triangle's front side whichever side the ray came from.
    Vec3 geometric_normal;
    Vec3 normal;
    // Zero where the mesh has none. It is neither of unit length nor exactly at a right angle to `normal`.
    Vec3 tangent;
    // The bitangent is cross(normal, tangent) times this.
    float bitangent_sign;
    ShadingAttributes attributes;
    u32 material;
};
