// MaterialX's noises, with the hashes that place them in its viewers.
#pragma once
#include "shader/instruction.h"
#include "shader/patterns/perlin.h"

INLINE u32 cell_along(float x) { return static_cast<u32>(to_integer(floorf(x))); }

INLINE float value_of_cell(u32 dimensions, Vec3 p) {
    const u32 x = cell_along(p.x), y = cell_along(p.y);
    return hash_share(dimensions == 2 ? lookup3(x, y) : lookup3(x, y, cell_along(p.z)));
}

OUTLINED Vec3 colour_of_cell(u32 dimensions, Vec3 p) {
    const u32 x = cell_along(p.x), y = cell_along(p.y), z = cell_along(p.z);
    const auto channel = [&](u32 index) {
        return hash_share(dimensions == 2 ? lookup3(x, y, index) : lookup3(x, y, z, index));
    };
    return {channel(0), channel(1), channel(2)};
}

INLINE void run_octaves(Instruction& in, u32 dimensions, Vec3 p) {
    constexpr float MOST_OCTAVES = 32.0f;
    const u32 channels = take_word(in);
    const float octaves = lesser(take_float(in), MOST_OCTAVES), lacunarity = take_float(in), gain = take_float(in);
#pragma unroll 1
    for (u32 channel = 0; channel < channels; ++channel) {
        Vec4 at = {p.x, p.y, p.z, 0.0f};
        float sum = 0.0f, amplitude = 1.0f;
        for (float done = 0.0f; done < octaves; ++done, amplitude *= gain, at = scaled(at, lacunarity))
            sum = fmaf(amplitude, signed_noise(dimensions, at, channel), sum);
        put(in, sum);
    }
}

// Worley, "A Cellular Texture Basis Function", 1996.
INLINE void run_worley(Instruction& in, u32 dimensions, Vec3 p) {
    const float jitter = take_float(in);
    const Vec3 home = each(p, [](float x) { return floorf(x); });
    Vec3 least = splat(1e6f), nearest = {};
#pragma unroll 1
    for (u32 neighbour = 0; neighbour < (dimensions == 2 ? 9 : 27); ++neighbour) {
        const auto step = [&](u32 stride) { return static_cast<float>(neighbour / stride % 3) - 1.0f; };
        const Vec3 cell = {step(1), step(3), dimensions == 2 ? 0.0f : step(9)};
        Vec3 to_site =
            mad(colour_of_cell(dimensions, home + cell) - splat(0.5f), jitter, cell + splat(0.5f)) - (p - home);
        if (dimensions == 2) to_site.z = 0.0f;
        const float squared = dot(to_site, to_site);
        if (squared < least.x) nearest = to_site;
        least = {lesser(squared, least.x), clamp(squared, least.x, least.y), clamp(squared, least.y, least.z)};
    }
    put(in, each(least, [](float squared) { return square_root(squared); }));
    put(in, p + nearest);
}

INLINE void run_materialx_noise(Instruction& in) {
    const u32 dimensions = take_word(in);
    const Vec3 p = take_vector(in);
    if (in.opcode == OP_MATERIALX_PERLIN) return run_octaves(in, dimensions, p);
    if (in.opcode == OP_MATERIALX_WORLEY) return run_worley(in, dimensions, p);
    put(in, value_of_cell(dimensions, p));
    put(in, colour_of_cell(dimensions, p));
}
