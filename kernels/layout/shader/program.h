// A node graph as bytecode, in the words of SLOT_PROGRAMS.
//
// An instruction is a header and then its operands. The header's first word has the opcode in its lowest byte, and the
// instruction's length above that. The other two hold a byte for each result: the place on the stack that takes it.
#pragma once
#include "layout/types.h"

constexpr u32 INSTRUCTION_HEADER_WORDS = 3;
constexpr u32 MAX_RESULTS = 8;
// In floats. The first takes the results that nothing reads.
constexpr u32 SHADER_STACK = 256;
// An operand that is a value has the bits of a constant, or this NaN plus a place on the stack.
constexpr u32 OPERAND_ON_STACK = 0xffffff00;

// Each family of nodes has this many opcodes, in a header of its own in this folder.
constexpr u32 FAMILY_OPCODES = 32;
constexpr u32 FAMILY_CONVERTERS = 1;
constexpr u32 FAMILY_INPUTS = 2;
constexpr u32 FAMILY_PATTERNS = 3;
constexpr u32 FAMILY_IMAGES = 4;
constexpr u32 FAMILY_CLOSURES = 5;
constexpr u32 FAMILY_NORMALS = 6;
constexpr u32 FAMILY_PATHS = 7;

constexpr u32 OP_END = 0;
// A value, and a word: how many words to pass over if the value is not above zero.
constexpr u32 OP_SKIP = 1;

// A surface has three programs: all of it, and two that are cut down to what a light sample and a shadow ray need.
// A shader begins with a word for each: how far on the program starts, or 0 if it would do nothing.
constexpr u32 PROGRAM_SURFACE = 0;
constexpr u32 PROGRAM_EMISSION = 1;
constexpr u32 PROGRAM_TRANSPARENCY = 2;
// These three give a vector in place of an emission. The first runs before a surface's own, for its shading normal.
constexpr u32 PROGRAM_NORMAL = 3;
// How far a point is moved. With both, the shader's first attribute is where the point was before.
constexpr u32 PROGRAM_DISPLACEMENT = 4;
// The AOV that the shading point asks for.
constexpr u32 PROGRAM_AOV = 5;
// A volume has two: all of it, and what a shadow ray needs.
constexpr u32 PROGRAM_VOLUME = 6;
constexpr u32 PROGRAM_EXTINCTION = 7;
constexpr u32 PROGRAM_COUNT = 8;
