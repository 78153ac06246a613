// The path tracer's stage between rays: from a hit to the light found there, a shadow ray and the next ray.
// Light samples and scattered rays are combined by the power heuristic (Veach, 1997).
#pragma once
#include "integrator/ambient.h"

INLINE Vec3 sky_seen_by(const Scene& scene, const Path& path) {
    if (uses(scene, FEATURE_VISIBILITY) && scene.frame.sky.hidden_from & path.ray.kind) return {};
    const SkyValue sky = environment_towards(scene, receiver_behind(scene, path), path.ray.direction);
    const Vec3 found = weigh_found_light(path, sky.radiance, sky.pdf);
    return is_left_to_fast_gi(scene, path) ? found * scene.frame.fast_gi.sky_factor : found;
}

INLINE Vec3 emission_seen_by(const Scene& scene, const Path& path, const Surface& surface) {
    const SurfacePoint& point = surface.point;
    const float facing = -dot(point.geometric_normal, path.ray.direction);
    // A light sample knows only the flat triangle, and the two must agree wherever they are combined.
    const float cosine = fabsf(path.pdf > 0.0f ? facing : dot(point.normal, path.ray.direction));
    return emission(scene, point.material, point.attributes, facing > 0.0f, cosine);
}

INLINE Vec3 weigh_emission(const Scene& scene, const Path& path, const Hit& hit, const Surface& surface,
                           Vec3 radiance) {
    const u32 link = links_of(scene, hit.instance, surface.primitive).link;
    if (!is_lit_by(scene, path.light_set, link)) return {};
    const float pdf =
        path.pdf > 0.0f ? light_pdf(scene, receiver_behind(scene, path), path.ray.direction, surface) : 0.0f;
    if (pdf > 0.0f && is_left_to_linked_samples(scene, path, hit, link)) return {};
    return weigh_found_light(path, radiance, pdf);
}

template <bool TRAINING>
INLINE void shade_layers(const Scene& scene, Path& path, const Hit& hit, const Surface& surface, Bounce& bounce) {
    if (is_hole(scene, path.ray, surface)) {
        bounce.continues = pass_through(scene, path, hit, surface);
        return;
    }
    if (surface.flags & TRIANGLE_EMITS && (is_seen_directly(path) || !is_unlit(scene, surface.point.material)))
        bounce.found = weigh_emission(scene, path, hit, surface, emission_seen_by(scene, path, surface));

    const bool scatters = may_scatter(scene, path);
    if (!scatters && !is_transparent(scene, surface)) {
        const bool is_behind_glass =
            path.pdf == SEEN_DIRECTLY && path.ray.kind == RAY_TRANSMISSION && !(surface.flags & TRIANGLE_EMITS);
        bounce.is_cut_short_in_glass = is_behind_glass || is_glass(scene, surface.point.material);
        return;
    }
    const Interface interface = interface_at(scene, path.media, hit, surface.point, -path.ray.direction);
    const Bsdf& bsdf = interface.bsdf;
    if (!scatters) {
        // The last ray must still reach every light that a shadow ray from its vertex could.
        bounce.continues = is_see_through(bsdf) && pass_through_glass(scene, path, hit, surface, interface);
        bounce.is_cut_short_in_glass = !bounce.continues && is_glass(scene, surface.point.material);
        if (bounce.continues) path.throughput = path.throughput * straight_transmittance(bsdf);
        return;
    }
    const Strategy strategy = choose_strategy<TRAINING>(scene, path, surface.position, bsdf.geometric_normal,
                                                        {bsdf.diffuse, bsdf.chances.diffuse}, bounce);
    if (bsdf.has_non_specular) connect_to_light(scene, path, hit, surface, interface, strategy, bounce);
    const Vec4 u = draw_for(path, Choice::DIRECTION);
    if (u.w < strategy.survival_chance) scatter(scene, path, hit, surface, interface, strategy, u, bounce);
}

// As little of a graph as will do for a path that may not scatter, or NONE.
INLINE u32 last_program(const Scene& scene, const Path& path, const Surface& surface) {
    const bool emits = surface.flags & TRIANGLE_EMITS, passes = is_transparent(scene, surface);
    if (sees_background(scene, path) || (emits && passes)) return PROGRAM_SURFACE;
    return emits ? PROGRAM_EMISSION : (passes ? PROGRAM_TRANSPARENCY : NONE);
}

