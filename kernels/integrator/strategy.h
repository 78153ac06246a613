// How a path's effort is spent at a surface: roulette, and how far the guide is trusted.
#pragma once
#include "integrator/path.h"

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

// Where the guide knows the light, roulette goes by the share of the pixel that the path is expected to bring (Vorba
// and Krivanek, 2016). Elsewhere it goes by throughput, unless the guide has been there to lower it on purpose.
template <bool TRAINING>
INLINE Strategy choose_strategy(const Scene& scene, Path& path, const Surface& surface, const Bsdf& bsdf,
                                Bounce& bounce) {
    const float reflected = largest(path.throughput) * (bsdf.chances.diffuse < 1.0f ? 1.0f : largest(bsdf.diffuse));
    Strategy strategy = {1.0f, 0.0f, 1.0f};
    if (path.expected == 0.0f && path.depth >= ROULETTE_FROM) strategy.survival_chance = square_root(reflected);
    if (uses(scene, FEATURE_GUIDING) && bsdf.chances.diffuse > 0.25f && average(bsdf.diffuse) > 0.0f) {
        bounce.albedo = average(bsdf.diffuse) * reciprocal(bsdf.chances.diffuse);
        bounce.place = find_in_guide(scene, surface.position, bsdf.geometric_normal);
        if (is_trained(bounce.place)) {
            const float worth = average(path.throughput * bsdf.diffuse) * reciprocal(bsdf.chances.diffuse) *
                                bounce.place.entry.radiance;
            if (path.expected == 0.0f) path.expected = greater(worth, 1e-20f);
            const float share = worth * reciprocal(path.expected) * ROULETTE_WINDOW;
            strategy.survival_chance = greater(share, 0.1f);
            strategy.guide_chance = bounce.place.entry.guide_chance * (1.0f / CHANCE_STEPS) * bsdf.chances.diffuse;
            if (!TRAINING) strategy.light_chance = bounce.place.entry.light_chance * (1.0f / CHANCE_STEPS);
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
