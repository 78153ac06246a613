// What lies between the integrator and the film: holdouts, shadow catchers, the clamp, and the routes of light.
#pragma once
#include "integrator/inside.h"
#include "integrator/shade.h"
#include "light/shown.h"
#include "passes/routes.h"

// What shading leaves for the later stages.
struct Shaded {
    Shadow shadow;
    LightDestination shadow_destination;
    bool has_shadow;
    bool continues;
};

// Whether the path's ray is its last, and is sure to find no light. It need not be traced then.
INLINE bool ends_in_the_dark(const Scene& scene, const Path& path) {
    if (uses(scene, FEATURE_SKY_MAP | FEATURE_SHOWN_LIGHTS | FEATURE_GRAPHS) || may_scatter(scene, path)) return false;
    if (is_seen_directly(path) || carries_light(scene.frame.sky.scale)) return false;
    const Ray& ray = path.ray;
    const Aabb& glow = scene.frame.glow;
    float enter = 0.0f, leave = FAR;
    const auto cross_slab = [&](float Vec3::* axis) {
        const float inverse = reciprocal(copysignf(greater(fabsf(ray.direction.*axis), 1e-18f), ray.direction.*axis));
        const float a = (glow.least.*axis - ray.origin.*axis) * inverse;
        const float b = (glow.most.*axis - ray.origin.*axis) * inverse;
        enter = greater(enter, lesser(a, b));
        leave = lesser(leave, greater(a, b));
    };
    cross_slab(&Vec3::x);
    cross_slab(&Vec3::y);
    cross_slab(&Vec3::z);
    return enter > leave * 1.001f;
}

// By Cycles' rules a sample may be partly transparent.
INLINE void record_clear(const Scene& scene, const Path& path, PassSamples samples, float share) {
    const Passes& passes = scene.frame.passes;
    if (has_mark(scene, path, MARK_CAUGHT | MARK_SECOND, FEATURE_SHADOW_CATCHERS)) return;
    if (follows_cycles(scene) && uses(scene, FEATURE_FILM_ALPHA) && passes.clear && share != 0.0f)
        pass_sample(samples, passes.colour_blocks).colour.x += share;
}

// For a path that sees the background, at the transparent sky or at an object that is held out. That is still seen
// through where it is transparent. Says whether the path goes on.
INLINE bool hold_out(const Scene& scene, Path& path, const Hit& hit, PassSamples samples) {
    Vec3 passed = {};
    bool passes = false;
    if (!is_miss(hit) && uses(scene, FEATURE_TRANSPARENT_SURFACES)) {
        const Surface surface = surface_at(scene, hit, path.ray);
        if (is_hole(scene, path.ray, surface)) {
            path.throughput = path.throughput * transmittance(scene, path.media, hit.t - path.ray.t_min);
            return pass_through(scene, path, hit, surface);
        }
        passed = transparency_along(scene, path, hit, surface);
        passes = largest(passed) > 0.0f && pass_through(scene, path, hit, surface);
    }
    record_clear(scene, path, samples, average(signs_of(scene, path) * path.throughput * (splat(1.0f) - passed)));
    path.throughput = path.throughput * passed;
    return passes;
}

// Takes the light that a path finds at one vertex to the film, by `add(light, destination)`.
template <typename Add>
struct Collector {
    const Scene& scene;
    Add add;
    Routing routing;
    Vec3 signs;
    // The clamp, or 0.
    float most;
};

template <typename Add>
INLINE Collector<Add> collector_for(const Scene& scene, const Path& path, Add add) {
    // A lamp behind glass is no firefly, though Cycles takes it for one.
    float most = clamp_of(scene, path.depth < 2 || (is_seen_directly(path) && !follows_cycles(scene)));
    if (follows_cycles(scene)) most *= reciprocal(path.clamp_gain);
    const Routing routing = {path.marks.bits, static_cast<u16>(path.depth),
                             (path.history.flags & PATH_FROM_VOLUME) != 0};
    return {scene, add, routing, signs_of(scene, path), most};
}

template <typename Add>
INLINE void collect(const Collector<Add>& to, Vec3 light, u32 traits, Route unscattered) {
    if (!shines_on(to.scene, to.routing, traits)) return;
    to.add(limit_light(to.scene, light, to.most) * to.signs,
           destination_of(to.scene, to.routing, traits, unscattered, false));
}

