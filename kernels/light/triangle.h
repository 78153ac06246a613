// A triangle of an emitting mesh, as a light.
#pragma once
#include "geometry/objects.h"
#include "geometry/surface.h"
#include "integrator/rules.h"
#include "light/emission.h"
#include "light/receiver.h"
#include "light/sample.h"
#include "material/material.h"

// Heitz, "A Low-Distortion Map Between Triangle and Square", 2019.
INLINE Vec2 sample_triangle(Vec2 u) {
    const float half = 0.5f * lesser(u.x, u.y);
    return u.y > u.x ? Vec2{half, u.y - half} : Vec2{u.x - half, half};
}

INLINE u32 set_of(const Light& light) { return light.shading >> 31; }
INLINE u32 primitive_of(const Light& light) { return light.shading & 0x7fffffff; }

// As `Hit::instance`, in a scene that has graphs.
INLINE u32 instance_of_light(const Scene& scene, u32 light) {
    return uses(scene, FEATURE_INSTANCES) ? fetch<u32>(scene, SLOT_LIGHT_INSTANCES, light) : 0;
}

// A graph shines from both sides, but may ask for only one of them to be sampled.
INLINE bool is_side_sampled(const Scene& scene, u32 material, bool is_front) {
    const u32 flags = load(&buffer<Material>(scene, SLOT_MATERIALS)[material].base.flags);
    return flags & (is_front ? MATERIAL_EMITS_FRONT : MATERIAL_EMITS_BACK);
}

// What a graph gives from the point with these weights, which are in the order of the mesh's own corners.
OUTLINED Vec3 graph_emission(const Scene& scene, const Light& light, u32 index, Vec2 weights, Vec3 wo, float distance,
                             const Receiver& receiver) {
    const bool is_swapped = light.kind == LIGHT_MIRRORED_TRIANGLE;
    const Vec3 dp_du = (is_swapped ? light.c : light.b) - light.a, dp_dv = (is_swapped ? light.b : light.c) - light.a;
    const Vec3 position = mad(dp_du, weights.x, mad(dp_dv, weights.y, light.a));
    ShadingPoint point = point_on_light(PointKind::SURFACE, position, wo, distance, receiver.time, receiver.path);
    point.instance = instance_of_light(scene, index);
    point.set = set_of(scene, set_of(light));
    point.primitive = primitive_of(light);
    point.uv = weights;
    point.dp_du = dp_du;
    point.dp_dv = dp_dv;

    const Vec3 front = normalize(cross(light.b - light.a, light.c - light.a));
    point.is_backfacing = dot(front, wo) < 0.0f;
    point.normal = point.geometric_normal = point.is_backfacing ? -front : front;
    point.clearance = clearance_of(light.a, light.b, light.c, front);
    if (light.material & TRIANGLE_HAS_NORMALS) {
        const TriangleShading shading = fetch<TriangleShading>(scene, SLOT_SHADING + point.set, point.primitive);
        Vec3 normal = interpolate_direction(shading.normals, weights.x, weights.y);
        if (uses(scene, FEATURE_INSTANCES))
            normal = transform_normal(fetch<Instance>(scene, SLOT_INSTANCES, point.instance), normal);
        if (dot(normal, normal) > 1e-12f) point.normal = normalize(point.is_backfacing ? -normal : normal);
    }
    const u32 material = light.material & MATERIAL_INDEX_MASK;
    return emitted_at(scene, load(&buffer<Material>(scene, SLOT_MATERIALS)[material].shader), point);
}

INLINE LightSample sample_triangle_light(const Scene& scene, const Light& light, u32 index, const Receiver& receiver,
                                         Vec2 u) {
    const Vec2 weights = sample_triangle(u);
    const Vec3 position = interpolate(light.a, light.b, light.c, weights.x, weights.y);
    const Vec3 twice_area = cross(light.b - light.a, light.c - light.a);
    const Vec3 offset = position - receiver.position;
    const float distance2 = dot(offset, offset);
    const Vec3 wi = offset / square_root(distance2);
    const float facing = -dot(twice_area, wi);
    if (!(fabsf(facing) > 0.0f)) return {};
    const u32 link = has_links(scene) ? links_of(scene, instance_of_light(scene, index), primitive_of(light)).link : 0;
    if (!is_lit_by(scene, receiver.light_set, link)) return {};

    // A mirrored instance's lights have their last two corners swapped, so that the front stays the front.
    const Vec2 own = light.kind == LIGHT_MIRRORED_TRIANGLE ? Vec2{weights.y, weights.x} : weights;
    const u32 material = light.material & MATERIAL_INDEX_MASK;
    Vec3 radiance;
    if (is_graph(scene, material)) {
        if (!is_side_sampled(scene, material, facing > 0.0f)) return {};
        const MaterialLayer even = load(&buffer<Material>(scene, SLOT_MATERIALS)[material].emission);
        radiance = even.amount > 0.0f ? even.colour
                                      : graph_emission(scene, light, index, own, -wi, square_root(distance2), receiver);
    } else {
        const ShadingAttributes attributes =
            attributes_at(scene, set_of(scene, set_of(light)), primitive_of(light), light.material, own.x, own.y);
        radiance = emission(scene, material, attributes, facing > 0.0f, fabsf(facing) / length(twice_area));
        if (uses(scene, FEATURE_CUTOUTS) && light.material & TRIANGLE_CUTOUT)
            radiance = radiance * opacity(scene, material, attributes);
    }
    const Vec3 normal = twice_area / copysignf(length(twice_area), facing);
    const Vec3 target = mad(normal, 4.0f * clearance_of(light.a, light.b, light.c, normal), position);
    // A triangle that is hidden from shadow rays casts no shadow itself, but its light does.
    const u32 hidden_from = light.material & RAY_KINDS & ~RAY_SHADOW;
    return {wi, radiance, 2.0f * distance2 * reciprocal(fabsf(facing)), target, false, false, index, hidden_from, link};
}
