// Panoramic lenses: from a place in the frame to a direction, and back. A direction is (right, up, forward).
#pragma once
#include "layout/optics.h"
#include "transcendental.h"

INLINE float distance_from_middle(Vec2 point) { return safe_sqrt(fmaf(point.x, point.x, point.y * point.y)); }

// The value, and the slope.
INLINE Vec2 lens_polynomial(const Panorama& panorama, float radius) {
    const float* k = panorama.polynomial;
    return {fmaf(radius, fmaf(radius, fmaf(radius, fmaf(radius, k[4], k[3]), k[2]), k[1]), k[0]),
            fmaf(radius, fmaf(radius, fmaf(radius, 4.0f * k[4], 3.0f * k[3]), 2.0f * k[2]), k[1])};
}

// A unit vector, or zero outside a fisheye's circle. `place` is in pixels from the top left.
INLINE Vec3 panorama_direction(const Panorama& panorama, Vec2 place) {
    const Vec2 point = {fmaf(place.x, panorama.step.x, panorama.corner.x),
                        fmaf(place.y, panorama.step.y, panorama.corner.y)};
    const float radius = distance_from_middle(point);
    if (panorama.mapping == PANORAMA_EQUISOLID) {
        if (radius > panorama.rim) return {};
        const Vec2 across = point * (2.0f * safe_sqrt(fmaf(radius, -radius, 1.0f)));
        return {across.x, across.y, fmaf(radius, -2.0f * radius, 1.0f)};
    }
    if (panorama.mapping == PANORAMA_POLYNOMIAL) {
        const float angle = lens_polynomial(panorama, radius).x;
        if (!(fabsf(angle) <= panorama.rim)) return {};
        const Vec2 tilt = unit_circle(angle);
        const Vec2 outwards = radius > 1e-20f ? point * reciprocal(radius) : Vec2{0.0f, 1.0f};
        return {outwards.x * tilt.y, outwards.y * tilt.y, tilt.x};
    }
    const Vec2 around = unit_circle(point.x);
    if (panorama.mapping == PANORAMA_CYLINDRICAL) return normalize({around.y, point.y, around.x});
    const Vec2 rise = unit_circle(point.y);
    if (panorama.mapping == PANORAMA_CUBE_FACE)
        return normalize({around.y * rise.x, rise.y * around.x, around.x * rise.x});
    return {around.y * rise.x, rise.y, around.x * rise.x};
}

// The distance from the middle at which the polynomial has this angle, by Newton's method.
INLINE float radius_of_angle(const Panorama& panorama, float angle) {
    float radius = 0.0f;
    for (u32 step = 0; step < 12; ++step) {
        const Vec2 here = lens_polynomial(panorama, radius);
        radius = fabsf(here.y) > 1e-12f ? clamp(radius + (angle - here.x) / here.y, -1e4f, 1e4f) : radius + 1.0f;
    }
    return radius;
}

// The inverse of `panorama_direction`, for a vector of any length.
OUTLINED Vec2 panorama_place(const Panorama& panorama, Vec3 direction) {
    const float off_axis = distance_from_middle({direction.x, direction.y});
    const float level = distance_from_middle({direction.x, direction.z});
    Vec2 point = {turns_of(direction.z, direction.x), turns_of(level, direction.y)};
    if (panorama.mapping == PANORAMA_CYLINDRICAL) point.y = direction.y / greater(level, 1e-20f);
    if (panorama.mapping == PANORAMA_CUBE_FACE) point.y = turns_of(direction.z, direction.y);
    if (panorama.mapping >= PANORAMA_EQUISOLID) {
        const float angle = turns_of(direction.z, off_axis);
        const float radius =
            panorama.mapping == PANORAMA_EQUISOLID ? unit_circle(0.5f * angle).y : radius_of_angle(panorama, angle);
        point = Vec2{direction.x, direction.y} * (radius / greater(off_axis, 1e-20f));
    }
    return {(point.x - panorama.corner.x) / panorama.step.x, (point.y - panorama.corner.y) / panorama.step.y};
}

// In pixels with y up, the short way round where the frame's sides meet.
INLINE Vec2 panorama_displacement(const Panorama& panorama, Vec3 from, Vec3 to) {
    const Vec2 start = panorama_place(panorama, from);
    const Vec2 moved = panorama_place(panorama, to) - start;
    const float laps = panorama.mapping <= PANORAMA_CYLINDRICAL ? floorf(fmaf(moved.x, panorama.step.x, 0.5f)) : 0.0f;
    return {moved.x - laps / panorama.step.x, -moved.y};
}