// `passed` is the share of the light that the volumes on its way let through.
template <typename Add>
INLINE void collect_shown(const Collector<Add>& to, const Path& path, const Hit& hit, const LightHit& light,
                          Vec3 passed, Route unscattered) {
    const Scene& scene = to.scene;
    if (path.pdf > 0.0f && (light.pdf == 0.0f || (mends_visibility(scene) && hit.flags & HIT_BEHIND_HIDDEN_CASTER)))
        return;
    if (is_left_to_linked_samples(scene, path, hit, light.link)) return;
    const Vec3 radiance = light.radiance * transmittance(scene, path.media, light.t - path.ray.t_min);
    collect(to, weigh_found_light(path, radiance, light.pdf) * passed, traits_of_light(scene, light.index),
            unscattered);
}

// Gives the bounce's rays what the film asks of them.
template <typename Add>
INLINE Shaded send_on(const Collector<Add>& to, Path& path, Bounce& bounce, bool is_in_volume) {
    const Scene& scene = to.scene;
    const Routing routing = {to.routing.marks, to.routing.depth, is_in_volume};
    const u32 bare = is_bare(scene, routing.marks) ? RAY_BARE : 0;
    path.ray.kind |= bare;
    const u32 traits = bounce.has_shadow ? traits_of_light(scene, bounce.light) : 0;
    const LightDestination destination =
        destination_of(scene, routing, traits, is_in_volume ? Route::VOLUME : Route::FIRST_SHADOW, true);
    if (!bounce.has_shadow || !shines_on(scene, routing, traits) || destination.route == Route::NOWHERE)
        return {{}, {}, false, bounce.continues};
    Shadow& shadow = bounce.shadow;
    if (const float clamp = clamp_of(scene, routing.depth == 0); clamp > 0.0f && !follows_cycles(scene)) {
        shadow.light = limit_light(scene, shadow.light, clamp);
        shadow.unweighting = lesser(shadow.unweighting, clamp / largest(shadow.light));
    }
    shadow.light = shadow.light * to.signs;
    shadow.ray.kind |= bare;
    return {shadow, destination, true, bounce.continues};
}

// A volume has its share of a pixel's ids, and the first that takes a sample keeps it.
INLINE void record_volume(const Scene& scene, const Path& path, const VolumeLook& look, PassSamples samples) {
    const Passes& passes = scene.frame.passes;
    if (uses(scene, FEATURE_LOBE_PASSES)) add_to_block(samples, passes.lobe_colours[LOBE_PASS_VOLUME], look.albedo);
    if (!(passes.object_ids || passes.material_ids) || look.volume == WORLD_VOLUME) return;
    PassSample& last = pass_sample(samples, passes.colour_blocks);
    if (last.colour.y != 0.0f || !(draw_for(path, Choice::RAY_KIND).z < look.opacity)) return;
    const Volume& volume = volume_at(scene, look.volume);
    last.colour.y = 1.0f;
    last.part = part_of(scene, load(&volume.instance), load(&volume.primitive));
}

// `cross_volumes` for a sample, before `shade_for_film`. Only the shadow ray of the result counts.
template <typename Add>
INLINE Shaded cross_for_film(const Scene& scene, Path& path, Hit& hit, const Tracked& tracked, PassSamples samples,
                             Add add) {
    const Collector<Add> to = collector_for(scene, path, add);
    if (uses(scene, FEATURE_SHOWN_LIGHTS)) {
        u32 steps_left = MOST_TRACKING_STEPS;
        find_lights(scene, path.ray, receiver_behind(scene, path), hit.t, [&](const LightHit& light) {
            const u32 seed = hash(alpha_seed(path.ray), light.index);
            const Vec3 passed = transmittance_of(scene, segment_along(scene, path, light.t), seed, steps_left);
            collect_shown(to, path, hit, light, passed, Route::EMISSION);
        });
    }
    const bool is_first = path.depth == 0 && !has_mark(scene, path, MARK_CAUGHT | MARK_SECOND, FEATURE_SHADOW_CATCHERS);
    Bounce bounce = {};
    const VolumeLook look = cross_volumes(scene, path, hit, tracked, bounce);
    if (uses(scene, FEATURE_PASSES) && is_first) record_volume(scene, path, look, samples);
    if (carries_light(absolute(bounce.found))) {
        const Volume& volume = volume_at(scene, look.volume);
        const u32 part =
            look.volume == WORLD_VOLUME ? NONE : part_of(scene, load(&volume.instance), load(&volume.primitive));
        const u32 traits = part == NONE ? scene.frame.passes.sky_group : load(&part_at(scene, part).light_group);
        collect(to, bounce.found, traits & LIGHT_GROUP_MASK, Route::EMISSION);
    }
    return send_on(to, path, bounce, true);
}

