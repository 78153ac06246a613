// The suns, points and spots that a ray can hit. They stop no ray: it takes their light and goes on.
#pragma once
#include "light/moving.h"
#include "light/punctual.h"
#include "light/tree.h"
#include "trace/ray.h"

struct LightHit {
    u32 index;
    Vec3 radiance;
    float t;
    // The density with which `sample_light` gives the ray's direction, or 0 if its samples carry all of the light.
    float pdf;
};

INLINE bool shows_to(const Light& light, const Ray& ray) {
    return (light.material & (LIGHT_SHOWN | ray.kind)) == LIGHT_SHOWN;
}

// Calls `found` with a `LightHit` for each sun that a ray which leaves the scene points at.
template <typename Found>
INLINE void find_suns(const Scene& scene, const Ray& ray, Found found) {
    for (u32 index = 0; index < scene.frame.lighting.suns; ++index) {
        const Light sun = light_at(scene, index, ray.time);
        const float versine = sun.c.z;
        const Vec3 chord = ray.direction + sun.b;
        if (!shows_to(sun, ray) || !(0.5f * dot(chord, chord) < versine)) continue;
        const float density = cone_density(versine);
        const float pdf = is_found_by_rays(scene, sun, versine) ? density * scene.frame.lighting.chance : 0.0f;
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
INLINE void find_sphere(const Scene& scene, const Ray& ray, float t_max, u32 index, Found found) {
    if (index >= scene.frame.lighting.punctual) return;
    const Light light = light_at(scene, index, ray.time);
    const float t = cross_sphere(ray, light.a, light.c.z).x;
    if (!shows_to(light, ray) || !(t > ray.t_min && t < t_max)) return;
    const Vec3 offset = light.a - ray.origin;
    const float versine = sphere_versine(square(light.c.z), dot(offset, offset));
    const float chance = scene.frame.lighting.chance * chance_in_tree(scene, ray.origin, index);
    found(LightHit{index, light.colour * (spot_falloff(light, normalize(offset)) * INV_PI / square(light.c.z)), t,
                   is_found_by_rays(scene, light, versine) ? cone_density(versine) * chance : 0.0f});
}

// Likewise for each point or spot that the ray enters before `t_max`. The light tree serves as their bounding tree.
template <typename Found>
INLINE void find_spheres(const Scene& scene, const Ray& ray, float t_max, Found found) {
    // A light's trail has 32 turns at most, and each leaves one side for later.
    u32 stack[33] = {scene.frame.lighting.tree_root};
    for (u32 depth = stack[0] != NONE; depth > 0;) {
        const u32 next = stack[--depth];
        if (next & LIGHT_LEAF) {
            find_sphere(scene, ray, t_max, next & ~LIGHT_LEAF, found);
            continue;
        }
        for (u32 side = 0; side < 2; ++side) {
            const LightCluster cluster = fetch<LightCluster>(scene, SLOT_LIGHT_TREE, next + side);
            const Vec2 span = cross_sphere(ray, cluster.centre, cluster.radius);
            if (cluster.has_shown && span.x < t_max && span.y > ray.t_min) stack[depth++] = cluster.next;
        }
    }
}
