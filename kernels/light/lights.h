// Next-event estimation: a direction towards some light, and the density that multiple importance sampling needs.
#pragma once
#include "geometry/surface.h"
#include "light/moving.h"
#include "light/punctual.h"
#include "light/sky.h"
#include "light/tree.h"
#include "material/material.h"

// Heitz, "A Low-Distortion Map Between Triangle and Square", 2019.
INLINE Vec2 sample_triangle(Vec2 u) {
    const float half = 0.5f * lesser(u.x, u.y);
    return u.y > u.x ? Vec2{half, u.y - half} : Vec2{u.x - half, half};
}

INLINE LightSample sample_triangle_light(const Scene& scene, const Light& light, Vec3 point, Vec2 u) {
    const Vec2 weights = sample_triangle(u);
    const Vec3 position = interpolate(light.a, light.b, light.c, weights.x, weights.y);
    const Vec3 twice_area = cross(light.b - light.a, light.c - light.a);
    const Vec3 offset = position - point;
    const float distance2 = dot(offset, offset);
    const Vec3 wi = offset / square_root(distance2);
    const float facing = -dot(twice_area, wi);
    if (!(fabsf(facing) > 0.0f)) return {};

    // A mirrored instance's lights have their last two corners swapped, so that the front stays the front.
    const Vec2 own = light.kind == LIGHT_MIRRORED_TRIANGLE ? Vec2{weights.y, weights.x} : weights;
    const ShadingAttributes attributes = attributes_at(scene, set_of(scene, light.shading >> 31),
                                                       light.shading & 0x7fffffff, light.material, own.x, own.y);
    const u32 material = light.material & MATERIAL_INDEX_MASK;
    Vec3 radiance = emission(scene, material, attributes, facing > 0.0f, fabsf(facing) / length(twice_area));
    if (uses(scene, FEATURE_CUTOUTS) && light.material & TRIANGLE_CUTOUT)
        radiance = radiance * opacity(scene, material, attributes);
    const Vec3 normal = twice_area / copysignf(length(twice_area), facing);
    const Vec3 target = mad(normal, 4.0f * clearance_of(light.a, light.b, light.c, normal), position);
    return {wi, radiance, 2.0f * distance2 * reciprocal(fabsf(facing)), target, false, false};
}

INLINE LightSample sample_chosen_light(const Scene& scene, u32 choice, Vec3 point, u32 time, float u_choice, Vec2 u) {
    const Lighting& lighting = scene.frame.lighting;
    if (uses(scene, FEATURE_PUNCTUAL_LIGHTS) && choice < lighting.suns)
        return sample_sun(scene, light_at(scene, choice, time), choice, u);
    if (uses(scene, FEATURE_SKY_MAP) && choice == lighting.suns) {
        const SkySample sky = sample_sky(scene, u);
        return {sky.direction, sky.value.radiance, sky.value.pdf, {}, true, false, NONE, scene.frame.sky.hidden_from};
    }
    if (!uses(scene, FEATURE_TRIANGLE_LIGHTS | FEATURE_PUNCTUAL_LIGHTS) || lighting.tree_root == NONE) return {};
    const LightChoice chosen = choose_from_tree(scene, point, u_choice, bits_of(u.x) * 0x2c1b3c6d + bits_of(u.y));
    const Light light = light_at(scene, chosen.light, time);
    const bool is_point =
        !uses(scene, FEATURE_TRIANGLE_LIGHTS) || (uses(scene, FEATURE_PUNCTUAL_LIGHTS) && light.kind == LIGHT_POINT);
    LightSample sample =
        is_point ? sample_point_light(scene, light, point, u) : sample_triangle_light(scene, light, point, u);
    sample.pdf *= chosen.chance;
    sample.index = chosen.light;
    // A triangle that is hidden from shadow rays casts no shadow itself, but its light does.
    sample.hidden_from = light.material & (is_point ? RAY_KINDS : RAY_KINDS & ~RAY_SHADOW);
    return sample;
}

INLINE LightSample sample_light(const Scene& scene, Vec3 point, u32 time, float u_choice, Vec2 u) {
    const Lighting& lighting = scene.frame.lighting;
    const float scaled = u_choice * lighting.choices;
    const float choice = floorf(scaled);
    LightSample sample = sample_chosen_light(scene, static_cast<u32>(choice), point, time, scaled - choice, u);
    sample.pdf *= lighting.chance;
    return sample;
}

// The density with which `sample_light` at `point` gives the direction in which it sees `surface`.
INLINE float light_pdf(const Scene& scene, Vec3 point, Vec3 direction, const Surface& surface) {
    if (!uses(scene, FEATURE_TRIANGLE_LIGHTS) || surface.light == NONE) return 0.0f;
    const Vec3 offset = surface.position - point;
    const float seen_area = surface.area * fabsf(dot(surface.point.geometric_normal, direction));
    return scene.frame.lighting.chance * chance_in_tree(scene, point, surface.light) * dot(offset, offset) *
           reciprocal(greater(seen_area, 1e-30f));
}
