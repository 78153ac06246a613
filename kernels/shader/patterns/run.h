// The procedural textures.
#pragma once
#include "shader/instruction.h"
#include "shader/patterns/fractal.h"
#include "shader/patterns/gabor.h"
#include "shader/patterns/materialx.h"
#include "shader/patterns/radial_tiling.h"
#include "shader/patterns/regular.h"
#include "shader/patterns/voronoi.h"

INLINE Vec4 take_coordinates(Instruction& in) {
    return {take_float(in), take_float(in), take_float(in), take_float(in)};
}

INLINE void run_noise(Instruction& in) {
    const u32 dimensions = take_word(in);
    const Vec4 given = take_coordinates(in);
    const u32 kind = take_word(in);
    Vec4 p = scaled(given, take_float(in));
    const float detail = clamp(take_float(in), 0.0f, MAX_DETAIL), roughness = greater(take_float(in), 0.0f);
    const Fractal fractal = {dimensions, kind, detail, roughness, take_float(in), take_float(in), take_float(in)};
    const float distortion = take_float(in);
    if (distortion != 0.0f) p = distorted(dimensions, p, distortion);
#pragma unroll 1
    for (u32 channel = 0; channel < 3; ++channel) {
        if (!is_wanted(in, 0)) {
            put(in, 0.0f);
            continue;
        }
        put(in, fractal_noise(fractal, channel == 0 ? p : displaced_by_seed(dimensions, p, dimensions + channel - 1)));
    }
}

INLINE void run_voronoi(Instruction& in) {
    const u32 dimensions = take_word(in);
    const Vec4 p = take_coordinates(in);
    const u32 feature = take_word(in), metric = take_word(in), flags = take_word(in);
    const float scale = take_float(in), detail = clamp(take_float(in), 0.0f, MAX_DETAIL);
    const CellOctaves octaves = {detail, saturate(take_float(in)), take_float(in)};
    const float smoothness = 0.5f * saturate(take_float(in)), exponent = take_float(in);
    const float randomness = saturate(take_float(in));
    const Cells cells = {dimensions, feature, metric, flags, smoothness, exponent, randomness, is_wanted(in, 1, 3)};
    const CellSample found = fractal_cells(cells, octaves, scaled(p, scale));
    put(in, found.distance);
    put(in, found.colour);
    each_axis<4>([&](u32 axis) { put(in, safe_divide(coordinate(found.position, axis), scale)); });
}

INLINE void run_wave(Instruction& in) {
    const Vec3 given = take_vector(in);
    const Vec3 p = nudged(given * take_float(in));
    const bool is_rings = take_word(in);
    const Vec3 weighted = p * take_vector(in);
    const u32 profile = take_word(in);
    const float distortion = take_float(in), detail = clamp(take_float(in), -BELOW_ONE, MAX_DETAIL);
    const float detail_scale = take_float(in), roughness = take_float(in), phase = take_float(in);
    float angle = fmaf(is_rings ? length(weighted) : weighted.x + weighted.y + weighted.z, 20.0f, phase);
    if (distortion != 0.0f) {
        const Fractal fractal = {3, FRACTAL_NORMALIZED_FBM, detail, roughness, 2.0f, 0.0f, 0.0f};
        const float noise = fractal_noise(fractal, scaled({p.x, p.y, p.z, 0.0f}, detail_scale));
        angle = fmaf(distortion, fmaf(2.0f, noise, -1.0f), angle);
    }
    put(in, wave_profile(profile, angle));
}

INLINE void run_gabor(Instruction& in) {
    const Vec3 given = take_vector(in);
    const bool is_solid = take_word(in);
    const Vec4 p = scaled({given.x, given.y, given.z, 0.0f}, take_float(in));
    const float frequency = greater(take_float(in), 0.001f), isotropy = 1.0f - saturate(take_float(in));
    const Vec3 way = take_vector(in);
    const Vec2 phasor =
        is_solid ? gabor_phasor<3>(
                       {frequency, isotropy, angle_of(way.y, way.x), angle_of(length({way.x, way.y, 0.0f}), way.z)}, p)
                 : gabor_phasor<2>({frequency, isotropy, way.x, 0.0f}, p);
    put(in, fmaf(0.5f, phasor.y, 0.5f));
    put(in, fmaf(angle_of(phasor.y, phasor.x), 0.5f * INV_PI, 0.5f));
    put(in, length({phasor.x, phasor.y, 0.0f}));
}

INLINE void run_brick(Instruction& in) {
    const Vec2 p = {take_float(in), take_float(in)};
    const float scale = take_float(in);
    const Brickwork wall = {take_float(in),
                            take_float(in),
                            take_float(in),
                            take_float(in),
                            take_float(in),
                            {take_float(in), take_word(in)},
                            {take_float(in), take_word(in)}};
    const Vec2 found = brick(wall, p * scale);
    put(in, found.x);
    put(in, found.y);
}

INLINE void run_magic(Instruction& in) {
    const Vec3 p = take_vector(in);
    const float scale = take_float(in), distortion = take_float(in);
    put(in, magic(p, scale, distortion, take_word(in)));
}

INLINE void run_radial_tiling(Instruction& in) {
    const Vec2 p = {take_float(in), take_float(in)};
    const float sides = greater(take_float(in), 2.0f), roundness = saturate(take_float(in));
    const RadialTile tile = radial_tile(p, sides, roundness, take_word(in));
    put(in, tile.place.x);
    put(in, tile.place.y);
    put(in, {tile.number, tile.width, tile.rotation});
}

FAMILY void run_pattern(const Scene&, Instruction in) {
    if (may_use(FEATURE_NOISE) && in.opcode == OP_NOISE) return run_noise(in);
    if (may_use(FEATURE_NOISE) && in.opcode == OP_WAVE) return run_wave(in);
    if (may_use(FEATURE_VORONOI) && in.opcode == OP_VORONOI) return run_voronoi(in);
    if (may_use(FEATURE_RARE_PATTERNS)) {
        if (in.opcode == OP_BRICK) return run_brick(in);
        if (in.opcode == OP_MAGIC) return run_magic(in);
        if (in.opcode == OP_GABOR) return run_gabor(in);
        if (in.opcode == OP_RADIAL_TILING) return run_radial_tiling(in);
    }
    if (may_use(FEATURE_MATERIALX_NOISE) && in.opcode >= OP_MATERIALX_PERLIN) return run_materialx_noise(in);
    if (in.opcode == OP_WHITE_NOISE) {
        const u32 dimensions = take_word(in);
        return put(in, random_colour(dimensions, take_coordinates(in)));
    }
    const Vec3 p = take_vector(in);
    put(in, in.opcode == OP_CHECKER ? checker(p * take_float(in)) : gradient(take_word(in), p));
}
