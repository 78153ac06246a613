// What a shader gives. scattering.h evaluates and samples its lobes, and summary.h describes them.
#pragma once
#include "lobes/facets.h"

// A shader may make more, and list.h then keeps a random choice of them.
constexpr u32 MAX_LOBES = 8;

struct Closures {
    Vec3 emission;
    // The share of light that goes straight through.
    Vec3 transparency;
    float holdout;
    // Of a volume. Its lobes are then phase functions, whose weights are coefficients of scattering.
    Vec3 extinction;
    // The sum of its lobes' mean albedos: what to weigh against the mean of `transparency`. 0 if it has no lobe.
    float importance;
    // The LABEL_ bits that a sample may have.
    u32 labels;
    u32 count;
    Lobe lobes[MAX_LOBES];
};

INLINE void clear(Closures& closures) {
    closures.emission = closures.transparency = {};
    if (may_use(FEATURE_VOLUMES)) closures.extinction = {};
    closures.holdout = closures.importance = 0.0f;
    closures.labels = closures.count = 0;
}

INLINE bool has_non_specular(const Closures& closures) { return closures.labels & (LABEL_DIFFUSE | LABEL_GLOSSY); }
INLINE bool transmits(const Closures& closures) { return closures.labels & LABEL_TRANSMIT; }

// Filter Glossy: leaves no lobe's facets smoother than this. As in Cycles, their weights stay as they were.
INLINE void blur_lobes(Closures& closures, float least_alpha) {
    if (!(least_alpha > 0.0f)) return;
    for (u32 index = 0; index < closures.count; ++index) {
        if (is_model(closures.lobes[index], LobeModel::HAIR, FEATURE_HAIR_LOBES)) {
            Hair& hair = closures.lobes[index].hair;
            hair.first_variance = greater(hair.first_variance, least_alpha);
            hair.variance = greater(hair.variance, least_alpha);
            hair.spread = greater(hair.spread, least_alpha);
        }
        if (!has_facets(closures.lobes[index])) continue;
        Facets& facets = closures.lobes[index].facets;
        facets.alpha = {greater(facets.alpha.x, least_alpha), greater(facets.alpha.y, least_alpha)};
        if (!is_sharp(facets)) closures.labels |= LABEL_GLOSSY;
    }
}
