// Next-event estimation: a direction towards some light, and the density that multiple importance sampling needs.
#pragma once
#include "light/choice.h"
#include "light/moving.h"
#include "light/triangle.h"

// Any but the environment.
INLINE LightSample sample_listed_light(const Scene& scene, u32 index, const Receiver& receiver, Vec2 u) {
    const Light light = light_at(scene, index, receiver.time);
    if (is_lamp(scene, light)) return sample_lamp(scene, index, light.material, receiver, u);
    if (uses(scene, FEATURE_PUNCTUAL_LIGHTS) && light.kind == LIGHT_SUN) return sample_sun(scene, light, index, u);
    if (uses(scene, FEATURE_PUNCTUAL_LIGHTS) && light.kind == LIGHT_POINT) {
        LightSample sample = sample_point_light(scene, light, receiver.position, u);
        sample.index = index;
        sample.hidden_from = light.material & RAY_KINDS;
        return sample;
    }
    if (!uses(scene, FEATURE_TRIANGLE_LIGHTS)) return {};
    return sample_triangle_light(scene, light, index, receiver, u);
}

INLINE LightSample sample_chosen_light(const Scene& scene, FirstChoice choice, const Receiver& receiver, Vec2 u) {
    const Lighting& lighting = scene.frame.lighting;
    if (uses(scene, FEATURE_SKY_MAP) && choice.index == lighting.suns) {
        const SkySample sky = sample_sky(scene, u);
        return {sky.direction, sky.value.radiance, sky.value.pdf, {}, true, false, NONE, scene.frame.sky.hidden_from};
    }
    if (is_world_sampled(scene) && choice.index == lighting.suns) return sample_world(scene, receiver, choice.u, u);
    if (!uses(scene, FEATURE_TRIANGLE_LIGHTS | FEATURE_PUNCTUAL_LIGHTS | FEATURE_LAMPS)) return {};
    LightChoice chosen = {choice.index, 1.0f};
    if (!uses(scene, FEATURE_PUNCTUAL_LIGHTS | FEATURE_LAMPS) || choice.index >= lighting.suns) {
        if (lighting.tree_root == NONE) return {};
        chosen = choose_from_tree(scene, receiver, choice.u, bits_of(u.x) * 0x2c1b3c6d + bits_of(u.y));
    }
    LightSample sample = sample_listed_light(scene, chosen.light, receiver, u);
    sample.pdf *= chosen.chance;
    return sample;
}

INLINE LightSample sample_light(const Scene& scene, const Receiver& receiver, float u_choice, Vec2 u) {
    const FirstChoice choice = choose_first(scene, receiver, u_choice);
    LightSample sample = sample_chosen_light(scene, choice, receiver, u);
    sample.pdf *= choice.chance;
    return sample;
}

// The density with which `sample_light` gives the direction in which `receiver` sees `surface`.
INLINE float light_pdf(const Scene& scene, const Receiver& receiver, Vec3 direction, const Surface& surface) {
    if (!uses(scene, FEATURE_TRIANGLE_LIGHTS) || surface.light == NONE) return 0.0f;
    const float facing = -dot(surface.point.geometric_normal, direction);
    const u32 material = surface.point.material;
    if (is_graph(scene, material) && !is_side_sampled(scene, material, facing > 0.0f)) return 0.0f;
    const Vec3 offset = surface.position - receiver.position;
    return chance_of_light(scene, receiver, surface.light) * dot(offset, offset) *
           reciprocal(greater(surface.area * fabsf(facing), 1e-30f));
}

// What a ray from `receiver` finds if it leaves the scene, with the density of `sample_light` that way.
INLINE SkyValue environment_towards(const Scene& scene, const Receiver& receiver, Vec3 direction) {
    if (!uses(scene, FEATURE_WORLD_GRAPH)) {
        const SkyValue sky = sky_towards(scene, direction);
        return {sky.radiance, sky.pdf * scene.frame.lighting.chance};
    }
    const Vec3 radiance = world_radiance(scene, direction, receiver.time, receiver.path);
    if (!is_world_sampled(scene) || receiver.path.depth == 0) return {radiance, 0.0f};
    return {radiance, world_pdf_at(scene, receiver.position, direction) *
                          chance_of_choice(scene, receiver, scene.frame.lighting.suns)};
}
