// The opcodes of the procedural textures. Each comment gives the operands, and then the results.
//
// A domain is a word for its dimensions, from 1 to 4, and four coordinates, of which only the first so many count.
#pragma once
#include "layout/shader/program.h"

// A domain, a FRACTAL_ word, scale, detail, roughness, lacunarity, offset, gain and distortion. Three unrelated values.
constexpr u32 OP_NOISE = FAMILY_PATTERNS * FAMILY_OPCODES;
// A domain, words for VORONOI_, METRIC_ and CELLS_, scale, detail, roughness, lacunarity, smoothness, exponent and
// randomness. A distance or a radius, a colour, and four coordinates.
constexpr u32 OP_VORONOI = OP_NOISE + 1;
// A domain. A colour, whose red is the value.
constexpr u32 OP_WHITE_NOISE = OP_NOISE + 2;
// A point, scale, a word that says rings, the weight of each axis, a WAVE_ word, distortion, detail, the detail's scale
// and roughness, and phase. A value.
constexpr u32 OP_WAVE = OP_NOISE + 3;
// A point and scale. 0 or 1.
constexpr u32 OP_CHECKER = OP_NOISE + 4;
// A point and a GRADIENT_ word. A value.
constexpr u32 OP_GRADIENT = OP_NOISE + 5;
// Two coordinates, scale, the mortar's size and smoothness, bias, width, height, and then for offset and for squash an
// amount and a word for the rows between them. The brick's tint and the mortar's share.
constexpr u32 OP_BRICK = OP_NOISE + 6;
// A point, scale, distortion and a word for depth. A colour.
constexpr u32 OP_MAGIC = OP_NOISE + 7;
// A point, a word that says 3D, scale, frequency, anisotropy, and an orientation: a vector, or in 2D an angle in its
// first part. Value, phase and intensity.
constexpr u32 OP_GABOR = OP_NOISE + 8;
// Two coordinates, sides, roundness and a word that says to normalize. Two coordinates in the segment, and its number,
// width and rotation.
constexpr u32 OP_RADIAL_TILING = OP_NOISE + 9;

// MaterialX's. Each begins with a word for its dimensions, 2 or 3, and a point, whose unused part is 0.
// A word for 1 or 3 channels, octaves, lacunarity and the gain of each octave. The channels.
constexpr u32 OP_MATERIALX_PERLIN = OP_NOISE + 10;
// The value of its cell, and then a colour.
constexpr u32 OP_MATERIALX_CELL = OP_NOISE + 11;
// Jitter. The distances to the three nearest sites, and where the nearest is.
constexpr u32 OP_MATERIALX_WORLEY = OP_NOISE + 12;

constexpr u32 FRACTAL_FBM = 0;
constexpr u32 FRACTAL_NORMALIZED_FBM = 1;
constexpr u32 FRACTAL_MULTIFRACTAL = 2;
constexpr u32 FRACTAL_HETERO_TERRAIN = 3;
constexpr u32 FRACTAL_HYBRID = 4;
constexpr u32 FRACTAL_RIDGED = 5;

constexpr u32 VORONOI_F1 = 0;
constexpr u32 VORONOI_F2 = 1;
constexpr u32 VORONOI_SMOOTH_F1 = 2;
constexpr u32 VORONOI_EDGE = 3;
constexpr u32 VORONOI_RADIUS = 4;

constexpr u32 METRIC_EUCLIDEAN = 0;
constexpr u32 METRIC_MANHATTAN = 1;
constexpr u32 METRIC_CHEBYSHEV = 2;
constexpr u32 METRIC_MINKOWSKI = 3;

constexpr u32 CELLS_NORMALIZED = 1;
// Cells are hashed with lookup3, as before Blender 5, and not with PCG. In one dimension they always are.
constexpr u32 CELLS_LOOKUP3 = 2;

constexpr u32 WAVE_SINE = 0;
constexpr u32 WAVE_SAW = 1;
constexpr u32 WAVE_TRIANGLE = 2;

constexpr u32 GRADIENT_LINEAR = 0;
constexpr u32 GRADIENT_QUADRATIC = 1;
constexpr u32 GRADIENT_EASING = 2;
constexpr u32 GRADIENT_DIAGONAL = 3;
constexpr u32 GRADIENT_RADIAL = 4;
constexpr u32 GRADIENT_SPHERE = 5;
constexpr u32 GRADIENT_QUADRATIC_SPHERE = 6;
