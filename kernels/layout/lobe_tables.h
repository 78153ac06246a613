// What the lobes of node graphs look up. It follows `Tables` in SLOT_TABLES, and scripts/generate/lobe_tables.cpp
// computes it.
//
// Each axis runs from 0 to 1, ends included, and the first named varies fastest. The grids are those of Cycles, so that
// the two interpolate alike. An index's axis is the fourth root of its reflectance head on.
#pragma once
#include "layout/tables.h"

constexpr u32 FINE_STEPS = 32;
constexpr u32 FINE_PLANE = FINE_STEPS * FINE_STEPS;
constexpr u32 COARSE_STEPS = 16;
constexpr u32 COARSE_PLANE = COARSE_STEPS * COARSE_STEPS;
constexpr u32 COARSE_CUBE = COARSE_PLANE * COARSE_STEPS;
constexpr u32 GLASS_MEANS = 2 * COARSE_PLANE;
constexpr u32 GLASS_ALBEDOS = 2 * COARSE_CUBE;

constexpr u32 SPECTRUM_STEPS = 512;
constexpr u32 SPECTRUM_ENTRIES = 2 * SPECTRUM_STEPS;
// In nanometres. Light that has gone further than this no longer interferes.
constexpr u32 LONGEST_PATH_DIFFERENCE = 9549;

struct alignas(16) LobeTables {
    // By roughness and cosine: the albedo of white GGX. Then by roughness: its mean over all directions.
    float ggx[FINE_PLANE];
    float mean_ggx[FINE_STEPS];
    // The same for clear glass, with two more axes: its index, and outside or inside.
    float glass[GLASS_ALBEDOS];
    float mean_glass[GLASS_MEANS];
    // By roughness, cosine and index: the mean of `dielectric_rise` over the facets that reflect wo outwards.
    float dielectric_rise[COARSE_CUBE];
    // By roughness and cosine: the same of `metal_rise`.
    float metal_rise[COARSE_PLANE];
    // By cosine and roughness: the stretch, the shear and the albedo of a layer of fibres.
    TableEntry microfibres[FINE_PLANE];
    // By real or imaginary part, and path difference: the Fourier transform of each channel's response to light.
    TableEntry spectrum[SPECTRUM_ENTRIES];
};
