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

OUTLINED float any_fractal_noise(Fractal f, Vec4 p) {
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

// The same for fBm in three dimensions, which nearly every file uses.
FLATTENED_APART float solid_fbm(Vec3 p, float detail, float roughness, float lacunarity, bool is_normalized) {
    const u32 whole_octaves = static_cast<u32>(to_integer(detail)) + 1;
    const float last_share = fraction(detail);
    float sum = 0.0f, amplitudes = 0.0f, sum_before = 0.0f, amplitudes_before = 0.0f, amplitude = 1.0f,
          frequency = 1.0f;
#pragma unroll 1
    for (u32 left = whole_octaves + (last_share != 0.0f); left > 0; --left) {
        const float noise = solid_noise(p * frequency);
        sum_before = sum, amplitudes_before = amplitudes;
        sum = fmaf(noise, amplitude, sum);
        amplitudes += amplitude;
        amplitude *= roughness;
        frequency *= lacunarity;
    }
    const auto value = [&](float total, float weight) {
        return is_normalized ? fmaf(0.5f, total / weight, 0.5f) : total;
    };
    const float all = value(sum, amplitudes);
    return last_share != 0.0f ? mix(value(sum_before, amplitudes_before), all, last_share) : all;
}

INLINE float fractal_noise(const Fractal& f, Vec4 p) {
    const bool is_normalized = f.kind == FRACTAL_NORMALIZED_FBM;
    if (f.dimensions != 3 || !(is_normalized || f.kind == FRACTAL_FBM)) return any_fractal_noise(f, p);
    return solid_fbm(rgb(p), f.detail, f.roughness, f.lacunarity, is_normalized);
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
        const Fractal one_octave = {dimensions, FRACTAL_FBM, 0.0f, 0.0f, 1.0f, 0.0f, 0.0f};
        return fmaf(fractal_noise(one_octave, displaced_by_seed(dimensions, p, axis)), distortion, coordinate(p, axis));
    }));
}
