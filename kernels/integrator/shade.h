// The path tracer's stage between rays: from a hit to the light found there, a shadow ray and the next ray.
// Light samples and scattered rays are combined by the power heuristic (Veach, 1997).
#pragma once
#include "integrator/direct.h"

INLINE Vec3 sky_seen_by(const Scene& scene, const Path& path) {
    if (uses(scene, FEATURE_VISIBILITY) && scene.frame.sky.hidden_from & path.ray.kind) return {};
    const SkyValue sky = sky_towards(scene, path.ray.direction);
    return weigh_found_light(path, sky.radiance, sky.pdf * scene.frame.lighting.chance);
}

INLINE Vec3 emission_seen_by(const Scene& scene, const Path& path, const Surface& surface) {
    const SurfacePoint& point = surface.point;
    const float facing = -dot(point.geometric_normal, path.ray.direction);
    // A light sample knows only the flat triangle, and the two must agree wherever they are combined.
    const float cosine = fabsf(path.pdf > 0.0f ? facing : dot(point.normal, path.ray.direction));
    return emission(scene, point.material, point.attributes, facing > 0.0f, cosine);
}

// Takes a path whose ray ends at `hit`, and gives it its next ray.
template <bool TRAINING = false>
FLATTENED Bounce shade_path(const Scene& scene, Path& path, const Hit& hit) {
    Bounce bounce = {};
    if (uses(scene, FEATURE_VISIBILITY) && hit.flags & HIT_BEHIND_HIDDEN_CASTER) leave_light_to_samples(path);
    if (is_miss(hit)) {
        bounce.found = sky_seen_by(scene, path);
        return bounce;
    }

    const Surface surface = surface_at(scene, hit, path.ray.time);
    // Too small to have a normal.
    if (!(surface.area > 0.0f)) return bounce;
    if (uses(scene, FEATURE_ABSORPTION))
        path.throughput = path.throughput * transmittance(scene, path.media, hit.t - path.ray.t_min);
    if (is_hole(scene, path.ray, surface)) {
        bounce.continues = pass_through(scene, path, hit, surface);
        return bounce;
    }
    if (surface.flags & TRIANGLE_EMITS && (is_seen_directly(path) || !is_unlit(scene, surface.point.material))) {
        const float pdf = light_pdf(scene, path.ray.origin, path.ray.direction, surface);
        bounce.found = weigh_found_light(path, emission_seen_by(scene, path, surface), pdf);
    }

    const bool scatters = may_scatter(scene, path);
    if (!scatters && !is_transparent(scene, surface)) {
        const bool is_behind_glass =
            path.pdf == SEEN_DIRECTLY && path.ray.kind == RAY_TRANSMISSION && !(surface.flags & TRIANGLE_EMITS);
        bounce.is_cut_short_in_glass = is_behind_glass || is_glass(scene, surface.point.material);
        return bounce;
    }
    const Interface interface = interface_at(scene, path.media, hit, surface.point, -path.ray.direction);
    const Bsdf& bsdf = interface.bsdf;
    if (!scatters) {
        // The last ray must still reach every light that a shadow ray from its vertex could.
        bounce.continues = is_see_through(bsdf) && pass_through_glass(scene, path, hit, surface, interface);
        bounce.is_cut_short_in_glass = !bounce.continues && is_glass(scene, surface.point.material);
        if (bounce.continues) path.throughput = path.throughput * straight_transmittance(bsdf);
        return bounce;
    }
    const Strategy strategy = choose_strategy<TRAINING>(scene, path, surface, bsdf, bounce);
    const Vec4 u_light = draw_for(path, Choice::LIGHT);
    if (bsdf.has_non_specular && u_light.w < strategy.light_chance)
        connect_to_light(scene, path, surface, interface, strategy, u_light, bounce);
    const Vec4 u = draw_for(path, Choice::DIRECTION);
    if (u.w < strategy.survival_chance) scatter(scene, path, hit, surface, interface, strategy, u, bounce);
    return bounce;
}
