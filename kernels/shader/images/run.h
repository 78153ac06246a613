// The nodes that look up images and tables of directions.
#pragma once
#include "shader/instruction.h"
#include "shader/point.h"

FAMILY void run_image(const Scene&, const ShadingPoint&, Instruction) {}
