// The path tracer, as stages over a path's state: start, then trace, shade and trace shadow for each bounce.
// Light samples and scattered rays are combined by the power heuristic (Veach, 1997).
#pragma once
#include "camera.h"
#include "guide/field.h"
#include "light/lights.h"
#include "sobol.h"

struct Path {
    Ray ray;
    Vec3 throughput;
    // For weighting light that the ray finds: the density of its direction, divided by the chance that its vertex also
    // sampled a light. After a specular bounce it is one of the two values below.
    float pdf;
    Sampler sampler;
    // The material whose volume the ray is in, or NONE.
    u32 medium;
    // How bright the guide expects the pixel to be, or 0 until the path has met the guide.
    float expected;
    // How many times it has scattered.
    u32 depth;
};

// The path has met only specular lobes, if anything.
constexpr float SEEN_DIRECTLY = 0.0f;
// Its last lobe was specular, and an earlier one was not.
constexpr float SEEN_SPECULARLY = -1.0f;

// What one bounce adds to a path.
struct Bounce {
    // Light that the ray found.
    Vec3 found;
    // Light that arrives if nothing blocks `shadow`.
    Vec3 unshadowed;
    Ray shadow;
    // Where it comes from, as `LightSample::index`.
    u32 light;
    bool has_shadow;
    bool continues;

    // The rest is for training the guide. The albedo is 0 where the surface is too glossy for it.
    float albedo;
    GuidePlace place;
    // The scattered ray's cosine, and its density with roulette.
    float cosine;
    float density;
};

INLINE Path start_path(const Scene& scene, u32 x, u32 y, Sampler sampler) {
    return {camera_ray(scene, x, y, sampler), splat(1.0f), SEEN_DIRECTLY, sampler, NONE, 0.0f, 0};
}

// The weight of a sample drawn with density `own`, which another technique has density `other` for.
INLINE float power_heuristic(float own, float other) {
    const float ratio = other * reciprocal(own);
    return reciprocal(fmaf(ratio, ratio, 1.0f));
}

INLINE Vec3 weigh_found_light(const Path& path, Vec3 radiance, float light_pdf) {
    return path.throughput * radiance * (path.pdf > 0.0f ? power_heuristic(path.pdf, light_pdf) : 1.0f);
}

// True for NaN too, which must reach the film to be counted.
INLINE bool carries_light(Vec3 light) { return !(light.x + light.y + light.z <= 0.0f); }
// The first bounce at which an unguided path may be ended.
constexpr u32 ROULETTE_FROM = 2;
// Roulette spares a guided path while its expected radiance is above the pixel's divided by this.
constexpr float ROULETTE_WINDOW = 2.5f;

// How a path's effort is spent at one surface.
struct Strategy {
    float light_chance;
    // The chance that the guide chooses the next direction, and not the BSDF.
    float guide_chance;
    float survival_chance;
};

// Where the guide knows the light, roulette goes by the share of the pixel that the path is expected to bring (Vorba
// and Krivanek, 2016). Elsewhere it goes by throughput, unless the guide has been there to lower it on purpose.
template <bool TRAINING>
INLINE Strategy choose_strategy(const Scene& scene, Path& path, const Surface& surface, const Bsdf& bsdf,
                                Bounce& bounce) {
    const float reflected = largest(path.throughput) * (bsdf.chances.diffuse < 1.0f ? 1.0f : largest(bsdf.diffuse));
    Strategy strategy = {1.0f, 0.0f, 1.0f};
    if (path.expected == 0.0f && path.depth >= ROULETTE_FROM) strategy.survival_chance = square_root(reflected);
    if (uses(scene, FEATURE_GUIDING) && bsdf.chances.diffuse > 0.25f && average(bsdf.diffuse) > 0.0f) {
        bounce.albedo = average(bsdf.diffuse) * reciprocal(bsdf.chances.diffuse);
        bounce.place = find_in_guide(scene, surface.position, bsdf.geometric_normal);
        if (is_trained(bounce.place)) {
            const float worth = average(path.throughput * bsdf.diffuse) * reciprocal(bsdf.chances.diffuse) *
                                bounce.place.entry.radiance;
            if (path.expected == 0.0f) path.expected = greater(worth, 1e-20f);
            const float share = worth * reciprocal(path.expected) * ROULETTE_WINDOW;
            strategy.survival_chance = greater(share, 0.1f);
            strategy.guide_chance = bounce.place.entry.guide_chance * (1.0f / CHANCE_STEPS) * bsdf.chances.diffuse;
            if (!TRAINING) strategy.light_chance = bounce.place.entry.light_chance * (1.0f / CHANCE_STEPS);
        }
    }
    // No path may go on for ever between mirrors.
    strategy.survival_chance = lesser(strategy.survival_chance, path.depth < 16 ? 1.0f : 0.95f);
    return strategy;
}

INLINE float scatter_pdf(const Scene& scene, const Strategy& strategy, const GuidePlace& place, float bsdf_pdf,
                         Vec3 wi) {
    if (!uses(scene, FEATURE_GUIDING) || strategy.guide_chance == 0.0f) return bsdf_pdf;
    return mix(bsdf_pdf, guide_pdf(scene, place, bin_of(place, wi)), strategy.guide_chance);
}

