// From a point or a direction to a place in an image, with Z up.
#pragma once
#include "layout/shader/images.h"
#include "shader/safe_maths.h"

// The share of the way from straight down to straight up.
INLINE float latitude_of(Vec3 d) { return fmaf(angle_of(length({d.x, d.y, 0.0f}), d.z), -INV_PI, 1.0f); }

INLINE Vec2 project_to_image(u32 projection, Vec3 v) {
    if (projection == PROJECTION_FLAT) return {v.x, v.y};
    if (projection == PROJECTION_MIRROR_BALL) {
        const Vec3 d = safe_normalize(v);
        const float half_chord = safe_sqrt(2.0f - 2.0f * d.y), scale = half_chord > 0.0f ? 0.5f / half_chord : 0.5f;
        return {fmaf(d.x, scale, 0.5f), fmaf(d.z, scale, 0.5f)};
    }
    const bool is_panorama = projection == PROJECTION_EQUIRECTANGULAR;
    const Vec3 d = is_panorama ? v : Vec3{v.y - 0.5f, v.x - 0.5f, v.z - 0.5f};
    const bool is_on_axis = d.x == 0.0f && d.y == 0.0f;
    if (is_on_axis && (d.z == 0.0f || projection == PROJECTION_TUBE)) return {};
    const float longitude = is_on_axis && !is_panorama ? 0.0f : fmaf(angle_of(d.y, d.x), -0.5f * INV_PI, 0.5f);
    return {longitude, projection == PROJECTION_TUBE ? v.z : latitude_of(d)};
}

// The share of each axis's face of a box. A normal sees one face, two near an edge, or all three near a corner.
INLINE Vec3 box_weights(Vec3 normal, float blend) {
    const Vec3 n = absolute(normal) / (fabsf(normal.x) + fabsf(normal.y) + fabsf(normal.z));
    const float limit = fmaf(0.5f, blend, 0.5f);
    const auto leads = [&](float a, float b, float c) { return a > limit * (a + greater(b, c)); };
    if (leads(n.x, n.y, n.z)) return {1.0f, 0.0f, 0.0f};
    if (leads(n.y, n.x, n.z)) return {0.0f, 1.0f, 0.0f};
    if (leads(n.z, n.x, n.y)) return {0.0f, 0.0f, 1.0f};
    if (!(blend > 0.0f)) return {1.0f, 0.0f, 0.0f};
    const auto trails = [&](float a) { return a < (1.0f - limit) * (1.0f - a); };
    const auto share = [&](float a, float b) { return saturate((a / (a + b) - 0.5f) / blend + 0.5f); };
    if (trails(n.z)) return {share(n.x, n.y), share(n.y, n.x), 0.0f};
    if (trails(n.x)) return {0.0f, share(n.y, n.z), share(n.z, n.y)};
    if (trails(n.y)) return {share(n.x, n.z), 0.0f, share(n.z, n.x)};
    return mad(n, 2.0f - limit, splat(limit - 1.0f)) / blend;
}

// Each face is the right way round from outside.
INLINE Vec2 place_on_box(u32 axis, Vec3 p, Vec3 normal) {
    if (axis == 0) return {normal.x < 0.0f ? 1.0f - p.y : p.y, p.z};
    if (axis == 1) return {normal.y > 0.0f ? 1.0f - p.x : p.x, p.z};
    return {normal.z > 0.0f ? 1.0f - p.y : p.y, p.x};
}
