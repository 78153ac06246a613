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

// What a surface makes of a light sample.
struct Response {
    // The BSDF times the cosine, and the density of the lobes' own samples.
    Vec3 value;
    float pdf;
    // Those of the shadow ray.
    u32 kind;
    Vec3 origin;
    // The ray is lifted, and goes down past the triangle's edge. No scattered ray goes that way.
    bool is_past_edge;
    Media media;
    // Where `shares_out`.
    LobeShares shares;
};

INLINE Response respond(const Scene& scene, const Path& path, const Surface& surface, const Interface& interface,
                        const LightSample& light) {
    const Bsdf& bsdf = interface.bsdf;
    const float elevation = dot(light.wi, bsdf.geometric_normal);
    const float lift = terminator_lift(surface, bsdf, light.wi);
    const float side = lift > 0.0f ? 1.0f : elevation;
    const BsdfValue scattered = evaluate_on_side(scene, bsdf, light.wi, side);
    const float u_kind = counts_ray_kinds(scene) ? draw_for(path, Choice::RAY_KIND).y : 0.0f;
    const KindSample chosen =
        sample_kind(scene, bsdf, light.wi, side > 0.0f, scattered.value, light.hidden_from, u_kind);
    return {chosen.value,
            scattered.pdf,
            chosen.kind,
            mad(bsdf.geometric_normal, copysignf(surface.clearance + lift, side), surface.position),
            lift > 0.0f && elevation <= 0.0f,
            side < 0.0f ? interface.beyond : path.media,
            shares_out(scene, path) ? shares_of(scene, bsdf, light.wi, side > 0.0f, scattered.value) : LobeShares{}};
}

INLINE float weight_of_light_sample(const Scene& scene, const Strategy& strategy, const GuidePlace& place,
                                    const LightSample& light, const Response& response) {
    if (light.delta) return 1.0f;
    if (follows_cycles(scene)) return power_heuristic(light.pdf, response.pdf);
    if (response.is_past_edge) return 1.0f;
    return power_heuristic(light.pdf * strategy.light_chance,
                           scatter_pdf(scene, strategy, place, response.pdf, light.wi) * strategy.survival_chance);
}

// `interface` is of either kind of material, or a volume's. In the world's, `hit` is a miss.
template <typename AnyInterface>
INLINE void connect_to_light(const Scene& scene, const Path& path, const Hit& hit, const Surface& surface,
                             const AnyInterface& interface, const Strategy& strategy, Bounce& bounce) {
    const Vec4 u = draw_for(path, Choice::LIGHT);
    if (!(u.w < strategy.light_chance)) return;
    const PathView view = view_of(scene, path, follows_cycles(scene) ? hit.t : 0.0f);
    const u32 light_set = is_miss(hit) ? 0 : links_of(scene, hit.instance, surface.primitive).light_set;
    const LightSample light =
        sample_light(scene, {surface.position, surface.time, light_set, view, true}, u.z, {u.x, u.y});
    if (!(light.pdf > 0.0f) || !carries_light(light.radiance)) return;
    const Response response = respond(scene, path, surface, interface, light);
    const float weight = weight_of_light_sample(scene, strategy, bounce.place, light, response);

    Shadow& shadow = bounce.shadow;
    shadow.light =
        path.throughput * response.value * light.radiance * (weight * reciprocal(light.pdf * strategy.light_chance));
    const bool is_linked = is_shadow_linked(scene, light.link);
    shadow.unweighting = is_linked || mends_visibility(scene) ? reciprocal(greater(weight, 1e-30f)) : 1.0f;
    shadow.media = response.media;
    shadow.volumes = path.volumes;
    cross_boundary(scene, shadow.volumes, hit, surface, path.ray.direction, response.origin - surface.position);
    bounce.shadow_shares = response.shares;
    shadow.awaits_world = light.awaits_world;
    shadow.crossings = scene.frame.most_bounces.transparent - path.bounces.transparent;
    if (follows_cycles(scene)) {
        shadow.history = {path.bounces, path.depth, view.footprint};
        shadow.most_light = clamp_of(scene, path.depth == 0) * reciprocal(path.clamp_gain * strategy.light_chance);
    }
    shadow.ray = {response.origin,
                  response.is_past_edge ? NONE : surface.id,
                  light.infinite ? light.wi : light.target - response.origin,
                  light.infinite ? FAR : SHADOW_T_MAX,
                  surface.time,
                  response.kind};
    if (is_linked) shadow.ray.link = light.link;
    if (uses(scene, FEATURE_VISIBILITY) && light.hidden_from & RAY_SHADOW) shadow.ray.t_max = 0.0f;
    bounce.has_shadow = carries_light(shadow.light);
    bounce.light = light.index;
}
