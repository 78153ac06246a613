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

// Whether no rounding parts a face from another in its plane: it is square to an axis that no instance moves it along.
INLINE bool is_exactly_placed(const Scene& scene, const GraphInterface& interface) {
    const Vec3 normal = interface.point.geometric_normal;
    if ((normal.x != 0.0f) + (normal.y != 0.0f) + (normal.z != 0.0f) != 1) return false;
    if (load(&interface.object->flags) & OBJECT_BAKED) return true;
    const Affine to_world = object_to_world(scene, interface.point);
    return dot(to_world.origin, normal) == 0.0f && is_same(transform_transposed(to_world, normal), normal);
}

// Cycles starts a ray on the surface itself, so a second face in the very same plane stops it: always if they are
// exactly placed, and else at half of the points. Real files have such doubles, and their authors lit them so. A ray
// that starts just behind its own face, which it skips, meets the other too.
INLINE bool starts_behind(const Scene& scene, const Surface& surface, const GraphInterface& interface, Vec3 wi) {
    // No gap that was meant is so thin.
    constexpr float DEEPEST = 5e-5f;
    if (!(surface.clearance < DEEPEST) || bounds_volume(scene, surface)) return false;
    if (may_use(FEATURE_ROUND_PRIMITIVES) && surface.shape != PointShape::TRIANGLE) return false;
    // It must come out well within its own triangle, or a neighbour would stop it.
    const Vec2 uv = interface.point.uv;
    const float inset = lesser(lesser(uv.x, uv.y), 1.0f - uv.x - uv.y) * surface.area;
    const float size2 = dot(surface.edges[0], surface.edges[0]) + dot(surface.edges[1], surface.edges[1]);
    const float rise = inset * fabsf(dot(wi, surface.point.geometric_normal));
    if (!(rise > 0.0f && square(rise) > 8.0f * square(surface.clearance) * size2)) return false;
    return hash(bits_of(uv.x), bits_of(uv.y)) & 1 || is_exactly_placed(scene, interface);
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

    const float side =
        lift > 0.0f ? cosine : (starts_behind(scene, surface, interface, light.wi) ? -elevation : elevation);
    const Vec3 origin = mad(point.geometric_normal, copysignf(surface.clearance + lift, side), surface.position);
    const bool is_past_edge = lift > 0.0f && height <= 0.0f;
    return {softened(interface, value, light.wi),
            value.pdf * (1.0f - interface.through_chance),
            0,
            origin,
            is_past_edge,
            path.media,
            shares_out(scene, path) ? shares_of(value.diffuse, value.glossy, total(value)) : LobeShares{}};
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

// The path's next ray is never traced: `cross_subsurface` takes it from there.
INLINE void go_under(Path& path, const Surface& surface, const GraphInterface& interface, const LobeSample& next) {
    const Subsurface& inside = interface.closures.lobes[next.lobe].subsurface;
    const ShadingPoint& point = interface.point;
    const bool walks = inside.method != SubsurfaceMethod::BURLEY;
    path.entry = {{inside.albedo, walks ? inside.anisotropy : -1.0f},
                  {inside.radius, load(&interface.object->copy)},
                  {walks ? point.normal : point.geometric_normal, point.is_backfacing}};
    path.ray = {spawn_point(surface, next.wi), surface.id, next.wi, 0.0f, surface.time, path.ray.kind};
    path.history.width = point.path.footprint;
    path.marks.bits |= MARK_UNDER_SURFACE;
    path.marks.detours += 1;
}

// Where a path comes out again, the surface is white and matte, and keeps only its bumps.
INLINE void make_exit(const Scene& scene, GraphInterface& interface) {
    Closures& closures = interface.closures;
    Vec3 normal = {};
    for (u32 index = 0; index < closures.count; ++index) {
        const Lobe& lobe = closures.lobes[index];
        if (is_subsurface(lobe)) normal = mad(lobe.normal, lobe.importance, normal);
    }
    normal = dot(normal, normal) > 1e-20f ? normalize(normal) : interface.point.normal;
    clear(closures);
    add_diffuse_lobe({scene, interface.point, &closures, 0, normal}, splat(1.0f), splat(1.0f), 0.0f);
    interface.through_chance = 0.0f;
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

    if (may_use(FEATURE_SUBSURFACE) && next.label == LABEL_SUBSURFACE) {
        weigh_specular(scene, path, strategy, next.delta_weight / chance);
        go_under(path, surface, interface, next);
        return go_on(path, bounce);
    }
    if (next.label & LABEL_SINGULAR) {
        weigh_specular(scene, path, strategy, next.delta_weight / chance);
        if (shares_out(scene, path)) bounce.ray_shares = {{}, splat(!(next.label & LABEL_TRANSMIT))};
        path.pdf = is_seen_directly(path) ? SEEN_DIRECTLY : SEEN_SPECULARLY;
    } else {
        const Scattering value = evaluate_lobes(scene, point, interface.closures, next.wi, Towards::NEXT_RAY);
        if (is_guided) next.label = label_of_guided(path, point, next.wi, value);
        const float pdf = scatter_pdf(scene, strategy, bounce.place, value.pdf, next.wi) * strategy.survival_chance;
        if (!(pdf * chance > 1e-30f && value.pdf > 0.0f)) return;
        if (shares_out(scene, path)) bounce.ray_shares = shares_of(value.diffuse, value.glossy, total(value));
        weigh_scattered(scene, path, strategy, softened(interface, value, next.wi), value.pdf * chance, pdf * chance);
        bounce.cosine = dot(next.wi, point.normal);
        bounce.density = pdf;
    }
    turn_at_graph(scene, path, hit, surface, next);
    if (!(next.label & LABEL_PORTAL) && starts_behind(scene, surface, interface, next.wi))
        path.ray.origin = spawn_point(surface, -next.wi);
    go_on(path, bounce);
}
