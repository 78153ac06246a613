// A ray against a triangle, with no gaps between neighbours.
// Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection", 2013.
#pragma once
#include "geometry/deformation.h"
#include "trace/ray.h"

// A ray in axes turned so that z is the one that it mostly follows, and the shear that makes it run along z.
struct ShearedRay {
    Vec3 origin;
    Vec3 shear;
    u32 z_axis;
    // The part of `Crossing::tolerance` that comes of being far from the origin.
    float slack;
};

INLINE u32 longest_axis(Vec3 v) {
    const Vec3 size = absolute(v);
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
}

INLINE Vec3 turn_axes(Vec3 v, u32 z_axis) {
    return z_axis == 0 ? Vec3{v.y, v.z, v.x} : z_axis == 1 ? Vec3{v.z, v.x, v.y} : v;
}

// `inverse` holds the reciprocals of `direction`.
INLINE ShearedRay shear_ray(Vec3 origin, Vec3 direction, Vec3 inverse) {
    const u32 z_axis = longest_axis(direction);
    const Vec3 turned = turn_axes(direction, z_axis);
    const float inverse_z = turn_axes(inverse, z_axis).z;
    return {turn_axes(origin, z_axis),
            {-turned.x * inverse_z, -turned.y * inverse_z, inverse_z},
            z_axis,
            largest(absolute(origin)) * 0x1p-3f};
}

struct alignas(16) TriangleRow {
    Vec3 corners;
    u32 word;
};

struct Crossing {
    float t;
    float u;
    float v;
    u32 primitive;
    u32 material;
    bool is_from_behind;
    // Rounding can set the `t` of two faces in one plane this far apart.
    float tolerance;
    // The primitive that stands for it in `Ray::skip_primitive`.
    u32 identity;
};

// Whether the ray's line goes through the triangle, edges included. If the triangle is edge-on, `t` is not a number.
// The rows are in the order of the ray's axes.
INLINE bool cross_rows(const ShearedRay& ray, const TriangleRow& row_x, const TriangleRow& row_y,
                       const TriangleRow& row_z, Crossing& crossing) {
    const Vec3 z = row_z.corners - splat(ray.origin.z);
    const Vec3 x = mad(z, ray.shear.x, row_x.corners - splat(ray.origin.x));
    const Vec3 y = mad(z, ray.shear.y, row_y.corners - splat(ray.origin.y));
    // Unfused, so that two triangles get exactly opposite numbers for the edge between them.
    const Vec3 edges = {x.z * y.y - y.z * x.y, x.x * y.z - y.x * x.z, x.y * y.x - y.y * x.x};
    const bool any_negative = (edges.x < 0.0f) | (edges.y < 0.0f) | (edges.z < 0.0f);
    const bool any_positive = (edges.x > 0.0f) | (edges.y > 0.0f) | (edges.z > 0.0f);
    if (any_negative & any_positive) return false;

    const Vec3 weights = edges / (edges.x + edges.y + edges.z);
    crossing.t = dot(weights, z) * ray.shear.z;
    crossing.is_from_behind = (edges.x + edges.y + edges.z) * ray.shear.z < 0.0f;
    crossing.tolerance = (ray.slack + largest(absolute(z))) * fabsf(ray.shear.z) * 0x1p-18f;
    crossing.u = weights.y;
    crossing.v = weights.z;
    crossing.primitive = ray.z_axis == 0 ? row_z.word : ray.z_axis == 1 ? row_y.word : row_x.word;
    crossing.material = ray.z_axis == 0 ? row_x.word : ray.z_axis == 1 ? row_z.word : row_y.word;
    crossing.identity = crossing.primitive;
    return true;
}

// As `cross_rows`, for a triangle in a buffer.
INLINE bool cross_triangle(const ShearedRay& ray, const Triangle* triangle, Crossing& crossing) {
    const TriangleRow* rows = reinterpret_cast<const TriangleRow*>(triangle);
    const u32 x_axis = ray.z_axis == 2 ? 0 : ray.z_axis + 1;
    return cross_rows(ray, load(rows + x_axis), load(rows + (3 - x_axis - ray.z_axis)), load(rows + ray.z_axis),
                      crossing);
}

// As `cross_rows`, for a leaf of a tree as it is at this time.
INLINE bool cross_leaf(const Scene& scene, const ShearedRay& ray, u32 set, u32 leaf, u32 time, Crossing& crossing) {
    if (!may_deform(scene, set))
        return cross_triangle(ray, buffer<Triangle>(scene, SLOT_TRIANGLES + set) + leaf, crossing);
    const Triangle now = triangle_at(scene, set, leaf, time);
    const TriangleRow x = {now.x, now.primitive}, y = {now.y, now.material}, z = {now.z, now.light};
    const auto turned = [&](TriangleRow for_x, TriangleRow for_y, TriangleRow for_z) {
        return ray.z_axis == 0 ? for_x : ray.z_axis == 1 ? for_y : for_z;
    };
    return cross_rows(ray, turned(y, z, x), turned(z, x, y), turned(x, y, z), crossing);
}
