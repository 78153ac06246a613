// Runs the bytecode of a node graph.
#pragma once
#include "shader/closures/run.h"
#include "shader/converters/run.h"
#include "shader/images/run.h"
#include "shader/inputs/run.h"
#include "shader/normals/run.h"
#include "shader/paths/run.h"
#include "shader/patterns/run.h"

INLINE Instruction decode(const u32* code, float* stack) {
    const u64 places = load(code + 1) | static_cast<u64>(load(code + 2)) << 32;
    return {load(code) & 255, code + INSTRUCTION_HEADER_WORDS, places, stack};
}

// For the families that read nothing but their operands. The compiler folds constants with it too.
INLINE void run_pure(const Scene& scene, Instruction in) {
    if (in.opcode / FAMILY_OPCODES == FAMILY_CONVERTERS) return run_converter(in);
    run_pattern(scene, in);
}

// `shader` is a place in SLOT_PROGRAMS, and `program` one of the PROGRAM_ constants.
INLINE bool has_program(const Scene& scene, u32 shader, u32 program) {
    return fetch<u32>(scene, SLOT_PROGRAMS, shader + program) != 0;
}

OUTLINED void run_shader(const Scene& scene, u32 shader, u32 program, const ShadingPoint& point, Closures& closures) {
    clear(closures);
    if (!has_program(scene, shader, program)) return;
    const u32* code = buffer<u32>(scene, SLOT_PROGRAMS) + shader;
    code += load(code + program);
    float stack[SHADER_STACK];
    for (u32 header = load(code); header != OP_END; header = load(code)) {
        Instruction in = decode(code, stack);
        code += header >> 8;
        switch (in.opcode / FAMILY_OPCODES) {
            case FAMILY_CONVERTERS:
            case FAMILY_PATTERNS:
                run_pure(scene, in);
                break;
            case FAMILY_INPUTS:
                run_input(scene, point, in);
                break;
            case FAMILY_IMAGES:
                run_image(scene, point, in);
                break;
            case FAMILY_CLOSURES:
                run_closure(scene, point, in, closures);
                break;
            case FAMILY_NORMALS:
                run_normal(scene, point, in);
                break;
            case FAMILY_PATHS:
                run_path(scene, point, in);
                break;
            default:
                if (!(take_float(in) > 0.0f)) code += take_word(in);
        }
    }
}
