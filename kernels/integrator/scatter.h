// Giving a path its next ray.
#pragma once
#include "integrator/strategy.h"

// One kind of ray, and the part of a BSDF's value that it carries, over the chance of choosing it.
struct KindSample {
    u32 kind;
    Vec3 value;
};

// A direction may have come from any lobe, or from the guide. So its kind is drawn afterwards, by each lobe's share of
// the value, which keeps hiding and counting exact. The kinds in `hidden_from` carry nothing.
INLINE KindSample sample_kind(const Scene& scene, const Bsdf& bsdf, Vec3 wi, bool is_reflected, Vec3 value,
                              u32 hidden_from, float u) {
    if (!counts_ray_kinds(scene)) return {RAY_DIFFUSE, value};
    if (!is_reflected) return {RAY_TRANSMISSION, hidden_from & RAY_TRANSMISSION ? Vec3{} : value};
    const Vec3 diffuse = diffuse_reflection(scene, bsdf, wi);
    const Vec3 glossy = absolute(value - diffuse);
    const float diffuse_weight = hidden_from & RAY_DIFFUSE ? 0.0f : average(diffuse);
    const float glossy_weight = hidden_from & RAY_GLOSSY ? 0.0f : average(glossy);
    const float total = diffuse_weight + glossy_weight;
    if (u * total < diffuse_weight) return {RAY_DIFFUSE, diffuse * (total / diffuse_weight)};
    return {RAY_GLOSSY, glossy_weight > 0.0f ? glossy * (total / glossy_weight) : Vec3{}};
}

// Of a BSDF's value that way. What is not reflected is transmission's.
INLINE LobeShares shares_of(const Scene& scene, const Bsdf& bsdf, Vec3 wi, bool is_reflected, Vec3 value) {
    if (!is_reflected) return {};
    const Vec3 diffuse = diffuse_reflection(scene, bsdf, wi);
    return shares_of(diffuse, value - diffuse, value);
}

// The ray goes on as it was, so light that it finds is still weighted against the light sample of its last vertex.
// False if the path may pass no more surfaces.
INLINE bool pass_through(const Scene& scene, Path& path, const Hit& hit, const Surface& surface) {
    if (is_bare_boundary(scene, surface)) {
        // Each segment in a volume takes two detours more.
        if (++path.marks.detours > 3 * MOST_BARE_BOUNDARIES) return false;
    } else if (follows_cycles(scene) ? is_out_of_transparency(scene, path)
                                     : path.bounces.transparent == scene.frame.most_bounces.transparent) {
        return false;
    } else {
        path.bounces.transparent += 1;
    }
    cross_boundary(scene, path.volumes, hit, surface, path.ray.direction, path.ray.direction);
    leave_behind(scene, path.ray, hit, surface);
    if (mends_visibility(scene) && surface.flags & RAY_SHADOW) leave_light_to_samples(path);
    return true;
}

INLINE bool is_hole(const Scene& scene, const Ray& ray, const Surface& surface) {
    return uses(scene, FEATURE_COUNTED_CUTOUTS) &&
           slips_through(alpha_seed(ray), surface.id, counted_opacity(scene, surface));
}

INLINE bool pass_through_glass(const Scene& scene, Path& path, const Hit& hit, const Surface& surface,
                               const Interface& interface) {
    if (path.pdf == FROM_CAMERA) path.pdf = SEEN_DIRECTLY;
    path.media = interface.beyond;
    return pass_through(scene, path, hit, surface);
}

// Sends the path off from a hit. `label` has LABEL_ bits.
INLINE void turn_path(const Scene& scene, Path& path, const Hit& hit, const Surface& surface, Vec3 wi, u32 label) {
    const u32 lobe = label & LABEL_DIFFUSE ? RAY_DIFFUSE : RAY_GLOSSY;
    const u32 kind = label & LABEL_TRANSMIT ? RAY_TRANSMISSION : lobe;
    cross_boundary(scene, path.volumes, hit, surface, path.ray.direction, wi);
    path.ray = {spawn_point(surface, wi), surface.id, wi, FAR, surface.time, kind};
    path.depth += 1;
    path.light_set = links_of(scene, hit.instance, surface.primitive).light_set;
    if (!counts_ray_kinds(scene)) return;
    path.bounces.diffuse += kind == RAY_DIFFUSE;
    path.bounces.glossy += kind == RAY_GLOSSY;
    path.bounces.transmission += kind == RAY_TRANSMISSION;
    if (!follows_cycles(scene)) return;
    PathHistory& history = path.history;
    history.flags = lobe | (label & LABEL_TRANSMIT ? RAY_TRANSMISSION : PATH_REFLECTED) |
                    (label & LABEL_SINGULAR ? PATH_SINGULAR : 0);
    history.width = fmaf(history.spread, hit.t, history.width);
    if (is_left_to_fast_gi(scene, path)) path.ray.t_max = scene.frame.fast_gi.distance;
}

