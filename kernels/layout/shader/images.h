// The opcodes that look up images and tables of directions. Each comment gives the operands.
#pragma once
#include "layout/shader/program.h"

// An image, a word of IMAGE_ flags, a PROJECTION_ word and a vector. The results are a colour and alpha.
constexpr u32 OP_IMAGE = FAMILY_IMAGES * FAMILY_OPCODES;
// An image, its flags, a point, a normal, and how far the three sides blend. The results are the same.
constexpr u32 OP_BOX_IMAGE = OP_IMAGE + 1;
// A table, words for how many azimuths and polar angles it has, and a direction. The table holds those angles, rising
// and in radians, and then each azimuth's intensities.
constexpr u32 OP_IES = OP_IMAGE + 2;

// Without either it is bilinear.
constexpr u32 IMAGE_CLOSEST = 1 << 0;
constexpr u32 IMAGE_CUBIC = 1 << 1;
// Without any of these it repeats.
constexpr u32 IMAGE_EXTEND = 1 << 2;
constexpr u32 IMAGE_CLIP = 1 << 3;
constexpr u32 IMAGE_MIRROR = 1 << 4;
// Integers are filtered as they are stored, and the result is decoded. Floats are always linear.
constexpr u32 IMAGE_SRGB = 1 << 5;
// The filtered colour is divided by alpha, before it is decoded. A node does this only if its alpha is read.
constexpr u32 IMAGE_PREMULTIPLIED = 1 << 6;
// An image of one channel is opaque even where it is clipped.
constexpr u32 IMAGE_GREY_IS_OPAQUE = 1 << 7;

constexpr u32 PROJECTION_FLAT = 0;
// These two are about the middle of the unit cube.
constexpr u32 PROJECTION_SPHERE = 1;
constexpr u32 PROJECTION_TUBE = 2;
// These two are of a direction.
constexpr u32 PROJECTION_EQUIRECTANGULAR = 3;
constexpr u32 PROJECTION_MIRROR_BALL = 4;
