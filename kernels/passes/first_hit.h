// What a sample's first ray meets: its part, its colours, its normal, its mist and its AOVs.
#pragma once
#include "integrator/shade.h"
#include "passes/routes.h"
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
        const Surface surface = surface_at(scene, hit, path.ray);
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
        const Surface surface = surface_at(scene, hit, path.ray);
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

INLINE void record_colours(const Scene& scene, PassSamples pass_samples, Vec3 diffuse, Vec3 glossy, Vec3 transmission) {
    const u32* blocks = scene.frame.passes.lobe_colours;
    add_to_block(pass_samples, blocks[LOBE_PASS_DIFFUSE], diffuse);
    add_to_block(pass_samples, blocks[LOBE_PASS_GLOSSY], glossy);
    add_to_block(pass_samples, blocks[LOBE_PASS_TRANSMISSION], transmission);
}

// They have no closed form, so a few even samples of the lobes measure them.
OUTLINED void record_layers(const Scene& scene, const Path& path, const Hit& hit, const Surface& surface,
                            PassSamples pass_samples) {
    constexpr u32 SAMPLES = 4;
    const Interface interface = interface_at(scene, path.media, hit, surface.point, -path.ray.direction);
    Bsdf rest = interface.bsdf;
    rest.diffuse = {};
    const Vec4 u = draw_for(path, Choice::DISTANCE);
    Vec3 reflected = {}, transmitted = {};
    for (u32 index = 0; index < SAMPLES; ++index) {
        const Vec2 own = {fraction(fmaf(index, 0.618034f, u.x)), fraction(fmaf(index, 0.414214f, u.y))};
        const DirectionSample next = sample_direction(scene, rest, (index + u.z) * (BELOW_ONE / SAMPLES), own);
        if (!next.valid) continue;
        const BsdfValue value = next.delta ? BsdfValue{next.delta_weight, 1.0f} : evaluate(scene, rest, next.wi);
        Vec3& sum = dot(next.wi, rest.geometric_normal) > 0.0f ? reflected : transmitted;
        if (value.pdf > 1e-30f) sum = sum + value.value / (value.pdf * SAMPLES);
    }
    record_colours(scene, pass_samples, interface.bsdf.diffuse, reflected, transmitted);
}

OUTLINED void record_graph(const Scene& scene, const Path& path, const Hit& hit, const Surface& surface,
                           PassSamples pass_samples) {
    const Passes& passes = scene.frame.passes;
    GraphInterface interface;
    meet_graph(scene, path, hit, surface, PROGRAM_SURFACE, interface);
    const LobeSummary lobes = summarise_lobes(scene, interface.point, interface.closures);
    // Only this share of the rays has stopped here.
    const Vec3 weight = path.throughput / clamp(1.0f - average(interface.closures.transparency), 1e-6f, 1.0f);
    record_colours(scene, pass_samples, weight * lobes.diffuse, weight * lobes.glossy, weight * lobes.transmission);
    for (u32 aov = 0; aov < passes.aovs; ++aov) {
        interface.point.aov = aov;
        run_shader(scene, shader_of(scene, surface), PROGRAM_AOV, interface.point, interface.closures);
        const Vec3 value = each(interface.closures.emission, [](float part) { return is_finite(part) ? part : 0.0f; });
        add_to_block(pass_samples, passes.first_aov + 2 * aov, value);
        add_to_block(pass_samples, passes.first_aov + 2 * aov + 1, -value);
    }
}

INLINE void record_lobe_passes(const Scene& scene, const Path& path, const Hit& hit, bool is_hidden,
                               PassSamples pass_samples) {
    const Passes& passes = scene.frame.passes;
    if (is_miss(hit)) return add_to_block(pass_samples, passes.mist, splat(1.0f));
    const Surface surface = surface_at(scene, hit, path.ray);
    const Camera& camera = scene.frame.camera;
    const float distance =
        camera.orthographic ? depth_of(scene, surface.position) : length(surface.position - camera.position);
    const float mist = saturate(safe_divide(distance - passes.mist_start, passes.mist_depth));
    add_to_block(pass_samples, passes.mist, splat(safe_power(mist, passes.mist_power)));
    if (is_hidden || !(surface.area > 0.0f)) return;
    by_material(
        scene, surface.point.material, [&] { record_graph(scene, path, hit, surface, pass_samples); },
        [&] { record_layers(scene, path, hit, surface, pass_samples); });
}

// Sets a sample's value in every pass but the image, before its first hit is shaded.
INLINE void record_first_hit(const Scene& scene, Path path, Hit hit, PassSamples pass_samples) {
    const Passes& passes = scene.frame.passes;
    for (u32 number = 1; number < passes.colour_blocks; ++number) pass_sample(pass_samples, number) = {};
    const bool wants_part = passes.clear || passes.object_ids || passes.material_ids || passes.first_catcher;
    const bool wants_look = passes.albedo || passes.normal || passes.denoising_albedo || passes.denoising_normal;
    if (!(wants_part || wants_look || uses(scene, FEATURE_LOBE_PASSES))) return;
    skip_holes(scene, path, hit);
    u32 part = NONE;
    if (wants_part) {
        part = part_of(scene, hit);
        pass_sample(pass_samples, passes.colour_blocks) = {{}, part};
    }
    const bool is_hidden =
        (passes.clear && is_held_out(scene, part)) ||
        (uses(scene, FEATURE_SHADOW_CATCHERS) && part != NONE && load(&part_at(scene, part).is_catcher));
    if (uses(scene, FEATURE_LOBE_PASSES)) record_lobe_passes(scene, path, hit, is_hidden, pass_samples);
    if (!wants_look) return;
    Appearance first = {};
    Appearance beyond = {};
    if (!is_hidden) beyond = look_along(scene, path, hit, first);
    record_appearance(pass_samples, passes.albedo, passes.normal, first);
    record_appearance(pass_samples, passes.denoising_albedo, passes.denoising_normal, beyond);
}
