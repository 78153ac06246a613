// Sums of octaves of noise: Musgrave, in Ebert et al., "Texturing and Modeling", 1994, as Blender has them.
#pragma once
#include "layout/shader/patterns.h"
#include "shader/patterns/perlin.h"

constexpr float MAX_DETAIL = 15.0f;

struct Fractal {
    u32 dimensions;
    u32 kind;
    // Above -1, and at most MAX_DETAIL. Its whole part is the number of the last octave, and its fraction the share of
    // one more.
    float detail;
    float roughness;
    float lacunarity;
    float offset;
    float gain;
};

OUTLINED float fractal_noise(Fractal f, Vec4 p) {
    const u32 whole_octaves = static_cast<u32>(to_integer(f.detail)) + 1;
    const float last_share = f.kind == FRACTAL_RIDGED ? 0.0f : fraction(f.detail);
    float sum = f.kind == FRACTAL_MULTIFRACTAL ? 1.0f : 0.0f, amplitude = 1.0f, amplitudes = 0.0f, frequency = 1.0f;
    // What the coarser octaves allow the next.
    float weight = 1.0f;
    float value = 0.0f;
#pragma unroll 1
    for (u32 octave = 0; octave < whole_octaves + (last_share != 0.0f) && weight > 0.0f; ++octave) {
        const float noise = signed_noise(f.dimensions, scaled(p, frequency));
        if (f.kind == FRACTAL_MULTIFRACTAL) {
            sum *= fmaf(amplitude, noise, 1.0f);
        } else if (f.kind == FRACTAL_HETERO_TERRAIN) {
            sum = fmaf((noise + f.offset) * amplitude, octave == 0 ? 1.0f : sum, sum);
        } else if (f.kind == FRACTAL_HYBRID) {
            const float signal = (noise + f.offset) * amplitude * weight;
            sum += signal;
            weight = signal * f.gain > 0.001f ? lesser(signal * f.gain, 1.0f) : 0.0f;
        } else if (f.kind == FRACTAL_RIDGED) {
            const float signal = square(f.offset - fabsf(noise)) * weight;
            sum = fmaf(signal, amplitude, sum);
            weight = saturate(signal * f.gain);
        } else {
            sum = fmaf(noise, amplitude, sum);
        }
        amplitudes += amplitude;
        const float so_far = f.kind == FRACTAL_NORMALIZED_FBM ? fmaf(0.5f, sum / amplitudes, 0.5f) : sum;
        value = octave < whole_octaves ? so_far : mix(value, so_far, last_share);
        amplitude *= f.roughness;
        frequency *= f.lacunarity;
    }
    return value;
}

// Far enough from `p` for the noise there to be unrelated. Each seed has a branch, in which its hashes are constants.
template <u32 SEED = 0>
INLINE Vec4 displaced_from_seed_on(u32 dimensions, Vec4 p, u32 seed) {
    // Four axes to distort, and two more channels.
    constexpr u32 SEEDS = 6;
    if constexpr (SEED + 1 < SEEDS) {
        if (seed != SEED) return displaced_from_seed_on<SEED + 1>(dimensions, p, seed);
    }
    const float key = static_cast<float>(SEED);
    return padded(coordinates_from<4>([&](u32 axis) {
        const float random = dimensions == 1 && axis == 0 ? random_of(key) : random_of(key, static_cast<float>(axis));
        return coordinate(p, axis) + fmaf(random, 100.0f, 100.0f);
    }));
}

OUTLINED Vec4 displaced_by_seed(u32 dimensions, Vec4 p, u32 seed) {
    return displaced_from_seed_on(dimensions, p, seed);
}

// Each axis takes the seed of its own number.
INLINE Vec4 distorted(u32 dimensions, Vec4 p, float distortion) {
    return padded(coordinates_from<4>([&](u32 axis) {
        if (axis >= dimensions) return 0.0f;
        return fmaf(signed_noise(dimensions, displaced_by_seed(dimensions, p, axis)), distortion, coordinate(p, axis));
    }));
}
