// The opcodes that add to a shader's result. The first operand of each is its weight.
#pragma once
#include "layout/shader/program.h"

// A radiance.
constexpr u32 OP_EMISSION = FAMILY_CLOSURES * FAMILY_OPCODES;
// A colour.
constexpr u32 OP_TRANSPARENT = OP_EMISSION + 1;
constexpr u32 OP_HOLDOUT = OP_EMISSION + 2;

// The rest go on with a word of BSDF_ bits, a normal, and a colour. What one of those bits names is there only with it.

// Diffuse roughness.
constexpr u32 OP_DIFFUSE = OP_EMISSION + 3;
constexpr u32 OP_TRANSLUCENT = OP_EMISSION + 4;
// Roughness and anisotropy.
constexpr u32 OP_GLOSSY = OP_EMISSION + 5;
// Roughness, anisotropy, the edge's tint and a film. With BSDF_CONDUCTOR, the two colours are a complex index.
constexpr u32 OP_METALLIC = OP_EMISSION + 6;
// Roughness, an index and a film.
constexpr u32 OP_GLASS = OP_EMISSION + 7;
// Roughness and an index.
constexpr u32 OP_REFRACTION = OP_EMISSION + 8;
// Roughness.
constexpr u32 OP_SHEEN = OP_EMISSION + 9;
constexpr u32 OP_VELVET = OP_EMISSION + 10;
// Size and smoothness.
constexpr u32 OP_DIFFUSE_TOON = OP_EMISSION + 11;
constexpr u32 OP_GLOSSY_TOON = OP_EMISSION + 12;
// Sheen, a coat, roughness, anisotropy, the specular tint, a film, metal, an index, transmission, the specular level,
// subsurface scattering and diffuse roughness.
constexpr u32 OP_PRINCIPLED = OP_EMISSION + 13;
// Sheen and a coat, under which the colour is a radiance.
constexpr u32 OP_COVERED_EMISSION = OP_EMISSION + 14;
// The origin of the ray that goes on, and its direction, or zero for that of the ray that came.
constexpr u32 OP_PORTAL = OP_EMISSION + 15;
// Roughness, an index, and what BSDF_SUBSURFACE has after its weight and its index.
constexpr u32 OP_SUBSURFACE = OP_EMISSION + 16;
// The colour is what the fibre absorbs. Roughness along it, round it and of its first reflection, a tilt and an index.
constexpr u32 OP_HAIR = OP_EMISSION + 17;
// Roughness along the fibre and round it, a tilt, and a tangent, or zero for the surface's own.
constexpr u32 OP_HAIR_REFLECTION = OP_EMISSION + 18;
constexpr u32 OP_HAIR_TRANSMISSION = OP_EMISSION + 19;

// Of a volume. These have no word of bits, and no normal. Coefficients are for a unit of length.
constexpr u32 OP_EXTINCTION = OP_EMISSION + 20;
// A coefficient of scattering, and the two parameters of Draine's phase function.
constexpr u32 OP_PHASE = OP_EMISSION + 21;

// A BSDF again. A FACETS_ word, two alphas, an index, two colours as `Facets` has them, a tangent and a film. With
// FACETS_F82, the second colour tints the edge.
constexpr u32 OP_FACETS = OP_EMISSION + 22;

constexpr u32 FACETS_DIELECTRIC = 0;
constexpr u32 FACETS_GLASS = 1;
constexpr u32 FACETS_REFRACTION = 2;
constexpr u32 FACETS_F82 = 3;
constexpr u32 FACETS_CONDUCTOR = 4;

constexpr u32 BSDF_NORMAL = 1 << 0;
constexpr u32 BSDF_DIFFUSE_ROUGHNESS = 1 << 1;
// Its strength, its rotation in turns, and a tangent.
constexpr u32 BSDF_ANISOTROPY = 1 << 2;
// Its thickness in nanometres, and its index.
constexpr u32 BSDF_FILM = 1 << 3;
// Its weight, its tint and its roughness.
constexpr u32 BSDF_SHEEN = 1 << 4;
// Its weight, its tint, its roughness, its index, and with the next bit its normal.
constexpr u32 BSDF_COAT = 1 << 5;
constexpr u32 BSDF_COAT_NORMAL = 1 << 6;
// The weight of each.
constexpr u32 BSDF_METAL = 1 << 7;
constexpr u32 BSDF_TRANSMISSION = 1 << 8;

// Without either of these, facets are GGX.
constexpr u32 BSDF_BECKMANN = 1 << 9;
constexpr u32 BSDF_ASHIKHMIN = 1 << 10;
// Light that bounces among the facets is given back.
constexpr u32 BSDF_MULTISCATTER = 1 << 11;
constexpr u32 BSDF_CONDUCTOR = 1 << 12;
// The film leaves metal bare, as it did before Blender 5.
constexpr u32 BSDF_BARE_METAL = 1 << 13;
// Normals are used as they are given: Bump Map Correction is off.
constexpr u32 BSDF_UNCORRECTED = 1 << 14;
// Its weight, its index (or 0 for the surface's), its radius and its anisotropy.
constexpr u32 BSDF_SUBSURFACE = 1 << 15;
// Without either of these, subsurface scattering is a plain random walk.
constexpr u32 BSDF_SKIN = 1 << 16;
constexpr u32 BSDF_BURLEY = 1 << 17;
// OP_FACETS or OP_SHEEN adds no lobe, and has its albedo as a result.
constexpr u32 BSDF_ONLY_ALBEDO = 1 << 18;
// OP_SUBSURFACE begins with a colour that filters its light, and is no part of its albedo.
constexpr u32 BSDF_FILTERED = 1 << 19;
