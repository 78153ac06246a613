// The opcodes that ask about the surface, the object and the view. Each comment gives the operands.
#pragma once
#include "layout/shader/program.h"

// None. Each gives that part of the shading point.
constexpr u32 OP_NORMAL = FAMILY_INPUTS * FAMILY_OPCODES;
constexpr u32 OP_TRUE_NORMAL = OP_NORMAL + 1;
constexpr u32 OP_INCOMING = OP_NORMAL + 2;
constexpr u32 OP_BACKFACING = OP_NORMAL + 3;
// A shift.
constexpr u32 OP_POSITION = OP_NORMAL + 4;
// A shift. It gives the weights of the triangle's first two corners.
constexpr u32 OP_PARAMETRIC = OP_NORMAL + 5;
// A shift. It gives the mean of the corners' normals, in object space and on the front, and not of unit length.
constexpr u32 OP_SMOOTH_NORMAL = OP_NORMAL + 6;
// A shift and a mesh's attribute. It gives a vector, an alpha, the value as one number, and whether it is there.
constexpr u32 OP_ATTRIBUTE = OP_NORMAL + 7;
// An object's attribute. It gives four values.
constexpr u32 OP_PROPERTY = OP_NORMAL + 8;
// A QUANTITY_ word and a vector. Each goes to or from the world. A normal comes out with unit length.
constexpr u32 OP_TO_OBJECT = OP_NORMAL + 9;
constexpr u32 OP_FROM_OBJECT = OP_NORMAL + 10;
constexpr u32 OP_TO_CAMERA = OP_NORMAL + 11;
constexpr u32 OP_FROM_CAMERA = OP_NORMAL + 12;
// A position, or in the sky a direction. It gives the place in the frame, from (0, 0) at its bottom left to (1, 1).
constexpr u32 OP_WINDOW = OP_NORMAL + 13;
// A shift, the width of the wire, and a word that says that this is in pixels.
constexpr u32 OP_WIREFRAME = OP_NORMAL + 14;
// A shift. It gives the shading normal in object space.
constexpr u32 OP_OBJECT_NORMAL = OP_NORMAL + 15;
// None. It gives the unit vector along a strand, or zero.
constexpr u32 OP_STRAND_TANGENT = OP_NORMAL + 16;
// A volume's grid. It gives what OP_ATTRIBUTE does. A word follows, which asks for cubic interpolation.
constexpr u32 OP_GRID = OP_NORMAL + 17;
// None. It gives the number of the AOV that is asked for.
constexpr u32 OP_WANTED_AOV = OP_NORMAL + 18;

constexpr u32 QUANTITY_POINT = 0;
constexpr u32 QUANTITY_VECTOR = 1;
constexpr u32 QUANTITY_NORMAL = 2;
