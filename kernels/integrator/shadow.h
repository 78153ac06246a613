// Shadow rays, and the light that gets along one: through transparent surfaces, and through what absorbs it.
#pragma once
#include "integrator/graph.h"
#include "integrator/media.h"
#include "light/world.h"
#include "trace/bvh.h"
#include "volume/tracking.h"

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
    VolumeStack volumes;
    // As `LightSample::awaits_world`. A graph may cost far more than a ray, so only a ray that gets out runs it.
    bool awaits_world = false;
};

// How many boundaries with no surface a ray may cross, as in Cycles.
constexpr u32 MOST_BARE_BOUNDARIES = 1024;

INLINE bool is_bare_boundary(const Scene& scene, const Surface& surface) {
    return bounds_volume(scene, surface) &&
           load(&buffer<Material>(scene, SLOT_MATERIALS)[surface.point.material].base.flags) & MATERIAL_ONLY_VOLUME;
}

// Takes a ray on from a hit. What may be met again just beyond it is then told by its id.
INLINE void leave_behind(const Scene& scene, Ray& ray, const Hit& hit, const Surface& surface) {
    ray.t_min = hit.t;
    if (bounds_volume(scene, surface) || (may_use(FEATURE_ROUND_PRIMITIVES) && surface.shape != PointShape::TRIANGLE))
        ray.skip_primitive = surface.id;
}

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

// The shadow ray, whose direction has the length `stretch`, as far as `t`.
INLINE Segment segment_along(const Scene& scene, const Shadow& shadow, float t, float stretch) {
    const Ray& ray = shadow.ray;
    const ShadowHistory& before = shadow.history;
    const Vec2 span = {ray.t_min * stretch, t < FAR ? t * stretch : FAR};
    const PathView view = {RAY_SHADOW, span.y - span.x, before.depth, before.bounces, 0, before.footprint};
    return segment_of(scene, shadow.volumes, ray.origin, ray.direction / stretch, span, ray.time, RAY_SHADOW, view);
}

// Traversal skips the boundary of a volume that does not block this light, so the ray would never leave it.
INLINE void leave_unlinked_volumes(const Scene& scene, Shadow& shadow) {
    const u64 blocking = load(&buffer<LightLink>(scene, SLOT_LIGHT_LINKS)[shadow.ray.link].blocking);
    for (u32 place = 0; place < MOST_NESTED_VOLUMES; ++place) {
        const u32 index = volume_in(shadow.volumes, place);
        if (index == 0) continue;
        const Volume& volume = volume_at(scene, index);
        if (!(blocking >> links_of(scene, load(&volume.instance), load(&volume.primitive)).shadow_set & 1))
            replace_volume(shadow.volumes, index, 0);
    }
}

// A shadow ray on its way through transparent surfaces and volumes. It meets them in the order in which a scattered ray
// would. Once it has ended, the shadow's light is what arrives.
struct Filtering {
    Shadow shadow;
    u32 flags;
    float stretch;
    u32 boundaries;
    u32 steps_left;
    // The next surface.
    Hit hit;
};

INLINE Filtering begin_filtering(const Scene& scene, Shadow shadow, u32 flags) {
    if (flags & HIT_LEAVES_NON_CASTER) shadow.media = in_air();
    if (may_use(FEATURE_VOLUMES) && uses(scene, FEATURE_SHADOW_LINKING) && shadow.ray.link != 0)
        leave_unlinked_volumes(scene, shadow);
    return {shadow, flags, length(shadow.ray.direction), 0, MOST_TRACKING_STEPS, {}};
}