// Where the camera first sees a shadow catcher. The film shows what lies behind it, darkened as the catcher is.
INLINE void catch_shadows(const Scene& scene, Path& path, PassSamples samples) {
    const Passes& passes = scene.frame.passes;
    path.marks.bits |= MARK_CAUGHT;
    if (path.marks.bits & MARK_SECOND) {
        path.volumes = {};
        return;
    }
    const Vec3 behind = passes.has_transparent_sky ? path.throughput : sky_seen_by(scene, path);
    add_to_block(samples, passes.first_catcher + CATCHER_BEHIND, behind);
}

// Whether the sample has a second path to follow, now that this one has ended.
INLINE bool needs_second_path(const Scene& scene, const Path& path) {
    return uses(scene, FEATURE_SHADOW_CATCHERS) && (path.marks.bits & (MARK_CAUGHT | MARK_SECOND)) == MARK_CAUGHT;
}

// It draws the same numbers as the first, so where nothing shades a catcher the two agree exactly.
INLINE Path start_second_path(const Scene& scene, u32 x, u32 y, Sampler sampler) {
    Path path = start_path(scene, x, y, sampler);
    path.marks.bits = MARK_SECOND;
    return path;
}

// Shades a hit, and calls `add(light, destination)` for whatever light the ray has found.
template <typename Add>
INLINE Shaded shade_for_film(const Scene& scene, Path& path, const Hit& hit, PassSamples samples, Add add) {
    const bool is_stopped = may_use(FEATURE_VOLUMES | FEATURE_SUBSURFACE) && hit.kind == PrimitiveKind::INSIDE;
    const bool has_emerged = has_mark(scene, path, MARK_EMERGED, FEATURE_SUBSURFACE);
    const bool is_seen = uses(scene, FEATURE_FILM_ALPHA | FEATURE_SHADOW_CATCHERS) && sees_background(scene, path) &&
                         !is_stopped && !has_emerged;
    const u32 part = is_seen ? part_of(scene, hit) : NONE;
    const bool is_clear = uses(scene, FEATURE_FILM_ALPHA) && is_seen && is_held_out(scene, part);

    Collector<Add> to = collector_for(scene, path, add);
    if (uses(scene, FEATURE_SHOWN_LIGHTS) && !is_stopped && !has_emerged) {
        const auto shown_as = [&](Route route) {
            return [&, route](const LightHit& light) { collect_shown(to, path, hit, light, splat(1.0f), route); };
        };
        const Receiver receiver = receiver_behind(scene, path);
        if (!is_in_volume(scene, path.volumes))
            find_lights(scene, path.ray, receiver, hit.t, shown_as(Route::EMISSION));
        if (is_miss(hit) && !is_clear) find_suns(scene, path.ray, receiver, shown_as(Route::ENVIRONMENT));
    }
    if (is_clear) {
        // As in Cycles, the pass has the environment that a transparent film hides.
        if (uses(scene, FEATURE_LOBE_PASSES) && is_miss(hit) && scene.frame.passes.environment && path.depth == 0 &&
            !(path.marks.bits & (MARK_CAUGHT | MARK_SECOND)))
            add_to_block(samples, scene.frame.passes.environment, sky_seen_by(scene, path));
        return {{}, {}, false, hold_out(scene, path, hit, samples)};
    }
    if (uses(scene, FEATURE_SHADOW_CATCHERS) && part != NONE && !(path.marks.bits & MARK_CAUGHT) &&
        load(&part_at(scene, part).is_catcher)) {
        catch_shadows(scene, path, samples);
        to.routing.marks = path.marks.bits;
    }

    const bool keeps_shares = shares_out(scene, path) && !(path.marks.bits & (MARK_CAUGHT | MARK_SECOND));
    Bounce bounce = shade_path(scene, path, hit);
    if (bounce.continues && ends_in_the_dark(scene, path)) bounce.continues = false;
    if (carries_light(bounce.found))
        collect(to, bounce.found, is_stopped ? 0 : traits_of_hit(scene, hit),
                is_miss(hit) ? Route::ENVIRONMENT : Route::EMISSION);
    record_clear(scene, path, samples, bounce.held_out);
    if (keeps_shares) {
        keep_shares(scene, samples, Route::FIRST_RAY, bounce.ray_shares);
        keep_shares(scene, samples, Route::FIRST_SHADOW, bounce.shadow_shares);
    }
    return send_on(to, path, bounce, false);
}
