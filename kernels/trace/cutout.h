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

// The answer is the same however often the ray meets the triangle, as it may where that was split.
INLINE bool slips_through(const Scene& scene, u32 instance, u32 set, const Crossing& crossing, u32 seed) {
    u32 material = crossing.material;
    if (uses(scene, FEATURE_INSTANCES)) {
        material = override_material(material, load(&buffer<Instance>(scene, SLOT_INSTANCES)[instance].material));
    }
    if (!(material & TRIANGLE_CUTOUT)) return false;
    const ShadingAttributes attributes =
        attributes_at(scene, set, crossing.primitive, material, crossing.u, crossing.v);
    const float chance = unit_float(hash(seed, surface_id(instance, crossing.primitive)));
    return chance >= opacity(scene, material & MATERIAL_INDEX_MASK, attributes);
}
