// The procedural textures.
#pragma once
#include "shader/instruction.h"

FAMILY void run_pattern(const Scene&, Instruction) {}
