// Ambient Occlusion and Bevel, which trace rays of their own.
#pragma once
#include "shader/point.h"
#include "shader/safe_maths.h"
#include "trace/crossings.h"

// As in Cycles, they do so only for a path's own ray, and not for a shadow ray or a light sample.
INLINE bool may_trace(const ShadingPoint& point) {
    return may_use(FEATURE_TRACING_NODES) && point.kind == PointKind::SURFACE &&
           (point.path.ray_kind & ~RAY_SHADOW) != 0 && !(point.path.flags & PATH_EMISSION);
}

INLINE u32 copy_at(const Scene& scene, const ShadingPoint& point) {
    return load(&object_at(scene, point.instance, point.primitive)->copy);
}

// One of `count` points that are spread evenly over the unit square: a Fibonacci lattice, shifted by `u`.
INLINE Vec2 lattice_point(Vec4 u, u32 index, u32 count) {
    return {(index + u.x) * reciprocal(static_cast<float>(count)), fraction(fmaf(index, 0.618034f, u.y))};
}

// The share of the hemisphere about `normal`, by its cosine, that is free for this distance.
OUTLINED float ambient_occlusion(const Scene& scene, const ShadingPoint& point, Vec3 normal, float distance, u32 rays,
                                 bool is_local) {
    if (!(distance > 0.0f) || !(fabsf(dot(normal, normal) - 1.0f) < 0.5f)) return 1.0f;
    const Basis basis = basis_around(normal);
    const Vec4 shift = draw(point.sampler, 0);
    const u32 copy = is_local ? copy_at(scene, point) : NONE;
    u32 free = 0;
    for (u32 index = 0; index < rays; ++index) {
        const Vec2 u = lattice_point(shift, index, rays);
        const Vec2 disc = unit_circle(u.y) * square_root(u.x);
        const Vec3 direction = to_world(basis, {disc.x, disc.y, safe_sqrt(1.0f - u.x)});
        const float lift = copysignf(point.clearance, dot(direction, point.geometric_normal));
        const Ray ray = {mad(point.geometric_normal, lift, point.position), surface_id(point.instance, point.primitive),
                         direction, lesser(distance, FAR), point.time};
        Hit hit;
        free += find_crossings(scene, ray, copy, &hit, 1) == 0;
    }
    return static_cast<float>(free) / static_cast<float>(rays);
}

// A bevel weighs the surface at a distance r, in radii, by (1 - r)^3. This draws r by that over a disc, by Newton's
// method. It starts where the density is greatest, and so never overshoots.
INLINE float sample_bevel_distance(float u) {
    float r = 0.25f;
    for (u32 step = 0; step < 8; ++step) {
        const float cubed = (1.0f - r) * square(1.0f - r);
        const float within = fmaf(-cubed * (1.0f - r), fmaf(4.0f, r, 1.0f), 1.0f);
        r = clamp(r - (within - u) * reciprocal(20.0f * r * cubed), 1e-3f, 0.99f);
    }
    return r;
}

// The mean normal of the object within `radius`. Rays go through a disc about each of three axes, and are combined by
// the power heuristic. King et al., "BSSRDF Importance Sampling", 2013.
OUTLINED Vec3 bevelled_normal(const Scene& scene, const ShadingPoint& point, float radius, u32 rays) {
    constexpr u32 MOST_CROSSINGS = 8;
    if (!(radius > 0.0f && radius < FAR) || point.path.flags & PATH_BLURRED) return point.normal;
    const Basis frame = basis_around(point.geometric_normal);
    const Vec3 chances = {0.25f, 0.25f, 0.5f};
    const Vec4 shift = draw(point.sampler, 1);
    const u32 copy = copy_at(scene, point);
    Vec3 sum = {};
    for (u32 index = 0; index < rays; ++index) {
        const Vec2 u = lattice_point(shift, index, rays);
        const u32 axis = u.x < 0.25f ? 0 : (u.x < 0.5f ? 1 : 2);
        const float r = sample_bevel_distance(u.y), half_chord = safe_sqrt(1.0f - r * r);
        const Vec2 disc = unit_circle(fraction(u.x * (axis == 2 ? 2.0f : 4.0f))) * r;
        const auto in_world = [&](Vec3 v) { return to_world(frame, turn_axes(v, axis == 2 ? 2 : 1 - axis)); };
        const Ray ray = {mad(in_world({disc.x, disc.y, half_chord}), radius, point.position), NONE,
                         in_world({0.0f, 0.0f, -1.0f}), 2.0f * half_chord * radius, point.time};
        Hit hits[MOST_CROSSINGS];
        const u32 count = find_crossings(scene, ray, copy, hits, MOST_CROSSINGS);
        for (u32 found = 0; found < count; ++found) {
            const Surface surface = surface_at(scene, hits[found], ray);
            const Vec3 densities =
                absolute(transform_transposed({frame.x, frame.y, frame.z, {}}, surface.point.geometric_normal)) *
                chances;
            const float falloff = greater(1.0f - length(surface.position - point.position) / radius, 0.0f) / (1.0f - r);
            const float weight = turn_axes(densities, axis).z / dot(densities, densities) * falloff * square(falloff);
            if (weight > 0.0f) sum = mad(surface.point.normal, weight, sum);
        }
    }
    if (!(dot(sum, sum) > 1e-30f)) return point.normal;
    return normalize(point.is_backfacing ? -sum : sum);
}
