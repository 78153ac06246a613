// The object under a shading point: its space, its normals and its attributes.
#pragma once
#include "geometry/objects.h"
#include "geometry/surface.h"
#include "layout/shader/inputs.h"
#include "shader/point.h"
#include "shader/safe_maths.h"

// A point on a lamp or in the sky has none. The compiler puts constants in place of what is asked of those.
INLINE const ObjectRecord* object_at(const Scene& scene, const ShadingPoint& point) {
    return object_at(scene, point.instance, point.primitive);
}

INLINE Affine object_to_world(const Scene& scene, const ShadingPoint& point) {
    return object_to_world(scene, load(object_at(scene, point)), point.instance, point.time);
}

INLINE Vec3 from_space(const Affine& to_world, u32 quantity, Vec3 v) {
    if (quantity == QUANTITY_POINT) return transform_point(to_world, v);
    if (quantity == QUANTITY_VECTOR) return transform_vector(to_world, v);
    const Affine& m = to_world;
    const Affine cofactors = {cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y), {}};
    return safe_normalize(transform_vector(cofactors, v) / dot(m.x, cofactors.x));
}

INLINE Vec3 to_space(const Affine& to_world, u32 quantity, Vec3 v) {
    if (quantity == QUANTITY_NORMAL) return safe_normalize(transform_transposed(to_world, v));
    return untransform_vector(to_world, quantity == QUANTITY_POINT ? v - to_world.origin : v);
}

// The weights of the packed triangle's second and third corners, where bump mapping has moved the point.
INLINE Vec2 shifted_uv(const ShadingPoint& point, Vec2 shift) {
    return mad(point.duv_dx, shift.x, mad(point.duv_dy, shift.y, point.uv));
}

// The same for the corners in the order that the mesh gave them.
INLINE Vec2 mesh_uv(const ObjectRecord* object, const ShadingPoint& point, Vec2 shift) {
    const Vec2 uv = shifted_uv(point, shift);
    return load(&object->flags) & OBJECT_REWOUND ? Vec2{uv.y, uv.x} : uv;
}

// As OP_SMOOTH_NORMAL. Unless `is_by_corner`, the mean is taken before it leaves the space that the mesh is packed in,
// as for the shading normal.
OUTLINED Vec3 smooth_normal_at(const Scene& scene, const ShadingPoint& point, Vec2 shift, bool is_by_corner) {
    const ObjectRecord object = load(object_at(scene, point));
    if (!(object.flags & OBJECT_SMOOTH)) {
        const Vec3 front = point.is_backfacing ? -point.geometric_normal : point.geometric_normal;
        return to_space(object_to_world(scene, object, point.instance, point.time), QUANTITY_NORMAL, front);
    }
    const TriangleShading shading = fetch<TriangleShading>(scene, SLOT_SHADING + point.set, point.primitive);
    const KeyedCorners keyed = keyed_corners(scene, point.set, point.primitive, point.time);
    const auto unbaked = [&](Vec3 normal, bool is_due) {
        return is_due && object.flags & OBJECT_BAKED ? to_space(object.to_world, QUANTITY_NORMAL, normal) : normal;
    };
    const auto at_corner = [&](u32 corner) { return unbaked(normal_of(shading, keyed, corner), is_by_corner); };
    const Vec2 uv = shifted_uv(point, shift);
    return unbaked(interpolate(at_corner(0), at_corner(1), at_corner(2), uv.x, uv.y), !is_by_corner);
}

struct AttributeValue {
    // What an attribute does not fill is 0, but for an alpha of 1. One number fills the first three.
    Vec4 parts;
    // As `AttributeBinding::width`.
    u32 width;
};

// `place` is among the attributes of the point's shader.
INLINE AttributeValue attribute_at(const Scene& scene, const ShadingPoint& point, u32 place, Vec2 shift) {
    const ObjectRecord* object = object_at(scene, point);
    const AttributeBinding binding = fetch<AttributeBinding>(scene, SLOT_BINDINGS, load(&object->bindings) + place);
    const u32 width = binding.width;
    if (width == 0) return {{0.0f, 0.0f, 0.0f, 1.0f}, 0};
    const u32 triangle = point.primitive - load(&object->first_primitive);
    const float* values = buffer<float>(scene, SLOT_ATTRIBUTES + point.set) + binding.first +
                          triangle * binding.values_per_triangle * width;
    const Vec2 uv = mesh_uv(object, point, shift);
    const auto part = [&](u32 index, float otherwise) {
        if (index >= width) return otherwise;
        const float first = load(values + index);
        if (binding.values_per_triangle == 1) return first;
        return fmaf(load(values + width + index) - first, uv.x,
                    fmaf(load(values + 2 * width + index) - first, uv.y, first));
    };
    const float x = part(0, 0.0f);
    const float rest = width == 1 ? x : 0.0f;
    return {{x, part(1, rest), part(2, rest), part(3, 1.0f)}, width};
}

INLINE Vec4 property_at(const Scene& scene, const ShadingPoint& point, u32 place) {
    return fetch<PropertyBinding>(scene, SLOT_BINDINGS, load(&object_at(scene, point)->bindings) + place).value;
}
