// The Sky Texture's opcodes, which are the last of the images family. Each comment gives the operands.
#pragma once
#include "layout/shader/images.h"

// An image, a direction, and the sun's bearing as the x and y of a unit vector. The result is a colour.
constexpr u32 OP_SKY = OP_IMAGE + 24;
// The same image and direction, the unit vector towards the sun, and its angular radius. The result is a colour.
constexpr u32 OP_SUN_DISC = OP_SKY + 1;

// The image is as exporters/blender/sky.py describes it: a square of sky, and then a spare row and the disc's.
constexpr u32 SKY_TABLE_SIDE = 256;
constexpr u32 SKY_TABLE_ROWS = SKY_TABLE_SIDE + 2;
