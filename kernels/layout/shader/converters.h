// The opcodes that turn values into other values. Each comment gives the operands.
#pragma once
#include "layout/shader/program.h"

// Two values each. They are the commonest by far, so they skip the menu of OP_MATH.
constexpr u32 OP_ADD = FAMILY_CONVERTERS * FAMILY_OPCODES;
constexpr u32 OP_SUBTRACT = OP_ADD + 1;
constexpr u32 OP_MULTIPLY = OP_ADD + 2;
// A value, its least and its most.
constexpr u32 OP_CLAMP = OP_ADD + 3;
// Two vectors and the share of the second.
constexpr u32 OP_MIX = OP_ADD + 4;
// A MATH_ word and three values.
constexpr u32 OP_MATH = OP_ADD + 5;
// A MATH_ word, for each axis in turn, or a VECTOR_ word; and three vectors. A result that is one value comes first.
constexpr u32 OP_VECTOR_MATH = OP_ADD + 6;
// A vector, and the four columns of an affine transform.
constexpr u32 OP_TRANSFORM = OP_ADD + 7;
// Euler angles in the order XYZ, and a word that says to invert. Two results are the rotation's first columns.
constexpr u32 OP_EULER = OP_ADD + 8;
// A vector, an axis and an angle.
constexpr u32 OP_ROTATE = OP_ADD + 9;
// A RANGE_ word, a value, the two ends that it is between, the two that it goes to, and a count of steps.
constexpr u32 OP_MAP_RANGE = OP_ADD + 10;
// A table, words for its rows, its columns and its TABLE_ flags, and a place from 0 to 1. Each column is a result.
constexpr u32 OP_TABLE = OP_ADD + 11;
// A BLEND_ word, two colours and the share of the second.
constexpr u32 OP_BLEND = OP_ADD + 12;
// A COLOUR_ word and a colour.
constexpr u32 OP_CONVERT_COLOUR = OP_ADD + 13;

constexpr u32 MATH_ADD = 0;
constexpr u32 MATH_SUBTRACT = 1;
constexpr u32 MATH_MULTIPLY = 2;
constexpr u32 MATH_DIVIDE = 3;
constexpr u32 MATH_MULTIPLY_ADD = 4;
constexpr u32 MATH_POWER = 5;
constexpr u32 MATH_LOGARITHM = 6;
constexpr u32 MATH_SQRT = 7;
constexpr u32 MATH_INVERSE_SQRT = 8;
constexpr u32 MATH_ABSOLUTE = 9;
constexpr u32 MATH_EXPONENT = 10;
constexpr u32 MATH_MINIMUM = 11;
constexpr u32 MATH_MAXIMUM = 12;
constexpr u32 MATH_LESS_THAN = 13;
constexpr u32 MATH_GREATER_THAN = 14;
constexpr u32 MATH_SIGN = 15;
constexpr u32 MATH_COMPARE = 16;
constexpr u32 MATH_SMOOTH_MIN = 17;
constexpr u32 MATH_SMOOTH_MAX = 18;
constexpr u32 MATH_ROUND = 19;
constexpr u32 MATH_FLOOR = 20;
constexpr u32 MATH_CEIL = 21;
constexpr u32 MATH_TRUNC = 22;
constexpr u32 MATH_FRACT = 23;
constexpr u32 MATH_MODULO = 24;
constexpr u32 MATH_FLOORED_MODULO = 25;
constexpr u32 MATH_WRAP = 26;
constexpr u32 MATH_SNAP = 27;
constexpr u32 MATH_PINGPONG = 28;
constexpr u32 MATH_SINE = 29;
constexpr u32 MATH_COSINE = 30;
constexpr u32 MATH_TANGENT = 31;
constexpr u32 MATH_ARCSINE = 32;
constexpr u32 MATH_ARCCOSINE = 33;
constexpr u32 MATH_ARCTAN2 = 34;
constexpr u32 MATH_SINH = 35;
constexpr u32 MATH_COSH = 36;
constexpr u32 MATH_TANH = 37;
// A power that leaves a base which is not positive as it is.
constexpr u32 MATH_GAMMA = 38;

constexpr u32 VECTOR_CROSS = 64;
constexpr u32 VECTOR_PROJECT = 65;
constexpr u32 VECTOR_REFLECT = 66;
constexpr u32 VECTOR_REFRACT = 67;
constexpr u32 VECTOR_FACEFORWARD = 68;
constexpr u32 VECTOR_DOT = 69;
constexpr u32 VECTOR_DISTANCE = 70;
constexpr u32 VECTOR_NORMALIZE = 71;

constexpr u32 RANGE_LINEAR = 0;
constexpr u32 RANGE_STEPPED = 1;
constexpr u32 RANGE_SMOOTHSTEP = 2;
constexpr u32 RANGE_SMOOTHERSTEP = 3;

// It takes the row below, and does not blend two.
constexpr u32 TABLE_STEPPED = 1;
// Past either end it keeps the slope that it has there.
constexpr u32 TABLE_EXTRAPOLATED = 2;

constexpr u32 BLEND_DARKEN = 0;
constexpr u32 BLEND_MULTIPLY = 1;
constexpr u32 BLEND_BURN = 2;
constexpr u32 BLEND_LIGHTEN = 3;
constexpr u32 BLEND_SCREEN = 4;
constexpr u32 BLEND_DODGE = 5;
constexpr u32 BLEND_ADD = 6;
constexpr u32 BLEND_OVERLAY = 7;
constexpr u32 BLEND_SOFT_LIGHT = 8;
constexpr u32 BLEND_LINEAR_LIGHT = 9;
constexpr u32 BLEND_DIFFERENCE = 10;
constexpr u32 BLEND_EXCLUSION = 11;
constexpr u32 BLEND_SUBTRACT = 12;
constexpr u32 BLEND_DIVIDE = 13;
constexpr u32 BLEND_HUE = 14;
constexpr u32 BLEND_SATURATION = 15;
constexpr u32 BLEND_COLOUR = 16;
constexpr u32 BLEND_VALUE = 17;

constexpr u32 COLOUR_TO_HSV = 0;
constexpr u32 COLOUR_FROM_HSV = 1;
constexpr u32 COLOUR_TO_HSL = 2;
constexpr u32 COLOUR_FROM_HSL = 3;
