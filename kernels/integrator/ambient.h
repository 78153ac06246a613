// The light that Fast GI adds wherever a surface is open.
#pragma once
#include "integrator/graph_scatter.h"

// A vertex has one shadow ray, so this light takes a share of them.
constexpr float AMBIENT_CHANCE = 0.5f;

// Gives the chance that is left for light samples, which take the lowest of the numbers that choose.
INLINE float connect_to_ambient(const Scene& scene, const Path& path, const Hit& hit, const Surface& surface,
                                const GraphInterface& interface, Bounce& bounce) {
    const FastGi& fast_gi = scene.frame.fast_gi;
    const Closures& closures = interface.closures;
    if (!(fast_gi.ambient > 0.0f && closures.labels & LABEL_DIFFUSE)) return 1.0f;
    const Vec4 u = draw_for(path, Choice::LIGHT);
    if (u.w < 1.0f - AMBIENT_CHANCE) return 1.0f - AMBIENT_CHANCE;

    Vec3 albedo = {}, normal = {};
    for (u32 index = 0; index < closures.count; ++index) {
        const Lobe& lobe = closures.lobes[index];
        if (!is_diffuse(lobe)) continue;
        albedo = albedo + lobe.weight;
        normal = mad(lobe.normal, lobe.importance, normal);
    }
    const Vec3 wi =
        to_world(basis_around(unit_or(normal, interface.point.normal)), cosine_weighted(unit_circle(u.x), u.y));
    const Vec3 opacity = saturate(splat(1.0f) - closures.transparency);
    Shadow& shadow = bounce.shadow;
    shadow.ray = {spawn_point(surface, wi), surface.id, wi * fast_gi.distance, SHADOW_T_MAX, surface.time, 0};
    shadow.light = path.throughput * opacity * albedo * (fast_gi.ambient / AMBIENT_CHANCE);
    shadow.unweighting = 1.0f;
    shadow.media = path.media;
    shadow.volumes = path.volumes;
    bounce.shadow_shares = shares_of(albedo, {}, albedo);
    shadow.crossings = scene.frame.most_bounces.transparent - path.bounces.transparent;
    shadow.history = {path.bounces, path.depth, view_of(scene, path, hit.t).footprint};
    bounce.has_shadow = carries_light(shadow.light);
    bounce.light = NONE;
    return 1.0f - AMBIENT_CHANCE;
}
