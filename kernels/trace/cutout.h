// Alpha: whether a ray goes through a triangle that it crosses.
#pragma once
#include "geometry/surface.h"
#include "material/material.h"
#include "sobol.h"
#include "trace/triangle.h"

// A ray is a pure function of its sample, so this is too.
INLINE u32 alpha_seed(const Ray& ray) {
    const auto fold = [](Vec3 v) { return bits_of(v.x) * 0x2c1b3c6d + bits_of(v.y) * 0x297a2d39 + bits_of(v.z); };
    return hash(fold(ray.origin), fold(ray.direction));
}

INLINE float opacity_at(const Scene& scene, u32 set, u32 flags, const Crossing& crossing) {
    const ShadingAttributes attributes = attributes_at(scene, set, crossing.primitive, flags, crossing.u, crossing.v);
    return opacity(scene, flags & MATERIAL_INDEX_MASK, attributes);
}

// The answer is the same however often the ray meets the triangle, as it may where that was split.
INLINE bool slips_through(u32 alpha_seed, u32 surface_id, float opacity) {
    return unit_float(hash(alpha_seed, surface_id)) >= opacity;
}
