// Asking a node graph how bright a light is.
#pragma once
#include "shader/interpreter.h"
#include "trace/ray.h"

// A point on a light, with no footprint. As in Cycles, the ray that asks is of no kind, whatever it will light.
INLINE ShadingPoint point_on_light(PointKind kind, Vec3 position, Vec3 wo, float distance, u32 time,
                                   const PathView& path) {
    ShadingPoint point = {};
    point.kind = kind;
    point.position = position;
    point.wo = point.normal = point.geometric_normal = wo;
    point.time = time;
    point.path.ray_length = distance;
    point.path.depth = path.depth;
    point.path.bounces = path.bounces;
    point.path.flags = PATH_EMISSION;
    return point;
}

// Sums have no sign, so a graph that gives less than nothing gives nothing.
OUTLINED Vec3 emitted_at(const Scene& scene, u32 shader, const ShadingPoint& point) {
    Closures closures;
    run_shader(scene, shader, PROGRAM_EMISSION, point, closures);
    return each(closures.emission, [](float part) { return is_finite(part) ? greater(part, 0.0f) : 0.0f; });
}
