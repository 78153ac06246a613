// The argument of the burn-in's kernel, which writes or checks a pattern over some memory.
#pragma once
#include "layout/types.h"

// Each word is `pattern` plus `stride` times its address. A stride gives every word its own value, which finds
// addresses that alias.
struct MemoryPass {
    u64 start;
    u64 words;
    u64 pattern;
    u64 stride;
    // The address of a count of wrong words, or 0 to write the pattern.
    u64 errors;
};
