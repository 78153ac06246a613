// Round primitives: the straight pieces that strands are made of, and spheres.
#pragma once
#include "layout/geometry.h"
#include "maths.h"

struct Round {
    Vec3 from;
    Vec3 to;
    Vec2 radii;
    // The primitive that stands for its whole strand, which no ray hits twice in a row.
    u32 strand;
    // ROUND_ bits.
    u32 bits;
};

INLINE Round round_of(const Triangle& leaf) {
    return {{leaf.x.x, leaf.y.x, leaf.z.x},
            {leaf.x.y, leaf.y.y, leaf.z.y},
            {leaf.x.z, leaf.y.z},
            bits_of(leaf.z.z),
            leaf.light - LEAF_ROUND};
}

INLINE u32 form_of(const Round& round) { return round.bits & ROUND_FORMS; }
INLINE float radius_at(const Round& round, float u) { return mix(round.radii.x, round.radii.y, u); }

// The normal at the point `offset` from its axis, where a ray came from `wo`. A ribbon's is that of the tube behind it.
INLINE Vec3 normal_of_round(const Round& round, float u, Vec3 offset, Vec3 tangent, Vec3 wo) {
    if (form_of(round) != ROUND_RIBBON) return dot(offset, offset) > 1e-30f ? normalize(offset) : wo;
    const Vec3 side = cross(tangent, wo);
    if (!(dot(side, side) > 1e-12f)) return wo;
    const Vec3 across = normalize(side);
    const float sine = clamp(dot(offset, across) * reciprocal(greater(radius_at(round, u), 1e-20f)), -0.999f, 0.999f);
    return mad(across, sine, cross(across, tangent) * safe_sqrt(1.0f - square(sine)));
}
