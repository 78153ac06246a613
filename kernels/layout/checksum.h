// The checksums of a launch's results and of a guide. Each chunk has its own, and a warp works on one chunk.
#pragma once
#include "layout/types.h"

constexpr u32 CHUNK_WORDS = 1024;
constexpr u32 CHUNK_SLOTS = 256;

constexpr u32 CHECKSUM_RESULTS = 0;
constexpr u32 CHECKSUM_GUIDE = 1;
// A drill, which writes no checksum.
constexpr u32 CHECKSUM_SPOIL_GUIDE = 2;

struct ChecksumStep {
    // The address of the first chunk's checksum.
    u64 checksums;
    // The address of the results, and their length.
    u64 results;
    u64 words;
    // New for each launch, so that what an earlier one left in a buffer does not pass.
    u64 salt;
    // A drill: these bits of that word are flipped first.
    u64 flipped_word;
    u64 flipped_bits;
    u32 kind;
    u32 unused[3];
};
