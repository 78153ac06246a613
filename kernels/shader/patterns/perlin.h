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

INLINE float wrapped(float x) { return fabsf(x) < 1e5f ? x : wrapped_far_coordinate(x); }
INLINE float faded(float t) { return t * t * t * fmaf(t, fmaf(t, 6.0f, -15.0f), 10.0f); }

template <u32 D>
FLATTENED float perlin(Vec4 p, u32 byte = 0) {
    u32 cell[D];
    float within[D], fade[D];
    each_axis<D>([&](u32 axis) {
        const float x = wrapped(coordinate(p, axis));
        const float t = fraction(x);
        cell[axis] = static_cast<u32>(to_integer(floorf(x)));
        within[axis] = t;
        fade[axis] = faded(t);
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

// For each of the sixteen gradients, two bits that are the top of the float 2, 0 or -2: twice its part along an axis.
constexpr u32 gradient_table(u32 axis) {
    u32 table = 0;
    for (u32 hash = 0; hash < 16; ++hash) {
        const u32 first = hash < 8 ? 0 : 1, second = hash < 4 ? 1 : ((hash & 13) == 12 ? 0 : 2);
        const u32 bits = axis == first ? 1 + 2 * (hash & 1) : (axis == second ? 1 + (hash & 2) : 0);
        table |= bits << (30 - 2 * hash);
    }
    return table;
}

constexpr u32 X_GRADIENTS = gradient_table(0), Y_GRADIENTS = gradient_table(1), Z_GRADIENTS = gradient_table(2);

// `signed_noise` in three dimensions. Most of a procedural scene's time is spent here, and the integer
// units bound it, so a gradient is shifted out of a table and not chosen.
INLINE float solid_noise(Vec3 p) {
    if (!(fabsf(p.x) + fabsf(p.y) + fabsf(p.z) < 1e5f)) p = {wrapped(p.x), wrapped(p.y), wrapped(p.z)};
    const Vec3 least = {floorf(p.x), floorf(p.y), floorf(p.z)}, within = p - least;
    const auto whole = [](float x) { return bits_of(x + 0x1.8p23f) - bits_of(0x1.8p23f); };
    const auto slope = [&](u32 x, u32 y, u32 z) {
        const u32 shift = 2 * lookup3(whole(least.x) + x, whole(least.y) + y, whole(least.z) + z);
        const auto part = [&](u32 table) { return float_of(shift_left_wrapping(table, shift) & 0xc0000000); };
        const Vec3 offset = {x ? within.x - 1.0f : within.x, y ? within.y - 1.0f : within.y,
                             z ? within.z - 1.0f : within.z};
        return dot({part(X_GRADIENTS), part(Y_GRADIENTS), part(Z_GRADIENTS)}, offset);
    };
    const Vec3 fade = {faded(within.x), faded(within.y), faded(within.z)};
    const auto edge = [&](u32 y, u32 z) { return mix(slope(0, y, z), slope(1, y, z), fade.x); };
    return 0.5f * 0.9820f * mix(mix(edge(0, 0), edge(1, 0), fade.y), mix(edge(0, 1), edge(1, 1), fade.y), fade.z);
}

// From about -1 to 1.
OUTLINED float signed_noise(u32 dimensions, Vec4 p, u32 byte = 0) {
    if (dimensions == 3) return 0.9820f * perlin<3>(p, byte);
    if (dimensions == 2) return 0.6616f * perlin<2>(p, byte);
    return dimensions == 1 ? 0.25f * perlin<1>(p) : 0.8344f * perlin<4>(p);
}
