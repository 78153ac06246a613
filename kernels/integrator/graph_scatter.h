// Light samples and next rays at a surface whose material is a node graph.
#pragma once
#include "integrator/direct.h"
#include "shader/closures/scattering.h"
#include "shader/closures/summary.h"

// Runs a graph for the path's own ray.
INLINE void meet_graph(const Scene& scene, const Path& path, const Hit& hit, const Surface& surface, u32 program,
                       GraphInterface& interface) {
    interface.point =
        shading_point_at(hit, surface, path.ray.direction, view_of(scene, path, hit.t), sampler_of_nodes(path));
    run_graph(scene, surface, program, interface);
    // Filter Glossy: the more widely the path has been spread, the less a sharp highlight is worth its noise.
    const float blur = scene.frame.path_rules.filter_glossy;
    if (path.history.least_pdf < blur)
        blur_lobes(interface.closures, 0.5f * square_root(1.0f - path.history.least_pdf / blur));
}

// An object's Shading Offset draws the terminator towards the light, by stretching the angle of reflected light.
INLINE Vec3 softened(const GraphInterface& interface, const Scattering& value, Vec3 wi) {
    const float offset = load(&interface.object->terminator_shading);
    const float cosine = lesser(dot(wi, interface.point.normal), 1.0f);
    if (!(offset > 0.0f && cosine > 0.0f)) return total(value);
    return total(value) * (greater(cosine_of(arc_cosine(cosine) / fmaf(-0.5f, offset, 1.0f)), 0.0f) / cosine);
}

// Cycles starts a ray on the surface itself, so another face in the very same plane stops it, and both are black. Only
// rounding parts them, and there is none across a face that is square to an axis which no instance moves it along. A
// ray from such a face starts just behind it, which it skips, and so meets the other too.
INLINE bool starts_behind(const Scene& scene, const Surface& surface, const GraphInterface& interface) {
    // No gap that was meant is so thin, and next to no ray meets the neighbouring triangle instead.
    constexpr float DEEPEST = 5e-5f, DEEPEST_BY_SIZE = 0x1p-13f;
    const Vec3 normal = surface.point.geometric_normal;
    if ((normal.x != 0.0f) + (normal.y != 0.0f) + (normal.z != 0.0f) != 1) return false;
    if (!(surface.clearance < DEEPEST && square(surface.clearance / DEEPEST_BY_SIZE) < surface.area)) return false;
    if (load(&interface.object->flags) & OBJECT_BAKED) return true;
    const Affine to_world = object_to_world(scene, interface.point);
    return dot(to_world.origin, normal) == 0.0f && is_same(transform_transposed(to_world, normal), normal);
}

// The shadow ray is lifted as for the layered material, but on whichever side the light is.
INLINE Response respond(const Scene& scene, const Path& path, const Surface& surface, const GraphInterface& interface,
                        const LightSample& light) {
    const ShadingPoint& point = interface.point;
    const Scattering value =
        evaluate_lobes(scene, point, interface.closures, light.wi, Towards::LIGHT, light.hidden_from);
    const float cosine = dot(light.wi, point.normal), elevation = dot(light.wi, point.geometric_normal);
    const float height = cosine < 0.0f ? -elevation : elevation;
    const float fade = load(&interface.object->terminator_geometry);
    const float nearness = (height + lesser(fabsf(cosine), fade)) * reciprocal(fade);
    const float bulge = (cosine < 0.0f) == point.is_backfacing ? surface.bulge.x : surface.bulge.y;
    const float lift = fade > 0.0f ? bulge * saturate(2.0f - nearness) : 0.0f;

    const float side = lift > 0.0f ? cosine : (starts_behind(scene, surface, interface) ? -elevation : elevation);
    const Vec3 origin = mad(point.geometric_normal, copysignf(surface.clearance + lift, side), surface.position);
    const bool is_past_edge = lift > 0.0f && height <= 0.0f;
    return {softened(interface, value, light.wi),
            value.pdf * (1.0f - interface.through_chance),
            0,
            origin,
            is_past_edge,
            path.media};
}

