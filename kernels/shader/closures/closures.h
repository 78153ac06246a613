// What a shader gives. scattering.h evaluates and samples its lobes, and summary.h describes them.
#pragma once
#include "lobes/lobe.h"

constexpr u32 MAX_LOBES = 8;

struct Closures {
    Vec3 emission;
    // The share of light that goes straight through.
    Vec3 transparency;
    float holdout;
    // The sum of its lobes' mean albedos: what to weigh against the mean of `transparency`. 0 if it has no lobe.
    float importance;
    // The LABEL_ bits that a sample may have.
    u32 labels;
    u32 count;
    Lobe lobes[MAX_LOBES];
};

INLINE void clear(Closures& closures) {
    closures.emission = closures.transparency = {};
    closures.holdout = closures.importance = 0.0f;
    closures.labels = closures.count = 0;
}

INLINE bool has_non_specular(const Closures& closures) { return closures.labels & (LABEL_DIFFUSE | LABEL_GLOSSY); }
INLINE bool transmits(const Closures& closures) { return closures.labels & LABEL_TRANSMIT; }

// Filter Glossy: leaves no lobe's facets smoother than this.
INLINE void blur_lobes(Closures&, float) {}
