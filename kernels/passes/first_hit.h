// What a sample's first ray meets: its part, albedo and normal.
#pragma once
#include "integrator/shade.h"
#include "passes/parts.h"
#include "passes/samples.h"
#include "trace/bvh.h"

constexpr u32 MOST_MIRRORS_FOLLOWED = 8;

struct Appearance {
    Vec3 albedo;
    Vec3 normal;
};

// Sums have no sign, so 1 is added to a normal.
INLINE void record_appearance(PassSamples pass_samples, u32 albedo, u32 normal, const Appearance& seen) {
    const Vec3 colour = {lesser(seen.albedo.x, 1.0f), lesser(seen.albedo.y, 1.0f), lesser(seen.albedo.z, 1.0f)};
    if (albedo) pass_sample(pass_samples, albedo) = {colour, 0};
    if (normal) pass_sample(pass_samples, normal) = {seen.normal + splat(1.0f), 0};
}

// Takes the ray through the holes of counted cutouts, as `shade_path` will, and through each graph as often as that is
// transparent. So a surface has its share of a pixel's ids, albedo and normal.
INLINE void skip_holes(const Scene& scene, Path& path, Hit& hit) {
    const bool has_graphs = uses(scene, FEATURE_GRAPHS) && uses(scene, FEATURE_TRANSPARENT_SURFACES);
    while ((uses(scene, FEATURE_COUNTED_CUTOUTS) || has_graphs) && !is_miss(hit)) {
        const Surface surface = surface_at(scene, hit, path.ray.time);
        const Vec3 passed = transparency_along(scene, path, hit, surface);
        const bool is_clear = has_graphs && draw_for(path, Choice::DIRECTION).z < average(passed);
        if (!(is_clear || is_hole(scene, path.ray, surface)) || !pass_through(scene, path, hit, surface)) return;
        if (is_clear) path.throughput = path.throughput * passed / lesser(average(passed), 1.0f);
        hit = closest_hit(scene, path.ray);
    }
}

struct Glance {
    Appearance own;
    Vec3 glow;
    // The path has been sent on, to what the surface shows as a mirror or as glass.
    bool is_followed;
};

// Both kinds draw the numbers that `shade_path` does, to take the same way through glass.
INLINE Glance glance_at_layers(const Scene& scene, Path& path, const Hit& hit, const Surface& surface, bool follows) {
    const Interface interface = interface_at(scene, path.media, hit, surface.point, -path.ray.direction);
    const Bsdf& bsdf = interface.bsdf;
    const Appearance own = {interface.base_colour, bsdf.normal};
    DirectionSample next = {};
    if (follows && !bsdf.has_non_specular) {
        const Vec4 u = draw_for(path, Choice::DIRECTION);
        next = sample_direction(scene, bsdf, u.z, {u.x, u.y});
    }
    if (!next.valid || !next.delta || !follow_specular(scene, path, hit, surface, interface, next.wi)) {
        const bool glows = surface.flags & TRIANGLE_EMITS && !is_unlit(scene, surface.point.material);
        return {own, glows ? emission_seen_by(scene, path, surface) : Vec3{}, false};
    }
    path.throughput = path.throughput * next.delta_weight;
    return {own, {}, true};
}

INLINE Glance glance_at_graph(const Scene& scene, Path& path, const Hit& hit, const Surface& surface, bool follows) {
    constexpr float SHARP_ENOUGH = 0.75f;
    GraphInterface interface;
    meet_graph(scene, path, hit, surface, PROGRAM_SURFACE, interface);
    const Closures& closures = interface.closures;
    const LobeSummary lobes = summarise_lobes(scene, interface.point, closures);
    // Only this share of the rays has stopped here.
    const float alpha = clamp(1.0f - average(closures.transparency), 1e-6f, 1.0f);
    const Appearance own = {(lobes.diffuse + lobes.glossy + lobes.transmission) / alpha, lobes.normal};
    LobeSample next = {};
    if (follows && lobes.sharp_importance > SHARP_ENOUGH * closures.importance) {
        const Vec4 u = draw_for(path, Choice::DIRECTION);
        const float u_lobe = clamp((u.z - (1.0f - alpha)) / alpha, 0.0f, BELOW_ONE);
        next = sample_lobes(scene, interface.point, closures, u_lobe, {u.x, u.y});
    }
    if (!(next.label & (LABEL_SINGULAR | LABEL_GLOSSY))) return {own, closures.emission / alpha, false};
    path.throughput = path.throughput * own.albedo;
    path.pdf = SEEN_DIRECTLY;
    turn_at_graph(scene, path, hit, surface, next);
    return {own, {}, true};
}

// Sets `first` from the first surface. A denoiser needs the edges that the pixel shows, so the result is of the first
// that is neither a mirror nor clear glass, and its albedo includes what glows.
INLINE Appearance look_along(const Scene& scene, Path path, Hit hit, Appearance& first) {
    const Passes& passes = scene.frame.passes;
    const u32 last = passes.denoising_albedo || passes.denoising_normal ? MOST_MIRRORS_FOLLOWED : 0;
    for (u32 followed = 0; !is_miss(hit); ++followed) {
        const Surface surface = surface_at(scene, hit, path.ray.time);
        if (!(surface.area > 0.0f)) return {};
        const bool follows = followed < last && may_scatter(scene, path);
        const Glance glance = by_material(
            scene, surface.point.material, [&] { return glance_at_graph(scene, path, hit, surface, follows); },
            [&] { return glance_at_layers(scene, path, hit, surface, follows); });
        if (followed == 0) first = glance.own;
        if (!glance.is_followed) return {path.throughput * (glance.own.albedo + glance.glow), glance.own.normal};
        hit = closest_hit(scene, path.ray);
        skip_holes(scene, path, hit);
    }
    return {sky_seen_by(scene, path), {}};
}

// Sets a sample's value in every pass but the image, before its first hit is shaded.
INLINE void record_first_hit(const Scene& scene, Path path, Hit hit, PassSamples pass_samples) {
    skip_holes(scene, path, hit);
    const Passes& passes = scene.frame.passes;
    for (u32 number = 1; number < passes.colour_blocks; ++number) pass_sample(pass_samples, number) = {};
    u32 part = NONE;
    if (passes.clear || passes.object_ids || passes.material_ids) {
        part = part_of(scene, hit);
        pass_sample(pass_samples, passes.colour_blocks) = {{}, part};
    }
    if (!(passes.albedo || passes.normal || passes.denoising_albedo || passes.denoising_normal)) return;
    Appearance first = {};
    Appearance beyond = {};
    if (!(passes.clear && is_held_out(scene, part))) beyond = look_along(scene, path, hit, first);
    record_appearance(pass_samples, passes.albedo, passes.normal, first);
    record_appearance(pass_samples, passes.denoising_albedo, passes.denoising_normal, beyond);
}
