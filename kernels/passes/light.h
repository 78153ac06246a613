// What lies between the integrator and the film: holdouts, the clamp, and the passes that share out the image's light.
#pragma once
#include "integrator/shade.h"
#include "light/shown.h"
#include "passes/parts.h"
#include "passes/samples.h"

// Which of the passes that share out the image's light some of it goes to.
struct LightDestination {
    u16 group;
    // How many times it has scattered on its way to the camera.
    u16 scatterings;
};

INLINE bool has_light_groups(const Scene& scene) {
    return uses(scene, FEATURE_LIGHT_PASSES) && scene.frame.passes.first_light_group;
}

INLINE u16 group_of_hit(const Scene& scene, const Hit& hit) {
    if (!has_light_groups(scene)) return 0;
    const u32 part = part_of(scene, hit);
    return part == NONE ? scene.frame.passes.sky_group : load(&part_at(scene, part).light_group);
}

// `light` is as `LightSample::index`.
INLINE u16 group_of_light(const Scene& scene, u32 light) {
    if (!has_light_groups(scene)) return 0;
    return light == NONE ? scene.frame.passes.sky_group : fetch<u8>(scene, SLOT_LIGHT_GROUPS, light);
}

// Goes with each addition to a sample's radiance.
INLINE void record_light(const Scene& scene, PassSamples samples, Vec3 light, LightDestination destination) {
    if (!uses(scene, FEATURE_LIGHT_PASSES)) return;
    const Passes& passes = scene.frame.passes;
    const auto add_to = [&](u32 block) {
        pass_sample(samples, block) = {pass_sample(samples, block).colour + light, 0};
    };
    if (passes.direct && destination.scatterings <= 1) add_to(passes.direct);
    if (passes.first_light_group) add_to(passes.first_light_group + destination.group);
}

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
INLINE void record_clear(const Scene& scene, PassSamples samples, float share) {
    const Passes& passes = scene.frame.passes;
    if (follows_cycles(scene) && uses(scene, FEATURE_FILM_ALPHA) && passes.clear && share != 0.0f)
        pass_sample(samples, passes.colour_blocks).colour.x += share;
}

// For a path that sees the background, at the transparent sky or at an object that is held out. That is still seen
// through where it is transparent. Says whether the path goes on.
INLINE bool hold_out(const Scene& scene, Path& path, const Hit& hit, PassSamples samples) {
    Vec3 passed = {};
    bool passes = false;
    if (!is_miss(hit) && uses(scene, FEATURE_TRANSPARENT_SURFACES)) {
        const Surface surface = surface_at(scene, hit, path.ray.time);
        if (is_hole(scene, path.ray, surface)) {
            path.throughput = path.throughput * transmittance(scene, path.media, hit.t - path.ray.t_min);
            return pass_through(scene, path, hit, surface);
        }
        passed = transparency_along(scene, path, hit, surface);
        passes = largest(passed) > 0.0f && pass_through(scene, path, hit, surface);
    }
    record_clear(scene, samples, average(path.throughput * (splat(1.0f) - passed)));
    path.throughput = path.throughput * passed;
    return passes;
}

// Shades a hit, and calls `add(light, destination)` for whatever light the ray has found.
template <typename Add>
INLINE Shaded shade_for_film(const Scene& scene, Path& path, const Hit& hit, PassSamples samples, Add add) {
    const u16 depth = path.depth;
    // A lamp behind glass is no firefly, though Cycles takes it for one.
    float most = clamp_of(scene, depth < 2 || (is_seen_directly(path) && !follows_cycles(scene)));
    if (follows_cycles(scene)) most *= reciprocal(path.clamp_gain);
    const auto add_found = [&](Vec3 light, u16 group) {
        add(limit_light(scene, light, most), LightDestination{group, depth});
    };
    const bool is_clear =
        uses(scene, FEATURE_FILM_ALPHA) && sees_background(scene, path) && is_held_out(scene, part_of(scene, hit));

    if (uses(scene, FEATURE_SHOWN_LIGHTS)) {
        const auto add_shown = [&](const LightHit& light) {
            if (path.pdf > 0.0f &&
                (light.pdf == 0.0f || (mends_visibility(scene) && hit.flags & HIT_BEHIND_HIDDEN_CASTER)))
                return;
            if (is_left_to_linked_samples(scene, path, hit, light.link)) return;
            const Vec3 radiance = light.radiance * transmittance(scene, path.media, light.t - path.ray.t_min);
            add_found(weigh_found_light(path, radiance, light.pdf), group_of_light(scene, light.index));
        };
        const Receiver receiver = receiver_behind(scene, path);
        find_lights(scene, path.ray, receiver, hit.t, add_shown);
        if (is_miss(hit) && !is_clear) find_suns(scene, path.ray, receiver, add_shown);
    }
    if (is_clear) return {{}, {}, false, hold_out(scene, path, hit, samples)};

    Bounce bounce = shade_path(scene, path, hit);
    if (bounce.continues && ends_in_the_dark(scene, path)) bounce.continues = false;
    if (carries_light(bounce.found)) add_found(bounce.found, group_of_hit(scene, hit));
    record_clear(scene, samples, bounce.held_out);
    if (!bounce.has_shadow) return {{}, {}, false, bounce.continues};
    Shadow& shadow = bounce.shadow;
    if (const float clamp = clamp_of(scene, depth == 0); clamp > 0.0f && !follows_cycles(scene)) {
        shadow.light = limit_light(scene, shadow.light, clamp);
        shadow.unweighting = lesser(shadow.unweighting, clamp / largest(shadow.light));
    }
    return {shadow, {group_of_light(scene, bounce.light), static_cast<u16>(depth + 1)}, true, bounce.continues};
}
