// One instruction as its node sees it: operands to take in turn, and results to put in turn.
//
// C++ evaluates a call's arguments in any order, so each operand must be taken in a statement of its own.
#pragma once
#include "layout/shader/program.h"
#include "scene.h"

struct Instruction {
    u32 opcode;
    const u32* next;
    // A byte for each result that is still to be put, lowest first.
    u64 places;
    float* stack;
};

INLINE u32 take_word(Instruction& in) { return load(in.next++); }

INLINE float take_float(Instruction& in) {
    const u32 operand = take_word(in);
    return operand >= OPERAND_ON_STACK ? in.stack[operand - OPERAND_ON_STACK] : float_of(operand);
}

INLINE Vec3 take_vector(Instruction& in) { return {take_float(in), take_float(in), take_float(in)}; }

// Read it with `load`.
INLINE const float* take_table(Instruction& in) {
    const u32* operand = in.next;
    return reinterpret_cast<const float*>(operand + take_word(in));
}

// The first operand of a node that bump mapping moves: how many times `dp_dx` and `dp_dy` it is moved by.
INLINE Vec2 take_shift(Instruction& in) { return {take_float(in), take_float(in)}; }

// Whether anything reads these results, counted from the next to be put.
INLINE bool is_wanted(const Instruction& in, u32 first, u32 count = 1) {
    return (in.places >> 8 * first) << (64 - 8 * count) != 0;
}

INLINE void put(Instruction& in, float value) {
    in.stack[in.places & 255] = value;
    in.places >>= 8;
}

INLINE void put(Instruction& in, Vec3 value) {
    put(in, value.x);
    put(in, value.y);
    put(in, value.z);
}
