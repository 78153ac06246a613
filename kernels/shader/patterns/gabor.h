// Lagae et al., "Procedural Noise using Sparse Gabor Convolution", 2009, with the window of Tavernier et al., 2019, and
// the phase of Tricard et al., "Procedural Phasor Noise", 2019.
#pragma once
#include "shader/hashes.h"
#include "shader/patterns/coordinates.h"

constexpr float GABOR_IMPULSES = 8.0f;

struct Gabor {
    float frequency;
    // From 0 to 1: how far each impulse may turn from the orientation.
    float isotropy;
    // In radians. In two dimensions there is only the azimuth.
    float azimuth;
    float inclination;
};

// An impulse has three seeds: for its direction, its place and its sign.
template <u32 D>
INLINE Coordinates<D> impulse_direction(const Gabor& gabor, Vec4 c, float seed) {
    if constexpr (D == 2) {
        const Vec2 turn = cosine_and_sine(fmaf(random_of(c.x, c.y, seed) - 0.5f, PI * gabor.isotropy, gabor.azimuth));
        return {{turn.x, turn.y}};
    } else {
        const Vec2 tilt = cosine_and_sine(fmaf(random_of(c.x, c.y, c.z, seed), PI * gabor.isotropy, gabor.inclination));
        const Vec2 turn = cosine_and_sine(fmaf(random_of(c.z, c.x, seed, c.y), PI * gabor.isotropy, gabor.azimuth));
        return {{tilt.y * turn.x, tilt.y * turn.y, tilt.x}};
    }
}

template <u32 D>
INLINE Coordinates<D> impulse_place(Vec4 c, float seed) {
    if constexpr (D == 2) {
        return {{random_of(c.x, c.y, seed), random_of(seed, c.x, c.y)}};
    } else {
        const Vec3 place = random_colour(4, {c.x, c.y, c.z, seed});
        return {{place.x, place.y, place.z}};
    }
}

// A complex number, in units of six standard deviations.
template <u32 D>
OUTLINED Vec2 gabor_phasor(Gabor gabor, Vec4 point) {
    const Coordinates<D> home = coordinates_from<D>([&](u32 axis) { return floorf(coordinate(point, axis)); });
    const Coordinates<D> p = first_coordinates<D>(point) - home;
    Vec2 sum = {};
    each_neighbour<D, 1>([&](Coordinates<D> offset) {
        const Vec4 c = padded(home + offset);
        const auto gap = coordinates_from<D>(
            [&](u32 axis) { return greater(fabsf(p.at[axis] - offset.at[axis] - 0.5f) - 0.5f, 0.0f); });
        if (dot(gap, gap) >= 1.0f) return;
#pragma unroll 1
        for (float seed = 0.0f; seed < 3.0f * GABOR_IMPULSES; seed += 3.0f) {
            const Coordinates<D> span = p - offset - impulse_place<D>(c, seed + 1.0f);
            const float squared = dot(span, span);
            if (!(squared < 1.0f)) continue;
            const float envelope = exponential(-PI * squared) * fmaf(0.5f, cosine_of(PI * squared), 0.5f);
            const float coin = D == 2 ? random_of(c.x, c.y, seed + 2.0f) : random_of(c.x, c.y, c.z, seed + 2.0f);
            const float phase = TURN * gabor.frequency * dot(span, impulse_direction<D>(gabor, c, seed));
            sum = mad(cosine_and_sine(phase), coin < 0.5f ? -envelope : envelope, sum);
        }
    });
    // The deviation is 1 in two dimensions, and 2^(-1/4) in three.
    return sum * (D == 2 ? 1.0f / 6.0f : 1.18920712f / 6.0f);
}
