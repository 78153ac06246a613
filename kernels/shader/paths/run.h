// The nodes that ask about the path.
#pragma once
#include "shader/instruction.h"
#include "shader/point.h"

FAMILY void run_path(const Scene&, const ShadingPoint&, Instruction) {}
