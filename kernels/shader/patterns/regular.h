// The patterns that are a formula of the point: checker, gradient, wave, brick and magic.
#pragma once
#include "layout/shader/patterns.h"
#include "shader/safe_maths.h"

// Keeps a face that lies at a whole coordinate to one side of it.
INLINE Vec3 nudged(Vec3 p) { return (p + splat(1e-6f)) * 0.999999f; }

INLINE float checker(Vec3 p) {
    const Vec3 q = nudged(p);
    return static_cast<float>((to_integer(floorf(q.x)) ^ to_integer(floorf(q.y)) ^ to_integer(floorf(q.z))) & 1);
}

INLINE float gradient(u32 kind, Vec3 p) {
    switch (kind) {
        case GRADIENT_LINEAR:
            return saturate(p.x);
        case GRADIENT_QUADRATIC:
            return square(saturate(p.x));
        case GRADIENT_EASING:
            return smooth_step(saturate(p.x));
        case GRADIENT_DIAGONAL:
            return saturate(0.5f * (p.x + p.y));
        case GRADIENT_RADIAL:
            return saturate(fmaf(angle_of(p.y, p.x), 0.5f * INV_PI, 0.5f));
        default:
            const float depth = saturate(0.999999f - length(p));
            return kind == GRADIENT_SPHERE ? depth : square(depth);
    }
}

// From 0 to 1, and 0 at each whole turn.
INLINE float wave_profile(u32 profile, float angle) {
    if (profile == WAVE_SINE) return fmaf(-0.5f, cosine_of(angle), 0.5f);
    const float turns = angle / TURN;
    return profile == WAVE_SAW ? fraction(turns) : 2.0f * fabsf(turns - floorf(turns + 0.5f));
}

// Something that is done to every so many rows of bricks.
struct RowChange {
    float amount;
    u32 rows;
};

struct Brickwork {
    float mortar_size;
    float mortar_smoothness;
    float bias;
    float width;
    float height;
    RowChange offset;
    RowChange squash;
};

// From 0 to 1. The polynomial is from Hugo Elias's article on Perlin noise.
INLINE float brick_shade(i32 row, i32 column) {
    u32 n = ((static_cast<u32>(row) << 16) + (static_cast<u32>(column) & 0xffff) + 1013) & 0x7fffffff;
    n ^= n >> 13;
    return static_cast<float>((n * (n * n * 60493 + 19990303) + 1376312589) & 0x7fffffff) * 0x1p-31f;
}

// The brick's tint, and the mortar's share.
OUTLINED Vec2 brick(Brickwork wall, Vec2 p) {
    const float row = floorf(p.y / wall.height);
    const auto is_changed = [&](RowChange change) {
        return wall.offset.rows != 0 && wall.squash.rows != 0 && to_integer(fabsf(row)) % change.rows == 0;
    };
    const float width = is_changed(wall.squash) ? wall.width * wall.squash.amount : wall.width;
    const float along = is_changed(wall.offset) ? p.x + width * wall.offset.amount : p.x;
    const i32 column = to_integer(floorf(along / width));
    const float x = along - width * static_cast<float>(column);
    const float y = p.y - wall.height * static_cast<float>(to_integer(row));
    const float to_joint = lesser(lesser(x, y), lesser(width - x, wall.height - y));
    const float tint = saturate(brick_shade(to_integer(row), column) + wall.bias);
    if (to_joint >= wall.mortar_size) return {tint, 0.0f};
    if (wall.mortar_smoothness == 0.0f) return {tint, 1.0f};
    return {tint, smooth_step(saturate((1.0f - to_joint / wall.mortar_size) / wall.mortar_smoothness))};
}

// One channel becomes a cosine or a sine of red plus or minus green and blue.
struct MagicStep {
    u32 channel;
    float green;
    float blue;
    float cosine;
    float sine;
};

constexpr u32 MAX_MAGIC_DEPTH = 10;

TABLE MagicStep MAGIC_STEPS[MAX_MAGIC_DEPTH] = {
    {1, -1, 1, -1, 0},  {0, -1, -1, 1, 0}, {2, 1, 1, 0, -1}, {0, -1, 1, -1, 0}, {1, -1, -1, 0, 1},
    {1, -1, -1, -1, 0}, {0, 1, 1, 1, 0},   {2, 1, -1, 0, 1}, {0, 1, -1, -1, 0}, {1, -1, 1, 0, -1},
};

OUTLINED Vec3 magic(Vec3 point, float scale, float distortion, u32 depth) {
    const Vec3 p = each(point, [](float x) { return safe_modulo(x, TURN); });
    Vec3 c = {sine_of((p.x + p.y + p.z) * 5.0f * scale), cosine_of((p.y - p.x - p.z) * 5.0f * scale),
              -cosine_of((p.z - (p.x + p.y)) * 5.0f * scale)};
    if (depth > 0) c = c * distortion;
#pragma unroll 1
    for (u32 index = 0; index < lesser(depth, MAX_MAGIC_DEPTH); ++index) {
        const MagicStep step = MAGIC_STEPS[index];
        const Vec2 turn = cosine_and_sine(fmaf(step.blue, c.z, fmaf(step.green, c.y, c.x)));
        const float value = fmaf(step.cosine, turn.x, step.sine * turn.y) * distortion;
        c = {step.channel == 0 ? value : c.x, step.channel == 1 ? value : c.y, step.channel == 2 ? value : c.z};
    }
    return mad(c, distortion != 0.0f ? -0.5f / distortion : -1.0f, splat(0.5f));
}
