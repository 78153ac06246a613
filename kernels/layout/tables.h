// What the material looks up rather than works out. scripts/generate/material_tables.cpp computes it.
//
// Each axis runs from 0 to 1, ends included, and the first named varies fastest. A cosine's axis is its square root.
#pragma once
#include "layout/types.h"

constexpr u32 LOBE_STEPS = 32;
constexpr u32 LOBE_ENTRIES = LOBE_STEPS * LOBE_STEPS;

// Slice k is for the index of refraction at which (eta - 1) / (eta + 1) is k^2 / 180. So the last is for 3.5, and the
// usual 1.5 has one to itself.
constexpr u32 ETA_SLICES = 11;
constexpr u32 USUAL_ETA_SLICE = 6;
constexpr u32 DIELECTRIC_COSINES = 24;
constexpr u32 DIELECTRIC_ROUGHNESSES = 16;
constexpr u32 DIELECTRIC_ENTRIES = DIELECTRIC_COSINES * DIELECTRIC_ROUGHNESSES * ETA_SLICES * 2;

constexpr u32 ANISOTROPIC_COSINES = 12;
constexpr u32 ANISOTROPIC_STEPS = 8;
constexpr u32 ANISOTROPIC_ENTRIES = ANISOTROPIC_COSINES * ANISOTROPIC_STEPS * ANISOTROPIC_STEPS * ANISOTROPIC_STEPS;

struct alignas(16) TableEntry {
    Vec4 value;
};

struct alignas(16) Tables {
    // The linear value of each 8-bit sRGB code.
    float srgb[256];
    // By cosine and roughness: the albedo of white GGX, its mean over all directions, the albedo of white sheen, and
    // the projected area of the sheen's fibres.
    TableEntry lobes[LOBE_ENTRIES];
    // By cosine, roughness, slice, and outside or inside: a `DielectricAlbedo`.
    TableEntry dielectric[DIELECTRIC_ENTRIES];
    // By cosine, roughness, the cosine of the azimuth, and strength: the albedo of white anisotropic GGX, then
    // `DielectricAlbedo::reflected_rim` at slices 3, 6 and 10.
    TableEntry anisotropic[ANISOTROPIC_ENTRIES];
};
