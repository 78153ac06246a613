// The nodes that bend normals or trace rays.
#pragma once
#include "shader/instruction.h"
#include "shader/point.h"

FAMILY void run_normal(const Scene&, const ShadingPoint&, Instruction) {}
