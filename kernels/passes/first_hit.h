// What a sample's first ray meets: its part, albedo and normal.
#pragma once
#include "integrator.h"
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

// Sets `first` from the first surface. A denoiser needs the edges that the pixel shows, so the result is of the first
// that is neither a mirror nor clear glass, and its albedo includes what glows.
INLINE Appearance look_along(const Scene& scene, Path path, Hit hit, Appearance& first) {
    const Passes& passes = scene.frame.passes;
    const bool follows = passes.denoising_albedo || passes.denoising_normal;
    const u32 last = follows ? lesser(scene.frame.max_bounces, MOST_MIRRORS_FOLLOWED) : 0;
    for (u32 depth = 0; !is_miss(hit); ++depth) {
        const Surface surface = surface_at(scene, hit, path.ray.time);
        if (!(surface.area > 0.0f)) return {};
        const SurfacePoint& point = surface.point;
        const MaterialInputs inputs = material_inputs(scene, point);
        const Bsdf bsdf = make_bsdf(scene, inputs, point.geometric_normal, -path.ray.direction);
        Vec3 colour = inputs.base_colour;
        if (depth == 0) first = {colour, bsdf.normal};

        DirectionSample next = {};
        if (depth < last && !bsdf.has_non_specular) {
            // The numbers that `shade_path` draws, so that both take the same way through glass.
            const Vec4 u = draw(path.sampler, 2 * depth + 2);
            next = sample_direction(scene, bsdf, u.z, {u.x, u.y});
        }
        if (!next.valid || !next.delta) {
            if (surface.emits && !is_unlit(scene, point.material)) {
                const bool front = dot(point.geometric_normal, path.ray.direction) < 0.0f;
                colour = colour + emission(scene, point.material, point.attributes, front);
            }
            return {path.throughput * colour, bsdf.normal};
        }
        path.throughput = path.throughput * next.delta_weight;
        path.ray = {spawn_point(surface, next.wi), surface.id, next.wi, FAR, surface.time};
        hit = closest_hit(scene, path.ray);
    }
    return {path.throughput * sky_towards(scene, path.ray.direction).radiance, {}};
}

// Sets a sample's value in every pass but the image, before its first hit is shaded.
INLINE void record_first_hit(const Scene& scene, const Path& path, const Hit& hit, PassSamples pass_samples) {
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
    if (!(passes.clear && is_transparent(scene, part))) beyond = look_along(scene, path, hit, first);
    record_appearance(pass_samples, passes.albedo, passes.normal, first);
    record_appearance(pass_samples, passes.denoising_albedo, passes.denoising_normal, beyond);
}