// Going straight through is decided before roulette, so alpha has none of its noise.
template <bool TRAINING>
FLATTENED void shade_graph(const Scene& scene, Path& path, const Hit& hit, const Surface& surface, Bounce& bounce) {
    if (is_bare_boundary(scene, surface) && !has_mark(scene, path, MARK_EMERGED, FEATURE_SUBSURFACE)) {
        bounce.continues = pass_through(scene, path, hit, surface);
        return;
    }
    const bool may = may_scatter(scene, path);
    const u32 program = may ? PROGRAM_SURFACE : last_program(scene, path, surface);
    if (program == NONE) return;
    GraphInterface interface;
    meet_graph(scene, path, hit, surface, program, interface);
    if (has_mark(scene, path, MARK_EMERGED, FEATURE_SUBSURFACE)) {
        path.marks.bits ^= MARK_EMERGED;
        make_exit(scene, interface);
    }
    const Closures& closures = interface.closures;
    if (surface.flags & TRIANGLE_EMITS) bounce.found = weigh_emission(scene, path, hit, surface, closures.emission);
    if (sees_background(scene, path)) bounce.held_out = closures.holdout * average(path.throughput);

    const Vec4 u = draw_for(path, Choice::DIRECTION);
    float through_chance = interface.through_chance > 0.0f ? 1.0f : 0.0f;
    if (may && closures.importance > 0.0f) {
        through_chance = interface.through_chance;
        DiffusePart diffuse = diffuse_part(closures);
        diffuse.chance *= 1.0f - through_chance;
        Strategy strategy =
            choose_strategy<TRAINING>(scene, path, surface.position, interface.point.geometric_normal, diffuse, bounce);
        strategy.light_chance *= connect_to_ambient(scene, path, hit, surface, interface, bounce);
        if (has_non_specular(closures)) connect_to_light(scene, path, hit, surface, interface, strategy, bounce);
        if (u.z >= through_chance && u.w < strategy.survival_chance)
            scatter(scene, path, hit, surface, interface, strategy, u, bounce);
    }
    if (u.z < through_chance && pass_through(scene, path, hit, surface)) {
        path.throughput = path.throughput * closures.transparency / through_chance;
        go_on(path, bounce);
    }
}

// Takes a path whose ray ends at `hit`, and gives it its next ray.
template <bool TRAINING = false>
FLATTENED Bounce shade_path(const Scene& scene, Path& path, const Hit& hit) {
    Bounce bounce = {};
    if (may_use(FEATURE_VOLUMES | FEATURE_SUBSURFACE) && hit.kind == PrimitiveKind::INSIDE) {
        go_on(path, bounce);
        return bounce;
    }
    if (mends_visibility(scene) && hit.flags & HIT_BEHIND_HIDDEN_CASTER) leave_light_to_samples(path);
    if (is_miss(hit)) {
        bounce.found = sky_seen_by(scene, path);
        return bounce;
    }

    const Surface surface = surface_at(scene, hit, path.ray);
    // Too small to have a normal.
    if (!(surface.area > 0.0f)) return bounce;
    if (uses(scene, FEATURE_ABSORPTION))
        path.throughput = path.throughput * transmittance(scene, path.media, hit.t - path.ray.t_min);
    // The graph gets a copy, so that on the CPU the other branch may keep the surface in registers.
    by_material(
        scene, surface.point.material,
        [&]() INLINED { shade_graph<TRAINING>(scene, path, hit, Surface{surface}, bounce); },
        [&]() INLINED {
            if (has_mark(scene, path, MARK_EMERGED, FEATURE_SUBSURFACE)) path.marks.bits ^= MARK_EMERGED;
            shade_layers<TRAINING>(scene, path, hit, surface, bounce);
        });
    return bounce;
}

// What passes a graph's surface along the path's own ray. Nothing does at the layered material.
INLINE Vec3 transparency_along(const Scene& scene, const Path& path, const Hit& hit, const Surface& surface) {
    if (!is_graph(scene, surface.point.material)) return {};
    return graph_transparency(scene, hit, surface, path.ray.direction, view_of(scene, path, hit.t),
                              sampler_of_nodes(path));
}
