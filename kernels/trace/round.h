// A ray against a round primitive. It is worked out as seen along the ray, where a hair that is far thinner than it is
// long, or than it is far away, loses no precision. Only the side that faces the ray can be hit.
#pragma once
#include "geometry/round.h"
#include "trace/triangle.h"

// A piece's axis from the ray: its offset at a right angle, and its depth, each at the start and as a step to the end.
struct SeenAxis {
    Vec3 aside;
    Vec3 aside_step;
    float depth;
    float depth_step;
};

// How deep the ray enters the sphere at `u` along the piece, or FAR if it misses that.
INLINE float depth_into_sphere(const Round& round, const SeenAxis& axis, float u) {
    const Vec3 aside = mad(axis.aside_step, u, axis.aside);
    const float half_chord2 = square(radius_at(round, u)) - dot(aside, aside);
    return half_chord2 > 0.0f ? fmaf(axis.depth_step, u, axis.depth) - square_root(half_chord2) : FAR;
}

// A tube is all the spheres between its ends. This is where the depth into them has no slope, from any `near` to it.
INLINE float foremost_sphere(const Round& round, const SeenAxis& axis, float near) {
    const Vec3 aside = mad(axis.aside_step, near, axis.aside);
    const float radius = radius_at(round, near), taper = round.radii.y - round.radii.x;
    // The square of half the chord is a x^2 + 2 b x + c, at x from `near`.
    const float a = square(taper) - dot(axis.aside_step, axis.aside_step);
    const float b = radius * taper - dot(aside, axis.aside_step);
    const float c = square(radius) - dot(aside, aside);
    const float turn = -b * reciprocal(a), rise = square(axis.depth_step);
    const float beyond = safe_sqrt(fmaf(b, turn, c) * reciprocal(a) * (rise * reciprocal(a - rise)));
    return clamp(near + turn + copysignf(beyond, a * axis.depth_step), 0.0f, 1.0f);
}

// `direction` may have any length.
INLINE bool cross_round(Vec3 origin, Vec3 direction, const Triangle& leaf, Crossing& crossing) {
    const Round round = round_of(leaf);
    const float inverse_length = reciprocal(length(direction));
    const Vec3 way = direction * inverse_length, start = round.from - origin, step = round.to - round.from;
    const float start_depth = dot(start, way), depth_step = dot(step, way);
    const SeenAxis axis = {mad(way, -start_depth, start), mad(way, -depth_step, step), start_depth, depth_step};
    const float nearest =
        -dot(axis.aside, axis.aside_step) * reciprocal(greater(dot(axis.aside_step, axis.aside_step), 1e-30f));
    float u = clamp(nearest, 0.0f, 1.0f), depth = FAR;
    const Vec3 aside = mad(axis.aside_step, u, axis.aside);
    const float miss2 = dot(aside, aside);
    if (!(miss2 < square(greater(round.radii.x, round.radii.y)))) return false;

    if (form_of(round) == ROUND_RIBBON) {
        const float radius = radius_at(round, u);
        depth = fmaf(depth_step, u, start_depth);
        // Its ends are square. As in Cycles, a ray does not hit the ribbons that it starts among.
        if (round.bits & (nearest < 0.0f ? ROUND_ROOT : (nearest > 1.0f ? ROUND_TIP : 0))) return false;
        if (!(miss2 < square(radius) && depth > 2.0f * radius)) return false;
    } else {
        const auto consider = [&](float place) {
            const float found = depth_into_sphere(round, axis, place);
            if (found < depth) depth = found, u = place;
        };
        if (form_of(round) == ROUND_TUBE) {
            consider(foremost_sphere(round, axis, u));
            consider(1.0f);
        }
        consider(0.0f);
        if (!(depth < FAR)) return false;
        const float along = fmaf(depth - start_depth, depth_step, -dot(axis.aside, step));
        if (round.bits & (along < 0.0f ? ROUND_ROOT : (along > dot(step, step) ? ROUND_TIP : 0))) return false;
    }
    crossing = {depth * inverse_length, u, 0.0f, leaf.primitive, leaf.material, false, 0.0f, round.strand};
    return true;
}
