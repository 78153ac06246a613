// What a material is asked when it moves a vertex.
#pragma once
#include "layout/types.h"

struct DisplacedVertex {
    // In the world.
    Vec3 position;
    Vec3 normal;
    // Its place in SLOT_PROGRAMS, and in SLOT_OBJECTS.
    u32 shader;
    u32 instance;
    // A triangle that has it, and which of its corners it is.
    u32 triangle;
    u32 corner;
};
