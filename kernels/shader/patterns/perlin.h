// Perlin, "Improving Noise", 2002, with Blender's gradients and hash.
#pragma once
#include "shader/hashes.h"
#include "shader/patterns/coordinates.h"

INLINE float negated_by(float value, u32 hash, u32 bit) { return float_of(bits_of(value) ^ (hash >> bit) << 31); }

// The value at `d` from a corner of the lattice, along that corner's gradient. `byte` picks MaterialX's channel.
template <u32 D>
INLINE float corner_slope(const u32 (&corner)[D], const float (&d)[D], u32 byte) {
    if constexpr (D == 1) {
        const u32 hash = lookup3(corner[0]);
        return negated_by(static_cast<float>(1 + (hash & 7)) * d[0], hash, 3);
    } else if constexpr (D == 2) {
        const u32 hash = lookup3(corner[0], corner[1]) >> 8 * byte;
        return negated_by(hash & 4 ? d[1] : d[0], hash, 0) + negated_by(2.0f * (hash & 4 ? d[0] : d[1]), hash, 1);
    } else if constexpr (D == 3) {
        const u32 hash = lookup3(corner[0], corner[1], corner[2]) >> 8 * byte & 15;
        const float second = hash < 4 ? d[1] : ((hash & 13) == 12 ? d[0] : d[2]);
        return negated_by(hash < 8 ? d[0] : d[1], hash, 0) + negated_by(second, hash, 1);
    } else {
        const u32 hash = lookup3(corner[0], corner[1], corner[2], corner[3]) & 31;
        return negated_by(hash < 24 ? d[0] : d[1], hash, 0) + negated_by(hash < 16 ? d[1] : d[2], hash, 1) +
               negated_by(hash < 8 ? d[2] : d[3], hash, 2);
    }
}

// The noise repeats where floats grow coarse, and is moved off the lattice, where it is 0, once they are all whole.
OUTLINED float wrapped_far_coordinate(float x) { return safe_modulo(x, 1e5f) + (fabsf(x) >= 1e6f ? 0.5f : 0.0f); }

template <u32 D>
FLATTENED float perlin(Vec4 p, u32 byte = 0) {
    u32 cell[D];
    float within[D], fade[D];
    each_axis<D>([&](u32 axis) {
        const float given = coordinate(p, axis);
        const float x = fabsf(given) < 1e5f ? given : wrapped_far_coordinate(given);
        const float t = fraction(x);
        cell[axis] = static_cast<u32>(to_integer(floorf(x)));
        within[axis] = t;
        fade[axis] = t * t * t * fmaf(t, fmaf(t, 6.0f, -15.0f), 10.0f);
    });
    // The corners are independent, so the CPU hashes them side by side.
    float values[1 << D];
#pragma unroll
    for (u32 index = 0; index < 1 << D; ++index) {
        u32 corner[D];
        float offset[D];
        each_axis<D>([&](u32 axis) {
            corner[axis] = cell[axis] + (index >> axis & 1);
            offset[axis] = within[axis] - static_cast<float>(static_cast<i32>(index >> axis & 1));
        });
        values[index] = corner_slope<D>(corner, offset, byte);
    }
    each_axis<D>([&](u32 axis) {
#pragma unroll
        for (u32 index = 0; index < (1u << D) >> (axis + 1); ++index) {
            values[index] = mix(values[2 * index], values[2 * index + 1], fade[axis]);
        }
    });
    return values[0];
}

// From about -1 to 1.
OUTLINED float signed_noise(u32 dimensions, Vec4 p, u32 byte = 0) {
    if (dimensions == 3) return 0.9820f * perlin<3>(p, byte);
    if (dimensions == 2) return 0.6616f * perlin<2>(p, byte);
    return dimensions == 1 ? 0.25f * perlin<1>(p) : 0.8344f * perlin<4>(p);
}
