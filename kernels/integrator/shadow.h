// Shadow rays, and the light that gets along one: through transparent surfaces, and through what absorbs it.
#pragma once
#include "integrator/graph.h"
#include "integrator/media.h"
#include "light/world.h"
#include "trace/bvh.h"

// What the graphs along a shadow ray may ask of its path.
struct ShadowHistory {
    BounceCounts bounces;
    u32 depth;
    float footprint;
};

struct Shadow {
    Ray ray;
    // What it brings if nothing is in the way.
    Vec3 light;
    // The factor that takes the weight of multiple importance sampling out of that.
    float unweighting;
    Media media;
    // How many transparent surfaces it may pass.
    u32 crossings;
    // These two are for Cycles' rules. The clamp, or 0, applies to what arrives.
    ShadowHistory history;
    float most_light;
    // As `LightSample::awaits_world`. A graph may cost far more than a ray, so only a ray that gets out runs it.
    bool awaits_world = false;
};

// 1 for a cutout that traversal has already dealt with.
INLINE float counted_opacity(const Scene& scene, const Surface& surface) {
    if (!uses(scene, FEATURE_COUNTED_CUTOUTS) || !(surface.flags & TRIANGLE_CUTOUT)) return 1.0f;
    return opacity(scene, surface.point.material, surface.point.attributes);
}

// The light that arrives along the rest of the ray, which is free. `flags` are those of its OCCLUSION query.
INLINE Vec3 light_arriving(const Scene& scene, const Shadow& shadow, u32 flags) {
    Vec3 light = shadow.light;
    if (unweights_shadows(scene) && flags & HIT_SEEN_BY_ONE_RAY) light = light * shadow.unweighting;
    if (follows_cycles(scene)) light = limit_light(scene, light, shadow.most_light);
    // As for a scattered ray that leaves the scene, a solid that is not closed absorbs nothing.
    if (!uses(scene, FEATURE_ABSORPTION) || shadow.ray.t_max == FAR || flags & HIT_LEAVES_NON_CASTER) return light;
    return light * transmittance(scene, shadow.media, (1.0f - shadow.ray.t_min) * length(shadow.ray.direction));
}

// Takes a shadow ray, whose direction has the length `stretch`, through a surface. It gives the share that passes.
INLINE Vec3 cross_surface(const Scene& scene, Shadow& shadow, const Hit& hit, const Surface& surface, float stretch) {
    const Vec3 direction = shadow.ray.direction / stretch;
    const ShadowHistory before = shadow.history;
    shadow.history.bounces.transparent += 1;
    const auto through_graph = [&] {
        const PathView view = {RAY_SHADOW, hit.t * stretch, before.depth, before.bounces, 0, before.footprint};
        return graph_transparency(scene, hit, surface, direction, view, {});
    };
    const auto through_layers = [&] {
        const Interface interface = interface_at(scene, shadow.media, hit, surface.point, -direction);
        if (is_see_through(interface.bsdf)) shadow.media = interface.beyond;
        return mix(splat(1.0f), straight_transmittance(interface.bsdf), counted_opacity(scene, surface));
    };
    return by_material(scene, surface.point.material, through_graph, through_layers);
}

// Likewise for a ray that crosses transparent surfaces. It meets them in the order in which a scattered ray would.
FLATTENED Vec3 filtered_light(const Scene& scene, Shadow shadow, u32 flags) {
    Ray& ray = shadow.ray;
    const float stretch = length(ray.direction);
    if (flags & HIT_LEAVES_NON_CASTER) shadow.media = in_air();
    for (;;) {
        const Hit hit = traverse<Query::TRANSPARENT>(scene, ray);
        if (is_miss(hit)) return light_arriving(scene, shadow, flags);
        if (shadow.crossings-- == 0) return {};
        const Surface surface = surface_at(scene, hit, ray.time);
        if (!(surface.area > 0.0f)) return {};
        const Vec3 unabsorbed = transmittance(scene, shadow.media, (hit.t - ray.t_min) * stretch);
        shadow.light = shadow.light * cross_surface(scene, shadow, hit, surface, stretch) * unabsorbed;
        if (!(largest(absolute(shadow.light)) > 0.0f)) return {};
        ray.t_min = hit.t;
    }
}

INLINE bool needs_filtering(const Scene& scene, u32 flags) {
    return uses(scene, FEATURE_TRANSPARENT_SURFACES) && flags & HIT_NEEDS_FILTERING;
}

// The light of a ray that nothing opaque stops, with whatever shaders that takes.
INLINE Vec3 unblocked_light(const Scene& scene, Shadow shadow, u32 flags) {
    if (uses(scene, FEATURE_WORLD_GRAPH) && shadow.awaits_world) {
        const PathView path = {0, FAR, shadow.history.depth, shadow.history.bounces, 0, 0.0f};
        shadow.light = shadow.light * sampled_world_radiance(scene, shadow.ray.direction, shadow.ray.time, path);
    }
    return needs_filtering(scene, flags) ? filtered_light(scene, shadow, flags) : light_arriving(scene, shadow, flags);
}

// The stages of a shadow ray, one after another.
INLINE Vec3 trace_shadow(const Scene& scene, const Shadow& shadow) {
    const Hit hit = traverse<Query::OCCLUSION>(scene, shadow.ray);
    if (!is_miss(hit)) return {};
    return unblocked_light(scene, shadow, hit.flags);
}
