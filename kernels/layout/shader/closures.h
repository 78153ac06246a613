// The opcodes that add to a shader's result. The first operand of each is its weight.
#pragma once
#include "layout/shader/program.h"

// A radiance.
constexpr u32 OP_EMISSION = FAMILY_CLOSURES * FAMILY_OPCODES;
// A colour.
constexpr u32 OP_TRANSPARENT = OP_EMISSION + 1;
constexpr u32 OP_HOLDOUT = OP_EMISSION + 2;
// A colour.
constexpr u32 OP_DIFFUSE = OP_EMISSION + 3;