INLINE void turn_at_layers(const Scene& scene, Path& path, const Hit& hit, const Surface& surface,
                           const Interface& interface, Vec3 wi, u32 label) {
    if (tracks_media(scene) && dot(interface.bsdf.geometric_normal, wi) < 0.0f) path.media = interface.beyond;
    turn_path(scene, path, hit, surface, wi, label);
}

// Once a path has its next ray. What is not finite goes to the film, to be counted.
INLINE void go_on(const Path& path, Bounce& bounce) {
    if (is_finite(average(path.throughput) + average(path.ray.direction))) {
        bounce.continues = largest(path.throughput) > 0.0f;
    } else {
        bounce.found = splat(float_of(0x7fc00000));
    }
}

// For a direction from a specular lobe. False if the path may not go on.
INLINE bool follow_specular(const Scene& scene, Path& path, const Hit& hit, const Surface& surface,
                            const Interface& interface, Vec3 wi) {
    const bool is_reflected = dot(interface.bsdf.geometric_normal, wi) > 0.0f;
    if (is_transparent(scene, surface) && !is_reflected && is_see_through(interface.bsdf))
        return pass_through_glass(scene, path, hit, surface, interface);
    // Light samples have already brought what lies behind glass that casts no shadow.
    if (mends_visibility(scene) && surface.flags & RAY_SHADOW && !is_reflected && path.pdf > 0.0f) {
        leave_light_to_samples(path);
    } else {
        path.pdf = is_seen_directly(path) ? SEEN_DIRECTLY : SEEN_SPECULARLY;
    }
    turn_at_layers(scene, path, hit, surface, interface, wi, LABEL_SINGULAR | (is_reflected ? 0 : LABEL_TRANSMIT));
    return true;
}

INLINE void scatter(const Scene& scene, Path& path, const Hit& hit, const Surface& surface, const Interface& interface,
                    const Strategy& strategy, Vec4 u, Bounce& bounce) {
    const Bsdf& bsdf = interface.bsdf;
    DirectionSample next;
    if (asks_guide(scene, strategy, u)) {
        next = {guided_direction(scene, strategy, bounce.place, u), true, false, {}, 1.0f};
    } else {
        next = sample_direction(scene, bsdf, u.z, unguided_numbers(scene, strategy, u));
    }
    if (!next.valid) return;

    if (next.delta) {
        weigh_specular(scene, path, strategy, next.delta_weight);
        if (shares_out(scene, path)) bounce.ray_shares = {{}, splat(dot(next.wi, bsdf.geometric_normal) > 0.0f)};
        bounce.is_cut_short_in_glass = !follow_specular(scene, path, hit, surface, interface, next.wi);
        if (bounce.is_cut_short_in_glass) return;
    } else {
        const BsdfValue scattered = evaluate(scene, bsdf, next.wi);
        const float pdf = scatter_pdf(scene, strategy, bounce.place, scattered.pdf, next.wi) * strategy.survival_chance;
        if (!(pdf > 1e-30f)) return;
        const float u_kind = counts_ray_kinds(scene) ? draw_for(path, Choice::RAY_KIND).x : 0.0f;
        const bool is_reflected = dot(next.wi, bsdf.geometric_normal) > 0.0f;
        const KindSample chosen = sample_kind(scene, bsdf, next.wi, is_reflected, scattered.value, 0, u_kind);
        if (shares_out(scene, path)) bounce.ray_shares = shares_of(scene, bsdf, next.wi, is_reflected, scattered.value);
        weigh_scattered(scene, path, strategy, chosen.value, scattered.pdf, pdf);
        bounce.cosine = dot(next.wi, bsdf.normal);
        bounce.density = pdf;
        const u32 label = (chosen.kind == RAY_DIFFUSE ? LABEL_DIFFUSE : LABEL_GLOSSY) |
                          (chosen.kind == RAY_TRANSMISSION ? LABEL_TRANSMIT : 0);
        turn_at_layers(scene, path, hit, surface, interface, next.wi, label);
    }
    go_on(path, bounce);
}
