// The nodes that ask about the surface, the object and the view.
#pragma once
#include "shader/instruction.h"
#include "shader/point.h"

FAMILY void run_input(const Scene&, const ShadingPoint&, Instruction) {}
