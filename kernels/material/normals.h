// Shading normals: from a map, and bent where they would send a reflection into the surface.
#pragma once
#include "geometry/surface_point.h"
#include "material/fresnel.h"

// The unit part of `vector` at a right angle to `normal`, or zero if it has none.
INLINE Vec3 across_normal(Vec3 vector, Vec3 normal) {
    const Vec3 across = mad(normal, -dot(vector, normal), vector);
    const float squared = dot(across, across);
    return squared > greater(1e-8f * dot(vector, vector), 1e-30f) ? across / square_root(squared) : Vec3{};
}

// From the point's tangent space to the world. Where the mesh has no tangents, only z is left.
INLINE Vec3 from_tangent_space(const SurfacePoint& point, Vec3 vector) {
    const Vec3 tangent = across_normal(point.tangent, point.normal);
    return to_world({tangent, cross(point.normal, tangent) * point.bitangent_sign, point.normal}, vector);
}

// On the front side, as `point.normal` is.
INLINE Vec3 mapped_normal(const SurfacePoint& point, Vec3 texel, float scale) {
    const Vec3 tilt = mad(texel, 2.0f, splat(-1.0f));
    const Vec3 normal = from_tangent_space(point, {tilt.x * scale, tilt.y * scale, greater(tilt.z, 1e-3f)});
    const float size = length(normal);
    return is_finite(size) ? normal / size : point.normal;
}

// `normal`, turned if need be until it reflects wo to just above the true surface, whose normal on wo's side is
// `geometric`. Keller et al., "The Iray Light Transport Simulation and Rendering System", 2017.
INLINE Vec3 reflecting_normal(Vec3 normal, Vec3 geometric, Vec3 wo) {
    const float cosine = dot(wo, normal);
    const Vec3 reflection = reflected(wo, normal, cosine);
    const float shortfall = clamp(0.9f * dot(wo, geometric), 1e-4f, 0.01f) - dot(reflection, geometric);
    if (shortfall <= 0.0f && cosine > 0.0f) return normal;
    return normalize(wo + normalize(mad(geometric, greater(shortfall, 0.0f), reflection)));
}