INLINE void connect_to_light(const Scene& scene, const Path& path, const Surface& surface, const Bsdf& bsdf,
                             const Strategy& strategy, Vec4 u, Bounce& bounce) {
    const LightSample light = sample_light(scene, surface.position, surface.time, u.z, {u.x, u.y});
    if (!(light.pdf > 0.0f) || !carries_light(light.radiance)) return;
    const BsdfValue scattered = evaluate(scene, bsdf, light.wi);
    const float pdf = light.pdf * strategy.light_chance;
    const float other_pdf =
        scatter_pdf(scene, strategy, bounce.place, scattered.pdf, light.wi) * strategy.survival_chance;
    const float weight = light.delta ? 1.0f : power_heuristic(pdf, other_pdf);
    bounce.unshadowed = path.throughput * scattered.value * light.radiance * (weight * reciprocal(pdf));
    bounce.has_shadow = carries_light(bounce.unshadowed);
    bounce.light = light.index;
    const Vec3 origin = spawn_point(surface, light.wi);
    const float t_max = light.infinite ? FAR : SHADOW_T_MAX;
    bounce.shadow = {origin, surface.id, light.infinite ? light.wi : light.target - origin, t_max, surface.time};
}

INLINE void scatter(const Scene& scene, Path& path, const Surface& surface, const Bsdf& bsdf, const Strategy& strategy,
                    Vec4 u, Bounce& bounce) {
    const float guided = strategy.guide_chance;
    DirectionSample next;
    if (uses(scene, FEATURE_GUIDING) && u.x < guided) {
        next = {sample_guide(scene, bounce.place, {u.x * reciprocal(guided), u.y}), true, false, {}, 1.0f};
    } else {
        next = sample_direction(scene, bsdf, u.z,
                                {uses(scene, FEATURE_GUIDING) ? (u.x - guided) * reciprocal(1.0f - guided) : u.x, u.y});
    }
    if (!next.valid) return;
    if (next.delta) {
        path.throughput = path.throughput * next.delta_weight / ((1.0f - guided) * strategy.survival_chance);
        path.pdf = path.pdf == SEEN_DIRECTLY ? SEEN_DIRECTLY : SEEN_SPECULARLY;
    } else {
        const BsdfValue scattered = evaluate(scene, bsdf, next.wi);
        const float pdf = scatter_pdf(scene, strategy, bounce.place, scattered.pdf, next.wi) * strategy.survival_chance;
        if (!(pdf > 1e-30f)) return;
        path.throughput = path.throughput * scattered.value / pdf;
        path.pdf = pdf * reciprocal(strategy.light_chance);
        bounce.cosine = dot(next.wi, bsdf.normal);
        bounce.density = pdf;
    }
    path.ray = {spawn_point(surface, next.wi), surface.id, next.wi, FAR, surface.time};
    if (!is_finite(average(path.throughput) + average(next.wi))) {
        bounce.found = splat(float_of(0x7fc00000));
        return;
    }
    if (uses(scene, FEATURE_ABSORPTION) && bsdf.is_solid && dot(bsdf.geometric_normal, next.wi) < 0.0f) {
        path.medium = dot(surface.point.geometric_normal, next.wi) < 0.0f ? surface.point.material : NONE;
    }
    path.depth += 1;
    bounce.continues = largest(path.throughput) > 0.0f;
}

// Takes a path whose ray ends at `hit`, and gives it its next ray.
template <bool TRAINING = false>
FLATTENED Bounce shade_path(const Scene& scene, Path& path, const Hit& hit) {
    Bounce bounce = {};
    const Vec3 direction = path.ray.direction;
    if (is_miss(hit)) {
        const SkyValue sky = sky_towards(scene, direction);
        bounce.found = weigh_found_light(path, sky.radiance, sky.pdf * scene.frame.lighting.chance);
        return bounce;
    }
    const Surface surface = surface_at(scene, hit, path.ray.time);
    // Too small to have a normal.
    if (!(surface.area > 0.0f)) return bounce;
    if (uses(scene, FEATURE_ABSORPTION) && path.medium != NONE) {
        const float distance = length(surface.position - path.ray.origin);
        path.throughput = path.throughput * transmittance(scene, path.medium, distance);
    }
    if (surface.emits && (path.pdf == SEEN_DIRECTLY || !is_unlit(scene, surface.point.material))) {
        const bool front = dot(surface.point.geometric_normal, direction) < 0.0f;
        const Vec3 radiance = emission(scene, surface.point.material, surface.point.attributes, front);
        bounce.found = weigh_found_light(path, radiance, light_pdf(scene, path.ray.origin, direction, surface));
    }
    if (path.depth == scene.frame.max_bounces) return bounce;

    const Bsdf bsdf =
        make_bsdf(scene, material_inputs(scene, surface.point), surface.point.geometric_normal, -direction);
    const Strategy strategy = choose_strategy<TRAINING>(scene, path, surface, bsdf, bounce);
    const Vec4 u_light = draw(path.sampler, 2 * path.depth + 1);
    if (bsdf.has_non_specular && u_light.w < strategy.light_chance)
        connect_to_light(scene, path, surface, bsdf, strategy, u_light, bounce);
    const Vec4 u = draw(path.sampler, 2 * path.depth + 2);
    if (u.w < strategy.survival_chance) scatter(scene, path, surface, bsdf, strategy, u, bounce);
    return bounce;
}