// Finds the next surface. True if the tracker has been begun, for the volumes before it.
INLINE bool approach_surface(const Scene& scene, Filtering& filtering, Tracker& tracker) {
    Shadow& shadow = filtering.shadow;
    const Ray ray = shadow.ray;
    filtering.hit = {PrimitiveKind::NONE, 0, 0, 0.0f, 0.0f, ray.t_max, 0};
    if (!may_use(FEATURE_VOLUMES) || filtering.flags & HIT_NEEDS_FILTERING)
        filtering.hit = traverse<Query::TRANSPARENT>(scene, ray);
    if (!is_in_volume(scene, shadow.volumes)) return false;
    tracker.segment = segment_along(scene, shadow, filtering.hit.t, filtering.stretch);
    const u32 seed = hash(alpha_seed(ray), bits_of(ray.t_min));
    const Transmittance passed = begin_transmittance(scene, tracker, seed, filtering.steps_left);
    shadow.light = shadow.light * passed.uniform;
    return may_use(FEATURE_VARYING_VOLUMES) && passed.needs_tracking;
}

INLINE void take_tracked(Filtering& filtering, const Tracker& tracker) {
    filtering.shadow.light = filtering.shadow.light * tracker.tracked.transmittance;
    filtering.steps_left = tracker.steps_left;
}

// False once the ray has ended.
INLINE bool pass_surface(const Scene& scene, Filtering& filtering) {
    Shadow& shadow = filtering.shadow;
    const Hit& hit = filtering.hit;
    const auto end_with = [&](Vec3 light) { return shadow.light = light, false; };
    if (is_miss(hit)) return end_with(light_arriving(scene, shadow, filtering.flags));
    Ray& ray = shadow.ray;
    const Surface surface = surface_at(scene, hit, ray);
    if (!(surface.area > 0.0f)) return end_with({});
    const bool is_bare = is_bare_boundary(scene, surface);
    if (is_bare ? ++filtering.boundaries > MOST_BARE_BOUNDARIES : shadow.crossings-- == 0) return end_with({});
    const Vec3 unabsorbed = transmittance(scene, shadow.media, (hit.t - ray.t_min) * filtering.stretch);
    const Vec3 passed = is_bare ? splat(1.0f) : cross_surface(scene, shadow, hit, surface, filtering.stretch);
    shadow.light = shadow.light * passed * unabsorbed;
    if (!(largest(absolute(shadow.light)) > 0.0f)) return end_with({});
    cross_boundary(scene, shadow.volumes, hit, surface, ray.direction, ray.direction);
    leave_behind(scene, ray, hit, surface);
    return true;
}

SHARED Vec3 filtered_light(const Scene& scene, const Shadow& shadow, u32 flags) {
    Filtering filtering = begin_filtering(scene, shadow, flags);
    do {
        if (Tracker tracker; approach_surface(scene, filtering, tracker)) {
            track_to_end(scene, tracker);
            take_tracked(filtering, tracker);
        }
    } while (pass_surface(scene, filtering));
    return filtering.shadow.light;
}

INLINE bool needs_filtering(const Scene& scene, u32 flags, const VolumeStack& volumes) {
    return (uses(scene, FEATURE_TRANSPARENT_SURFACES) && flags & HIT_NEEDS_FILTERING) || is_in_volume(scene, volumes);
}

INLINE void take_world_light(const Scene& scene, Shadow& shadow) {
    if (!uses(scene, FEATURE_WORLD_GRAPH) || !shadow.awaits_world) return;
    const PathView path = {0, FAR, shadow.history.depth, shadow.history.bounces, 0, 0.0f};
    shadow.light = shadow.light * sampled_world_radiance(scene, shadow.ray.direction, shadow.ray.time, path);
}

// The light of a ray that nothing opaque stops, with whatever shaders that takes.
INLINE Vec3 unblocked_light(const Scene& scene, Shadow shadow, u32 flags) {
    take_world_light(scene, shadow);
    return needs_filtering(scene, flags, shadow.volumes) ? filtered_light(scene, shadow, flags)
                                                         : light_arriving(scene, shadow, flags);
}

// The stages of a shadow ray, one after another.
INLINE Vec3 trace_shadow(const Scene& scene, const Shadow& shadow) {
    const Hit hit = traverse<Query::OCCLUSION>(scene, shadow.ray);
    if (!is_miss(hit)) return {};
    return unblocked_light(scene, shadow, hit.flags);
}
