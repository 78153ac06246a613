// The plane cut into the segments of a polygon with rounded corners, each with coordinates of its own. With a
// fractional number of sides the last segment is narrower than the rest.
#pragma once
#include "shader/safe_maths.h"

struct RadialTile {
    // Along the side from its middle, and outward.
    Vec2 place;
    float number;
    float width;
    float rotation;
};

// From the middle of a side to one of its corners. Its angles are at the polygon's centre.
struct HalfSide {
    // The straight part's angle, and its tangent.
    float straight;
    float slope;
    // The rounded part's angle, and how much of that it takes to go over from measuring lengths to measuring angles.
    float bevel;
    float transition;
};

INLINE HalfSide half_side(float angle, float straight) {
    const float slope = tangent_of(straight);
    return {straight, slope, angle - straight, safe_divide(slope, tangent_of(angle)) * (angle - straight)};
}

INLINE HalfSide rounded_half_side(float angle, float roundness) {
    return half_side(angle, roundness == 0.0f ? angle : angle_of((1.0f - roundness) * tangent_of(angle), 1.0f));
}

// Its length, where the side is `depth` from the centre.
INLINE float extent_of(const HalfSide& side, float depth) {
    return fmaf(depth, side.slope, fmaf(0.5f * side.transition, depth - 1.0f, side.bevel));
}

// The circle that rounds a corner on the x axis. The side below it is a unit from the origin.
struct Fillet {
    Vec2 centre;
    float radius;
};

// `below` and `above` are half the angles of the two segments that meet there.
INLINE Fillet fillet_between(float below, float above, float roundness) {
    if (below == above) return {{safe_divide(1.0f - roundness, cosine_of(below)), 0.0f}, roundness};
    const Vec2 outward = cosine_and_sine(-below);
    const float reach = tangent_of(below), radius = roundness * reach / tangent_of(0.5f * (below + above));
    return {mad(outward, 1.0f - radius, Vec2{-outward.y, outward.x} * ((1.0f - roundness) * reach)), radius};
}

INLINE float distance_to_fillet(const Fillet& fillet, float angle) {
    const Vec2 ray = cosine_and_sine(angle), c = fillet.centre;
    return fmaf(ray.x, c.x, ray.y * c.y) + safe_sqrt(square(fillet.radius) - square(fmaf(ray.x, c.y, -ray.y * c.x)));
}

// There are two sides or more, and roundness is from 0 to 1.
OUTLINED RadialTile radial_tile(Vec2 p, float sides, float roundness, bool normalizes) {
    const float radius = sqrtf(fmaf(p.x, p.x, p.y * p.y)), angle = angle_of(p.y, p.x) + (p.y < 0.0f ? TURN : 0.0f);
    const float usual = PI / sides, whole = floorf(sides), narrow = usual * (sides - whole);
    const float number = floorf(angle / (2.0f * usual));
    const bool is_narrow = narrow > 0.0f && number >= whole;
    const float half = is_narrow ? narrow : usual, rotation = fmaf(2.0f * usual, number, half);
    const float turn = angle - rotation;
    const bool borders_narrow = narrow > 0.0f && !is_narrow && number == (turn < 0.0f ? 0.0f : whole - 1.0f);

    // The narrow side is further out than the others, by the inverse of `shrink`.
    const float lower = is_narrow || borders_narrow ? narrow : usual;
    const float shrink = lower == usual ? 1.0f : cosine_of(usual) / cosine_of(narrow);
    const float own_shrink = is_narrow ? shrink : 1.0f;
    const Fillet fillet = fillet_between(lower, usual, roundness);
    HalfSide side = rounded_half_side(half, roundness);
    const float width = side.slope + fmaf(own_shrink, side.bevel, 0.5f * side.transition * (1.0f - own_shrink));
    if (borders_narrow && roundness > 0.0f) {
        const Vec2 end = mad(cosine_and_sine(usual), fillet.radius, fillet.centre);
        side = half_side(usual, usual - angle_of(end.y, end.x));
    }

    const float past = roundness > 0.0f ? greater(fabsf(turn) - side.straight, 0.0f) : 0.0f;
    const Vec2 on_side = cosine_and_sine(fabsf(turn) - past) * radius;
    float depth = on_side.x, along = on_side.y, extent = extent_of(side, depth);
    if (past > 0.0f) {
        const float to_corner = half - fabsf(turn), eased = lesser(past, side.transition);
        depth = radius / distance_to_fillet(fillet, is_narrow ? -to_corner : to_corner) * (shrink / own_shrink);
        along += past + (on_side.x - 1.0f) * eased * (1.0f - 0.5f * safe_divide(eased, side.transition));
        extent = extent_of(side, mix(depth, on_side.x, past / side.bevel));
    }
    along = radius == 0.0f ? 0.0f : (turn < 0.0f ? -along : along);
    // Two straight sides never meet.
    const bool is_endless = sides == 2.0f && roundness == 0.0f;
    const Vec2 place = normalizes
                           ? Vec2{fmaf(0.5f, is_endless ? along : safe_divide(along, extent), 0.5f), depth * own_shrink}
                           : Vec2{along * own_shrink, fmaf(depth, own_shrink, -1.0f)};
    return {place, number, is_endless ? 0.0f : width, rotation};
}
