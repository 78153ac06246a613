// The nodes that add to a shader's result.
#pragma once
#include "layout/shader/closures.h"
#include "shader/closures/closures.h"
#include "shader/instruction.h"
#include "shader/point.h"

FAMILY void run_closure(const Scene&, const ShadingPoint& point, Instruction in, Closures& closures) {
    const float weight = take_float(in);
    switch (in.opcode) {
        case OP_EMISSION:
            closures.emission = mad(take_vector(in), weight, closures.emission);
            break;
        case OP_TRANSPARENT:
            closures.transparency = mad(take_vector(in), weight, closures.transparency);
            break;
        case OP_DIFFUSE: {
            const Vec3 albedo = take_vector(in) * weight;
            if (closures.count == MAX_LOBES || !(average(albedo) > 1e-5f)) break;
            closures.lobes[closures.count++] = {albedo, average(albedo), point.normal};
            closures.importance += average(albedo);
            closures.labels |= LABEL_DIFFUSE;
            break;
        }
        case OP_HOLDOUT:
            closures.holdout += weight;
            break;
    }
}
