// How a path's effort is spent at a surface: roulette, and how far the guide is trusted.
#pragma once
#include "integrator/path.h"
#include "shader/closures/summary.h"

// The first bounce at which an unguided path may be ended.
constexpr u32 ROULETTE_FROM = 2;
// Roulette spares a guided path while its expected radiance is above the pixel's divided by this.
constexpr float ROULETTE_WINDOW = 2.5f;

struct Strategy {
    float light_chance;
    // The chance that the guide chooses the next direction, and not the BSDF.
    float guide_chance;
    float survival_chance;
};

// The guide's chance suits a noisy rest of the path. What the camera sees may have none, and a sample that is skipped
// there spoils the stratification of the others. So only places that lights hardly reach keep a low chance.
INLINE float light_chance_at(const Path& path, const GuideEntry& entry) {
    const float chance = entry.light_chance * (1.0f / CHANCE_STEPS);
    return is_seen_directly(path) ? lesser(chance * chance * (1.0f / LEAST_LIGHT_CHANCE), 1.0f) : chance;
}

// Where the guide knows the light, roulette goes by the share of the pixel that the path is expected to bring (Vorba
// and Krivanek, 2016). Elsewhere it goes by throughput, unless the guide has been there to lower it on purpose.
template <bool TRAINING>
INLINE Strategy choose_strategy(const Scene& scene, Path& path, Vec3 position, Vec3 facing_normal,
                                const DiffusePart& diffuse, Bounce& bounce) {
    if (follows_cycles(scene) && uses(scene, FEATURE_CLAMP) && path.depth >= ROULETTE_FROM)
        path.clamp_gain *= reciprocal(clamp(square_root(largest(path.throughput) * path.clamp_gain), 1e-6f, 1.0f));
    const float reflected = largest(path.throughput) * (diffuse.chance < 1.0f ? 1.0f : largest(diffuse.albedo));
    Strategy strategy = {1.0f, 0.0f, 1.0f};
    if (path.expected == 0.0f && path.depth >= ROULETTE_FROM) strategy.survival_chance = square_root(reflected);
    if (uses(scene, FEATURE_GUIDING) && diffuse.chance > 0.25f && average(diffuse.albedo) > 0.0f) {
        bounce.albedo = average(diffuse.albedo) * reciprocal(diffuse.chance);
        bounce.place = find_in_guide(scene, position, facing_normal);
        if (is_trained(bounce.place)) {
            const float worth =
                average(path.throughput * diffuse.albedo) * reciprocal(diffuse.chance) * bounce.place.entry.radiance;
            if (path.expected == 0.0f) path.expected = greater(worth, 1e-20f);
            const float share = worth * reciprocal(path.expected) * ROULETTE_WINDOW;
            strategy.survival_chance = greater(share, 0.1f);
            strategy.guide_chance = bounce.place.entry.guide_chance * (1.0f / CHANCE_STEPS) * diffuse.chance;
            if (!TRAINING) strategy.light_chance = light_chance_at(path, bounce.place.entry);
        }
    }
    // No path may go on for ever between mirrors.
    strategy.survival_chance = lesser(strategy.survival_chance, path.depth < 16 ? 1.0f : 0.95f);
    return strategy;
}

INLINE float scatter_pdf(const Scene& scene, const Strategy& strategy, const GuidePlace& place, float bsdf_pdf,
                         Vec3 wi) {
    if (!uses(scene, FEATURE_GUIDING) || strategy.guide_chance == 0.0f) return bsdf_pdf;
    return mix(bsdf_pdf, guide_pdf(scene, place, bin_of(place, wi)), strategy.guide_chance);
}

// `u` is the path's draw for its direction, here and in the next two.
INLINE bool asks_guide(const Scene& scene, const Strategy& strategy, Vec4 u) {
    return uses(scene, FEATURE_GUIDING) && u.x < strategy.guide_chance;
}

INLINE Vec3 guided_direction(const Scene& scene, const Strategy& strategy, const GuidePlace& place, Vec4 u) {
    return sample_guide(scene, place, {u.x * reciprocal(strategy.guide_chance), u.y});
}

INLINE Vec2 unguided_numbers(const Scene& scene, const Strategy& strategy, Vec4 u) {
    const float guided = strategy.guide_chance;
    return {uses(scene, FEATURE_GUIDING) ? (u.x - guided) * reciprocal(1.0f - guided) : u.x, u.y};
}

// For a direction from a specular lobe, which carries `weight`.
INLINE void weigh_specular(const Scene& scene, Path& path, const Strategy& strategy, Vec3 weight) {
    const float chance = (1.0f - strategy.guide_chance) * strategy.survival_chance;
    path.throughput = path.throughput * weight / chance;
    if (follows_cycles(scene)) path.clamp_gain *= chance;
}

// For any other. It was drawn with the density `pdf`, where the lobes alone would give it `bsdf_pdf`.
INLINE void weigh_scattered(const Scene& scene, Path& path, const Strategy& strategy, Vec3 value, float bsdf_pdf,
                            float pdf) {
    path.throughput = path.throughput * value / pdf;
    if (!follows_cycles(scene)) {
        path.pdf = pdf * reciprocal(strategy.light_chance);
        return;
    }
    path.pdf = greater(bsdf_pdf, LEFT_TO_LIGHT_SAMPLES);
    path.history.least_pdf = lesser(path.history.least_pdf, bsdf_pdf);
    path.clamp_gain *= pdf * reciprocal(path.pdf);
}
