// From a hit to what a shader may ask of it.
#pragma once
#include "geometry/surface.h"
#include "shader/point.h"

// A footprint is a square in the triangle's plane, whichever way the ray came. Bump mapping takes differences along its
// sides, so they are turned as Cycles turns them: the first is at a right angle to (1, 1, 1).
INLINE void set_footprint(ShadingPoint& point, float width) {
    const Vec3 normal = point.geometric_normal;
    const bool is_diagonal = normal.x == normal.y && normal.x == normal.z;
    const Vec3 across = normalize(cross({is_diagonal ? -1.0f : 1.0f, 1.0f, 1.0f}, normal));
    point.dp_dx = across * width;
    point.dp_dy = cross(normal, across) * width;

    // Seen from behind, Cycles runs the weights backwards, so that a mapped bump is a dent on the other side.
    const float twice_area = dot(cross(point.dp_du, point.dp_dv), normal);
    const float scale = reciprocal(point.is_backfacing ? -twice_area : twice_area);
    const Vec3 for_u = cross(point.dp_dv, normal) * scale, for_v = cross(normal, point.dp_du) * scale;
    point.duv_dx = {dot(for_u, point.dp_dx), dot(for_v, point.dp_dx)};
    point.duv_dy = {dot(for_u, point.dp_dy), dot(for_v, point.dp_dy)};
}

// `direction` is the ray's, of unit length.
INLINE ShadingPoint shading_point_at(const Hit& hit, const Surface& surface, Vec3 direction, const PathView& path,
                                     Sampler sampler) {
    ShadingPoint point;
    point.kind = PointKind::SURFACE;
    point.position = surface.position;
    point.wo = -direction;
    point.is_backfacing = dot(surface.point.geometric_normal, direction) > 0.0f;
    point.normal = point.is_backfacing ? -surface.point.normal : surface.point.normal;
    point.geometric_normal = point.is_backfacing ? -surface.point.geometric_normal : surface.point.geometric_normal;
    point.shape = surface.shape;
    point.instance = hit.instance;
    point.set = surface.set;
    point.primitive = surface.primitive;
    point.uv = {hit.u, hit.v};
    point.dp_du = surface.edges[0];
    point.dp_dv = surface.edges[1];
    set_footprint(point, path.footprint);
    point.time = surface.time;
    point.path = path;
    point.sampler = sampler;
    point.clearance = surface.clearance;
    return point;
}