// The label of a direction that the guide chose, with the chance that the lobes' own samples there have of it.
INLINE u32 label_of_guided(const Path& path, const ShadingPoint& point, Vec3 wi, const Scattering& value) {
    const bool is_diffuse = draw_for(path, Choice::RAY_KIND).x * value.pdf < value.diffuse_pdf;
    return (is_diffuse ? LABEL_DIFFUSE : LABEL_GLOSSY) | (dot(wi, point.geometric_normal) < 0.0f ? LABEL_TRANSMIT : 0);
}

// As through a transparent surface, the ray keeps its kind and is no bounce.
INLINE void enter_portal(Path& path, const Hit& hit, const Surface& surface, const LobeSample& next) {
    const bool is_moved = length(next.origin - surface.position) > greater(surface.clearance, 3e-5f);
    const Vec3 origin = is_moved ? next.origin : spawn_point(surface, next.wi);
    path.ray = {origin, is_moved ? NONE : surface.id, next.wi, FAR, surface.time, path.ray.kind};
    path.bounces.transparent += 1;
    path.history.width = fmaf(path.history.spread, hit.t, path.history.width);
}

INLINE void turn_at_graph(const Scene& scene, Path& path, const Hit& hit, const Surface& surface,
                          const LobeSample& next) {
    if (may_use(FEATURE_RARE_LOBES) && next.label & LABEL_PORTAL) return enter_portal(path, hit, surface, next);
    const bool is_clear_glass = next.label & LABEL_TRANSMIT && !(next.label & LABEL_DIFFUSE) &&
                                next.alpha_squared <= scene.frame.path_rules.clear_glass;
    const u32 kept = is_clear_glass ? path.history.flags & PATH_SEES_BACKGROUND : 0;
    turn_path(scene, path, hit, surface, next.wi, next.label);
    path.history.flags |= kept;
}

// A ray has the kind of the lobe that sent it, and carries the value of them all.
INLINE void scatter(const Scene& scene, Path& path, const Hit& hit, const Surface& surface,
                    const GraphInterface& interface, const Strategy& strategy, Vec4 u, Bounce& bounce) {
    const ShadingPoint& point = interface.point;
    const float chance = 1.0f - interface.through_chance;
    const bool is_guided = asks_guide(scene, strategy, u);
    LobeSample next;
    if (is_guided) {
        next = {guided_direction(scene, strategy, bounce.place, u), LABEL_DIFFUSE, {}, 1.0f, 1.0f};
    } else {
        const float u_lobe = lesser((u.z - interface.through_chance) * reciprocal(chance), BELOW_ONE);
        next = sample_lobes(scene, point, interface.closures, u_lobe, unguided_numbers(scene, strategy, u));
    }
    if (next.label == 0) return;

    if (next.label & LABEL_SINGULAR) {
        weigh_specular(scene, path, strategy, next.delta_weight / chance);
        path.pdf = is_seen_directly(path) ? SEEN_DIRECTLY : SEEN_SPECULARLY;
    } else {
        const Scattering value = evaluate_lobes(scene, point, interface.closures, next.wi, Towards::NEXT_RAY);
        if (is_guided) next.label = label_of_guided(path, point, next.wi, value);
        const float pdf = scatter_pdf(scene, strategy, bounce.place, value.pdf, next.wi) * strategy.survival_chance;
        if (!(pdf * chance > 1e-30f && value.pdf > 0.0f)) return;
        weigh_scattered(scene, path, strategy, softened(interface, value, next.wi), value.pdf * chance, pdf * chance);
        bounce.cosine = dot(next.wi, point.normal);
        bounce.density = pdf;
    }
    turn_at_graph(scene, path, hit, surface, next);
    if (!(next.label & LABEL_PORTAL) && starts_behind(scene, surface, interface))
        path.ray.origin = spawn_point(surface, -next.wi);
    go_on(path, bounce);
}
