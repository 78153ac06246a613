// Direct light: sampling a light from a surface, and making the shadow ray that tests it.
#pragma once
#include "integrator/scatter.h"
#include "light/lights.h"

// A shadow ray is lifted fully once the light is below a triangle's plane, and not at all above this sine.
constexpr float TERMINATOR_FADE = 0.1f;

// Near the terminator of a smooth mesh, its flat triangles would shade what the curved surface shows lit. So a shadow
// ray there starts from that surface, this far above the triangle. Elsewhere, contact shadows stay where they are.
INLINE float terminator_lift(const Surface& surface, const Bsdf& bsdf, Vec3 wi) {
    const float elevation = dot(wi, bsdf.geometric_normal);
    const float side = dot(surface.point.geometric_normal, bsdf.geometric_normal);
    // Where light also passes through, what comes from below the plane belongs to those lobes.
    if (!(dot(wi, surface.point.normal) * side > 0.0f) || (elevation < 0.0f && transmits(bsdf))) return 0.0f;
    return (side > 0.0f ? surface.bulge.x : surface.bulge.y) *
           clamp(fmaf(elevation, -1.0f / TERMINATOR_FADE, 1.0f), 0.0f, 1.0f);
}

INLINE void connect_to_light(const Scene& scene, const Path& path, const Surface& surface, const Interface& interface,
                             const Strategy& strategy, Vec4 u, Bounce& bounce) {
    const Bsdf& bsdf = interface.bsdf;
    const LightSample light = sample_light(scene, surface.position, surface.time, u.z, {u.x, u.y});
    if (!(light.pdf > 0.0f) || !carries_light(light.radiance)) return;
    const float elevation = dot(light.wi, bsdf.geometric_normal);
    const float lift = terminator_lift(surface, bsdf, light.wi);
    const float side = lift > 0.0f ? 1.0f : elevation;
    // No scattered ray goes that way.
    const bool is_past_edge = lift > 0.0f && elevation <= 0.0f;

    const BsdfValue scattered = evaluate_on_side(scene, bsdf, light.wi, side);
    const float u_kind = uses(scene, FEATURE_RAY_KINDS) ? draw_for(path, Choice::RAY_KIND).y : 0.0f;
    const KindSample chosen =
        sample_kind(scene, bsdf, light.wi, side > 0.0f, scattered.value, light.hidden_from, u_kind);
    const float pdf = light.pdf * strategy.light_chance;
    const float other_pdf =
        scatter_pdf(scene, strategy, bounce.place, scattered.pdf, light.wi) * strategy.survival_chance;
    const float weight = light.delta || is_past_edge ? 1.0f : power_heuristic(pdf, other_pdf);

    Shadow& shadow = bounce.shadow;
    shadow.light = path.throughput * chosen.value * light.radiance * (weight * reciprocal(pdf));
    shadow.unweighting = reciprocal(greater(weight, 1e-30f));
    shadow.media = side < 0.0f ? interface.beyond : path.media;
    shadow.crossings = scene.frame.most_bounces.transparent - path.bounces.transparent;
    const Vec3 origin = mad(bsdf.geometric_normal, copysignf(surface.clearance + lift, side), surface.position);
    shadow.ray = {origin,
                  is_past_edge ? NONE : surface.id,
                  light.infinite ? light.wi : light.target - origin,
                  light.infinite ? FAR : SHADOW_T_MAX,
                  surface.time,
                  chosen.kind};
    if (uses(scene, FEATURE_VISIBILITY) && light.hidden_from & RAY_SHADOW) shadow.ray.t_max = 0.0f;
    bounce.has_shadow = carries_light(shadow.light);
    bounce.light = light.index;
}
