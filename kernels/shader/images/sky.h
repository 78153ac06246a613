// The Sky Texture, from a table of one half of the sky. As in Cycles, a direction that is not a unit vector is left so.
#pragma once
#include "layout/shader/sky.h"
#include "shader/images/lookup.h"
#include "shader/instruction.h"

constexpr float LIMB_DARKENING = 0.6f;

INLINE float elevation_of(Vec3 direction) { return arc_sine(clamp(direction.z, -1.0f, 1.0f)); }

INLINE Vec3 clear_sky(const Scene& scene, u32 texture, Vec3 direction, Vec2 bearing) {
    const float ahead = fmaf(direction.x, bearing.x, direction.y * bearing.y);
    const float aside = fmaf(direction.x, bearing.y, -direction.y * bearing.x);
    const float height = copysignf(safe_sqrt(fabsf(elevation_of(direction)) * (2.0f * INV_PI)), direction.z);
    const Vec2 place = {angle_of(fabsf(aside), ahead) * INV_PI,
                        (height + 1.0f) * (0.5f * SKY_TABLE_SIDE / SKY_TABLE_ROWS)};
    return rgb(look_up_image(scene, texture, IMAGE_EXTEND, place));
}

INLINE Vec3 sun_disc(const Scene& scene, u32 texture, Vec3 direction, Vec3 sun, float radius) {
    // Kahan's form of the angle between two vectors, which stays precise where it is small.
    const float off_centre = 2.0f * angle_of(length(direction - sun), length(direction + sun)) / radius;
    if (!(off_centre < 1.0f)) return {};
    const float height = (elevation_of(direction) - elevation_of(sun)) / radius;
    const Vec4 radiance = look_up_image(scene, texture, IMAGE_EXTEND | IMAGE_CLOSEST, {fmaf(height, 0.5f, 0.5f), 1.0f});
    return rgb(radiance) * mix(1.0f, safe_sqrt(1.0f - square(off_centre)), LIMB_DARKENING);
}

INLINE void run_sky(const Scene& scene, Instruction& in) {
    const u32 texture = take_word(in);
    const Vec3 direction = take_vector(in);
    if (in.opcode == OP_SKY) return put(in, clear_sky(scene, texture, direction, {take_float(in), take_float(in)}));
    const Vec3 sun = take_vector(in);
    put(in, sun_disc(scene, texture, direction, sun, take_float(in)));
}
