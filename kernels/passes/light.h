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

// It keeps the hue. What is not finite stays so, to be counted.
INLINE Vec3 limit_light(Vec3 light, float most) {
    return largest(light) > most ? light * (most / largest(light)) : light;
}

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
    if (uses(scene, FEATURE_SKY_MAP | FEATURE_SHOWN_LIGHTS) || may_scatter(scene, path)) return false;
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

// Shades a hit, and calls `add(light, destination)` for whatever light the ray has found.
template <typename Add>
INLINE Shaded shade_for_film(const Scene& scene, Path& path, const Hit& hit, Add add) {
    const u16 depth = path.depth;
    const float clamp = scene.frame.passes.clamp;
    // A lamp behind glass is no firefly.
    const bool is_clamped = uses(scene, FEATURE_CLAMP) && depth >= 2 && !is_seen_directly(path);
    const auto add_found = [&](Vec3 light, u16 group) {
        add(is_clamped ? limit_light(light, clamp) : light, LightDestination{group, depth});
    };
    const bool is_clear =
        uses(scene, FEATURE_FILM_ALPHA) && path.pdf == FROM_CAMERA && is_held_out(scene, part_of(scene, hit));

    if (uses(scene, FEATURE_SHOWN_LIGHTS)) {
        const auto add_shown = [&](const LightHit& light) {
            if (path.pdf > 0.0f && (light.pdf == 0.0f || hit.flags & HIT_BEHIND_HIDDEN_CASTER)) return;
            const Vec3 radiance = light.radiance * transmittance(scene, path.media, light.t - path.ray.t_min);
            add_found(weigh_found_light(path, radiance, light.pdf), group_of_light(scene, light.index));
        };
        find_spheres(scene, path.ray, hit.t, add_shown);
        if (is_miss(hit) && !is_clear) find_suns(scene, path.ray, add_shown);
    }
    if (is_clear && !(uses(scene, FEATURE_COUNTED_CUTOUTS) && !is_miss(hit) &&
                      is_hole(scene, path.ray, surface_at(scene, hit, path.ray.time))))
        return {};

    Bounce bounce = shade_path(scene, path, hit);
    if (bounce.continues && ends_in_the_dark(scene, path)) bounce.continues = false;
    if (carries_light(bounce.found)) add_found(bounce.found, group_of_hit(scene, hit));
    if (!bounce.has_shadow) return {{}, {}, false, bounce.continues};
    Shadow& shadow = bounce.shadow;
    if (uses(scene, FEATURE_CLAMP) && depth >= 1) {
        shadow.light = limit_light(shadow.light, clamp);
        shadow.unweighting = lesser(shadow.unweighting, clamp / largest(shadow.light));
    }
    return {shadow, {group_of_light(scene, bounce.light), static_cast<u16>(depth + 1)}, true, bounce.continues};
}
