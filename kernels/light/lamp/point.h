// A point or a spot: a sphere of even radiance, or a disc as wide that faces the receiver, whose falloff is softer.
#pragma once
#include "light/lamp/sight.h"
#include "light/punctual.h"
#include "shader/safe_maths.h"

INLINE bool is_inside(const Lamp& lamp, float distance2) {
    return lamp.shape == LAMP_SPHERE && distance2 <= square(lamp.radius);
}

// Of the cone that it fills, from this far from its centre.
INLINE float filled_versine(const Lamp& lamp, float distance2) {
    const float radius2 = square(lamp.radius);
    if (is_inside(lamp, distance2)) return 2.0f;
    return sphere_versine(radius2, lamp.shape == LAMP_SPHERE ? distance2 : distance2 + radius2);
}

// Close to a large spot, fewer directions lie in its beam than meet it, so the beam is what to sample.
INLINE bool is_beam_narrower(const Lamp& lamp, float distance2) {
    return !is_inside(lamp, distance2) && lamp.cone.versine < filled_versine(lamp, distance2);
}

// For a direction that meets it at `distance`.
INLINE LampSight sight_of_ball(const Lamp& lamp, float distance2, Vec3 wi, float distance) {
    const float gain = reciprocal(PI * square(lamp.radius));
    if (is_beam_narrower(lamp, distance2)) return {wi, distance, gain, cone_density(lamp.cone.versine), false};
    const float pdf = lamp.shape == LAMP_SPHERE
                          ? cone_density(filled_versine(lamp, distance2))
                          : gain * square(distance) * (distance * reciprocal(square_root(distance2)));
    return {wi, distance, gain, pdf, false};
}

// The square of half the chord that a line cuts from the sphere, or less than 0 if it misses.
INLINE float half_chord2(const Lamp& lamp, Vec3 offset, Vec3 wi) {
    const Vec3 aside = mad(wi, -dot(offset, wi), offset);
    return square(lamp.radius) - dot(aside, aside);
}

INLINE float distance_to_sphere(const Lamp& lamp, Vec3 offset, Vec3 wi) {
    const float half_chord = safe_sqrt(half_chord2(lamp, offset, wi));
    return dot(offset, wi) + (is_inside(lamp, dot(offset, offset)) ? half_chord : -half_chord);
}

INLINE LampSight point_lamp_along(const Lamp& lamp, Vec3 point, Vec3 wi) {
    const Vec3 offset = lamp.centre - point;
    const float distance2 = dot(offset, offset);
    float distance;
    if (lamp.shape == LAMP_SPHERE) {
        if (!(half_chord2(lamp, offset, wi) > 0.0f)) return {};
        distance = distance_to_sphere(lamp, offset, wi);
    } else {
        distance = distance2 * reciprocal(dot(offset, wi));
        const Vec3 aside = mad(wi, distance, -offset);
        if (!(dot(aside, aside) < square(lamp.radius))) return {};
    }
    return distance > 0.0f ? sight_of_ball(lamp, distance2, wi, distance) : LampSight{};
}

INLINE LampSight sample_point_lamp(const Lamp& lamp, Vec3 point, Vec2 u) {
    const Vec3 offset = lamp.centre - point;
    const float distance2 = dot(offset, offset);
    const float distance = square_root(distance2);
    if (!(distance > 0.0f)) return {};
    const Vec3 axis = offset / distance;
    if (lamp.radius == 0.0f) return {axis, distance, reciprocal(distance2), 1.0f, true};
    if (is_beam_narrower(lamp, distance2))
        return point_lamp_along(lamp, point, sample_cone(-lamp.forward, lamp.cone.versine, u));
    if (lamp.shape == LAMP_SPHERE) {
        const Vec3 wi = sample_cone(axis, filled_versine(lamp, distance2), u);
        return sight_of_ball(lamp, distance2, wi, distance_to_sphere(lamp, offset, wi));
    }
    const Vec2 on_disc = unit_circle(u.y) * (lamp.radius * safe_sqrt(u.x));
    const Vec3 to_disc = to_world(basis_around(axis), {on_disc.x, on_disc.y, distance});
    return sight_of_ball(lamp, distance2, normalize(to_disc), length(to_disc));
}

INLINE Vec3 to_own_space(const Lamp& lamp, Vec3 v) {
    return {dot(lamp.to_own[0], v), dot(lamp.to_own[1], v), dot(lamp.to_own[2], v)};
}

INLINE bool is_spot(const Lamp& lamp) { return lamp.cone.cos_edge >= -1.0f; }

// What a spot's cone leaves of the light that goes against `wi`. Within its sphere it leaves all.
INLINE float cone_falloff(const Lamp& lamp, Vec3 point, Vec3 wi) {
    const Vec3 offset = lamp.centre - point;
    if (!is_spot(lamp) || is_inside(lamp, dot(offset, offset))) return 1.0f;
    return smooth_step(saturate((normalize(to_own_space(lamp, wi)).z - lamp.cone.cos_edge) * lamp.cone.slope));
}
