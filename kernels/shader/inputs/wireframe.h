// Whether a point is near an edge of its triangle.
#pragma once
#include "shader/inputs/object.h"

// The side of the ray's footprint, as the ray sees it.
INLINE float pixel_width_at(const ShadingPoint& point) {
    const auto across = [&](Vec3 side) { return length(mad(point.wo, -dot(side, point.wo), side)); };
    return 0.5f * (across(point.dp_dx) + across(point.dp_dy));
}

// The neighbouring triangle draws the other half of the wire.
INLINE bool is_on_wire(const ShadingPoint& point, Vec2 shift, float width) {
    const Vec2 uv = shifted_uv(point, shift);
    const float twice_area = length(cross(point.dp_du, point.dp_dv));
    // A corner's weight is the share of its height by which the point is off the opposite edge.
    const auto is_near = [&](float weight, Vec3 edge) {
        return fabsf(weight) * twice_area < 0.5f * fabsf(width) * length(edge);
    };
    return is_near(uv.x, point.dp_dv) || is_near(uv.y, point.dp_du) ||
           is_near(1.0f - uv.x - uv.y, point.dp_dv - point.dp_du);
}
