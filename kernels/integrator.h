// The path tracer, as stages over a path's state: start, then trace, shade and trace shadow for each bounce.
// Light sampling and BSDF sampling are combined by the power heuristic (Veach, 1997).
#pragma once
#include "camera.h"
#include "light/lights.h"
#include "sobol.h"

struct Path {
    Ray ray;
    Vec3 throughput;
    // The density with which the ray's direction was chosen, or one of the two below if it had no other.
    float pdf;
    Sampler sampler;
    // The material whose volume the ray is in, or NONE.
    u32 medium;
};

// The path has met only mirrors and clear glass, if anything.
constexpr float SEEN_DIRECTLY = 0.0f;
// It has scattered, and then met one of those.
constexpr float SEEN_SHARPLY = -1.0f;

// What one bounce adds to a path.
struct Bounce {
    // Light that the ray found.
    Vec3 found;
    // Light that arrives if nothing blocks `shadow`.
    Vec3 unshadowed;
    Ray shadow;
    bool has_shadow;
    bool continues;
};

INLINE Path start_path(const Frame& frame, u32 x, u32 y, u32 sample) {
    const Sampler sampler = make_sampler(frame.seed, x, y, sample);
    const Vec4 u = draw(sampler, 0);
    return {camera_ray(frame, x, y, {u.x, u.y}), splat(1.0f), SEEN_DIRECTLY, sampler, NONE};
}

// The weight of a sample drawn with density `own`, which another technique has density `other` for.
INLINE float power_heuristic(float own, float other) { return 1.0f / fmaf(other / own, other / own, 1.0f); }

INLINE Vec3 weigh_found_light(const Path& path, Vec3 radiance, float light_pdf) {
    return path.throughput * radiance * (path.pdf > 0.0f ? power_heuristic(path.pdf, light_pdf) : 1.0f);
}

// True for NaN too, which must reach the film to be counted.
INLINE bool is_lit(Vec3 light) { return !(light.x + light.y + light.z <= 0.0f); }

INLINE void connect_to_light(const Scene& scene, const Path& path, const Surface& surface, const Bsdf& bsdf, Vec4 u,
                             Bounce& bounce) {
    const LightSample light = sample_light(scene, surface.position, u.z, {u.x, u.y});
    if (!(light.pdf > 0.0f) || !is_lit(light.radiance)) return;
    const BsdfValue scattered = evaluate(scene, bsdf, light.wi);
    const float weight = light.delta ? 1.0f : power_heuristic(light.pdf, scattered.pdf);
    bounce.unshadowed = path.throughput * scattered.value * light.radiance * (weight / light.pdf);
    bounce.has_shadow = is_lit(bounce.unshadowed);
    const Vec3 origin = departure(surface, light.wi);
    bounce.shadow = light.infinite ? Ray{origin, surface.id, light.wi, FAR}
                                   : Ray{origin, surface.id, light.target - origin, 1.0f - 0x1p-16f};
}

#ifndef ROULETTE_FROM
#define ROULETTE_FROM 2
#endif
#ifndef ROULETTE_SCALE
#define ROULETTE_SCALE 1.0f
#endif

// Russian roulette. The square root keeps dim paths alive for longer, since what lies ahead of them may be bright.
INLINE float survival_chance(Vec3 throughput, u32 depth) {
    return depth < ROULETTE_FROM ? 1.0f : lesser(sqrtf(largest(throughput) * ROULETTE_SCALE), 1.0f);
}

// Takes a path whose ray has scattered `depth` times and ends at `hit`, and turns it into the next one.
INLINE Bounce shade_path(const Scene& scene, Path& path, const Hit& hit, u32 depth) {
    Bounce bounce = {};
    const Vec3 direction = path.ray.direction;
    if (hit.triangle == NONE) {
        const SkyValue sky = sky_towards(scene, direction);
        bounce.found = weigh_found_light(path, sky.radiance, sky.pdf * scene.frame.lighting.chance);
        return bounce;
    }
    const Surface surface = surface_at(scene, hit);
    // Too small to have a normal.
    if (!(surface.area > 0.0f)) return bounce;
    const bool front = dot(surface.point.geometric_normal, direction) < 0.0f;
    if (uses(scene, FEATURE_ABSORPTION) && path.medium != NONE) {
        path.throughput =
            path.throughput * transmittance(scene, path.medium, length(surface.position - path.ray.origin));
    }
    if (surface.emits && (path.pdf == SEEN_DIRECTLY || !is_unlit(scene, surface.point.material))) {
        const Vec3 radiance = emission(scene, surface.point.material, surface.point.paint, front);
        bounce.found = weigh_found_light(path, radiance, light_pdf(scene, path.ray.origin, direction, surface));
    }
    if (depth == scene.frame.max_bounces) return bounce;

    const Bsdf bsdf = make_bsdf(scene, surface.point, -direction);
    const Vec4 u_light = draw(path.sampler, 2 * depth + 1);
    if (bsdf.has_smooth) connect_to_light(scene, path, surface, bsdf, u_light, bounce);

    const Vec4 u = draw(path.sampler, 2 * depth + 2);
    const BsdfSample scattered = sample(scene, bsdf, u.z, {u.x, u.y});
    const Vec3 throughput = path.throughput * scattered.weight;
    if (!is_finite(throughput.x + throughput.y + throughput.z + scattered.wi.x + scattered.wi.y + scattered.wi.z)) {
        bounce.found = splat(float_of(0x7fc00000));
        return bounce;
    }
    const float survival = survival_chance(throughput, depth);
    if (!(u.w < survival && largest(throughput) > 0.0f)) return bounce;
    path.throughput = throughput / survival;
    path.pdf = scattered.pdf > 0.0f ? scattered.pdf : path.pdf == SEEN_DIRECTLY ? SEEN_DIRECTLY : SEEN_SHARPLY;
    path.ray = {departure(surface, scattered.wi), surface.id, scattered.wi, FAR};
    const bool goes_behind = dot(surface.point.geometric_normal, scattered.wi) < 0.0f;
    if (uses(scene, FEATURE_ABSORPTION) && bsdf.is_solid && front == goes_behind) {
        path.medium = goes_behind ? surface.point.material : NONE;
    }
    bounce.continues = true;
    return bounce;
}
