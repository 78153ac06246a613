// The suns, points, spots and lamps that a ray can hit. They stop no ray: it takes their light and goes on.
#pragma once
#include "light/choice.h"
#include "light/moving.h"

struct LightHit {
    u32 index;
    Vec3 radiance;
    float t;
    // The density with which `sample_light` gives the ray's direction, or 0 if its samples carry all of the light.
    float pdf;
    // As `LightSample::link`.
    u32 link = 0;
};

INLINE bool shows_to(const Light& light, const Ray& ray) {
    return (light.material & (LIGHT_SHOWN | ray.kind)) == LIGHT_SHOWN;
}

// `flags` are its `Light::material`. Rays are told apart only where something needs it, but the camera's always can be.
INLINE bool lamp_shows_to(const Scene& scene, const Lamp& lamp, u32 flags, const Ray& ray, const Receiver& receiver) {
    if (!(flags & LIGHT_SHOWN)) return false;
    if (receiver.path.depth == 0) return !(flags & RAY_CAMERA);
    return lamp.is_found_by_rays && !(uses(scene, FEATURE_VISIBILITY) && flags & ray.kind) &&
           is_lit_by(scene, receiver.light_set, lamp.link);
}

template <typename Found>
INLINE void find_sun_lamp(const Scene& scene, const Ray& ray, const Receiver& receiver, u32 index, u32 flags,
                          Found found) {
    const Lamp& lamp = lamp_at(scene, index);
    const LampSight sight = sun_lamp_along(lamp, ray.direction);
    if (!(sight.pdf > 0.0f) || !lamp_shows_to(scene, lamp, flags, ray, receiver)) return;
    const float pdf = sight.pdf * chance_of_choice(scene, receiver, index);
    found(LightHit{index, lamp_radiance(scene, index, receiver, sight), ray.t_min, pdf, lamp.link});
}

// Calls `found` with a `LightHit` for each sun that a ray which leaves the scene points at. It starts at `receiver`.
template <typename Found>
INLINE void find_suns(const Scene& scene, const Ray& ray, const Receiver& receiver, Found found) {
    for (u32 index = 0; index < scene.frame.lighting.suns; ++index) {
        const Light sun = light_at(scene, index, ray.time);
        if (is_lamp(scene, sun)) find_sun_lamp(scene, ray, receiver, index, sun.material, found);
        if (!uses(scene, FEATURE_PUNCTUAL_LIGHTS) || sun.kind != LIGHT_SUN) continue;
        const float versine = sun.c.z;
        if (!shows_to(sun, ray) || !is_in_cone(-sun.b, versine, ray.direction)) continue;
        const float density = cone_density(versine);
        const float pdf =
            is_found_by_rays(scene, sun, versine) ? density * chance_of_choice(scene, receiver, index) : 0.0f;
        found(LightHit{index, sun.colour * (cone_gain(versine) * density), ray.t_min, pdf});
    }
}

// Where a ray's line enters a sphere, and where it leaves. The first is the greater if it misses.
INLINE Vec2 cross_sphere(const Ray& ray, Vec3 centre, float radius) {
    const Vec3 offset = centre - ray.origin;
    const float along = dot(offset, ray.direction);
    const Vec3 aside = mad(ray.direction, -along, offset);
    const float half_chord2 = square(radius) - dot(aside, aside);
    if (!(half_chord2 > 0.0f)) return {FAR, -FAR};
    return {along - square_root(half_chord2), along + square_root(half_chord2)};
}

template <typename Found>
INLINE void find_lamp(const Scene& scene, const Ray& ray, const Receiver& receiver, float t_max, u32 index, u32 flags,
                      Found found) {
    const Lamp& lamp = lamp_at(scene, index);
    if (!lamp_shows_to(scene, lamp, flags, ray, receiver)) return;
    const LampSight sight = is_area(lamp) ? area_lamp_along(lamp, ray.origin, ray.direction)
                                          : point_lamp_along(lamp, ray.origin, ray.direction);
    if (!(sight.pdf > 0.0f && sight.distance > ray.t_min && sight.distance < t_max)) return;
    const Vec3 radiance = lamp_radiance(scene, index, receiver, sight);
    if (!(largest(radiance) > 0.0f)) return;
    // Where the tree gives it no chance, the ray must still carry all of its light.
    const float pdf = greater(sight.pdf * chance_of_light(scene, receiver, index), 1e-30f);
    found(LightHit{index, radiance, sight.distance, pdf, lamp.link});
}

template <typename Found>
INLINE void find_leaf(const Scene& scene, const Ray& ray, const Receiver& receiver, float t_max, u32 index,
                      Found found) {
    if (index >= scene.frame.lighting.punctual) return;
    const Light light = light_at(scene, index, ray.time);
    if (is_lamp(scene, light)) return find_lamp(scene, ray, receiver, t_max, index, light.material, found);
    if (!uses(scene, FEATURE_PUNCTUAL_LIGHTS)) return;
    const float t = cross_sphere(ray, light.a, light.c.z).x;
    if (!shows_to(light, ray) || !(t > ray.t_min && t < t_max)) return;
    const Vec3 offset = light.a - ray.origin;
    const float versine = sphere_versine(square(light.c.z), dot(offset, offset));
    const float chance = chance_of_light(scene, receiver, index);
    found(LightHit{index, light.colour * (spot_falloff(light, normalize(offset)) * INV_PI / square(light.c.z)), t,
                   is_found_by_rays(scene, light, versine) ? cone_density(versine) * chance : 0.0f});
}

// Likewise for each other light that the ray meets before `t_max`. The light tree serves as their bounding tree.
template <typename Found>
INLINE void find_lights(const Scene& scene, const Ray& ray, const Receiver& receiver, float t_max, Found found) {
    // A light's trail has 32 turns at most, and each leaves one side for later.
    u32 stack[33] = {scene.frame.lighting.tree_root};
    for (u32 depth = stack[0] != NONE; depth > 0;) {
        const u32 next = stack[--depth];
        if (next & LIGHT_LEAF) {
            find_leaf(scene, ray, receiver, t_max, next & ~LIGHT_LEAF, found);
            continue;
        }
        for (u32 side = 0; side < 2; ++side) {
            const LightCluster cluster = fetch<LightCluster>(scene, SLOT_LIGHT_TREE, next + side);
            const Vec2 span = cross_sphere(ray, cluster.centre, cluster.radius);
            if (cluster.has_shown && span.x < t_max && span.y > ray.t_min) stack[depth++] = cluster.next;
        }
    }
}
