// True displacement, which moves a mesh's vertices before it is packed. Only the CPU runs this.
#pragma once
#include "layout/shader/displacement.h"
#include "shader/interpreter.h"

// In the world. As in Cycles it has no footprint, and is seen from its front.
INLINE Vec3 displacement_at(const Scene& scene, const DisplacedVertex& vertex) {
    ShadingPoint point = {};
    point.kind = PointKind::SURFACE;
    point.position = vertex.position;
    point.wo = point.normal = point.geometric_normal = vertex.normal;
    point.instance = vertex.instance;
    point.primitive = vertex.triangle;
    point.uv = {vertex.corner == 1 ? 1.0f : 0.0f, vertex.corner == 2 ? 1.0f : 0.0f};
    point.dp_du = basis_around(vertex.normal).x;
    point.dp_dv = basis_around(vertex.normal).y;
    Closures closures;
    run_shader(scene, vertex.shader, PROGRAM_DISPLACEMENT, point, closures);
    return closures.emission;
}
