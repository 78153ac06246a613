// Phase functions. `cosine` is that of the angle through which a ray turns.
// Draine, "Scattering by Interstellar Dust Grains", 2003.
#pragma once
#include "lobes/lobe.h"

INLINE float henyey_greenstein(float cosine, float anisotropy) {
    const float base = greater(fmaf(2.0f * anisotropy, 1.0f - cosine, square(1.0f - anisotropy)), 1e-12f);
    return (1.0f - square(anisotropy)) * reciprocal(4.0f * PI * base * square_root(base));
}

// Rays are drawn by `henyey_greenstein` alone, and this factor is never above 3.
INLINE float draine_factor(const Phase& phase, float cosine) {
    const float mean_square = fmaf(2.0f, square(phase.anisotropy), 1.0f) * (1.0f / 3.0f);
    return fmaf(phase.alpha, square(cosine), 1.0f) * reciprocal(fmaf(phase.alpha, mean_square, 1.0f));
}

INLINE Vec3 turned_by(Vec3 direction, float cosine, float u) {
    const Vec2 level = unit_circle(u) * safe_sqrt(1.0f - square(cosine));
    return to_world(basis_around(direction), {level.x, level.y, cosine});
}

// The inverse of its distribution, in a form that holds down to no anisotropy.
INLINE Vec3 sample_henyey_greenstein(Vec3 direction, float anisotropy, Vec2 u) {
    const float even = fmaf(2.0f, u.x, -1.0f), inverse = reciprocal(fmaf(anisotropy, even, 1.0f));
    const float first = (even + anisotropy) * inverse;
    return turned_by(direction, clamp(fmaf(0.5f * anisotropy, 1.0f - square(first), first), -1.0f, 1.0f), u.y);
}
