// The opcodes that bend normals, measure angles to them, or trace rays. Each is listed with its operands.
#pragma once
#include "layout/shader/program.h"

// A normal; a strength; a distance; the share of the footprint that the heights are apart; and the heights at the
// point and along each side of the footprint.
constexpr u32 OP_BUMP = FAMILY_NORMALS * FAMILY_OPCODES;
// A colour and a strength; then a tangent, its sign and a normal, in whose space the result is.
constexpr u32 OP_TANGENT_NORMAL = OP_BUMP + 1;
// A unit normal of the triangle's front, and how far the shading normal is to go towards it.
constexpr u32 OP_LEAN_NORMAL = OP_BUMP + 2;
// An index of refraction and a normal.
constexpr u32 OP_FRESNEL = OP_BUMP + 3;
// Layer Weight's blend, and a normal.
constexpr u32 OP_FACING = OP_BUMP + 4;
// Words for the number of rays and for whether only its own object counts; a distance; a normal.
constexpr u32 OP_OCCLUSION = OP_BUMP + 5;
// A word for the number of rays, and a radius.
constexpr u32 OP_BEVEL = OP_BUMP + 6;
