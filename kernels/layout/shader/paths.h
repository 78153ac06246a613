// The opcodes that ask about the path.
#pragma once
#include "layout/shader/program.h"

// Gives 1 or 0 for: camera, shadow, diffuse, glossy, singular, reflection, transmission and volume scatter.
constexpr u32 OP_RAY_KINDS = FAMILY_PATHS * FAMILY_OPCODES;
// Gives the ray's length, its depth, and the diffuse, glossy, transparent and transmission bounces.
constexpr u32 OP_RAY_COUNTS = OP_RAY_KINDS + 1;
// From a strength and a smoothing, gives the strengths that fall off as the square, linearly and not at all.
constexpr u32 OP_LIGHT_FALLOFF = OP_RAY_KINDS + 2;
