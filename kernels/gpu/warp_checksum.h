// Checksums on a GPU, a warp to a chunk. Nothing is atomic, so nothing needs clearing.
#pragma once
#include "checksum.h"
#include "gpu/threads.h"

INLINE u64 checksum_results_chunk(const ChecksumStep& step, u32 chunk) {
    const u64 place = static_cast<u64>(chunk) * CHUNK_WORDS;
    u64* const words = reinterpret_cast<u64*>(step.results) + place;
    const u64 flipped = step.flipped_word - place;
    if (step.flipped_bits != 0 && flipped < CHUNK_WORDS && flipped % 32 == lane()) words[flipped] ^= step.flipped_bits;
    const u32 count = step.words - place < CHUNK_WORDS ? step.words - place : CHUNK_WORDS;
    return checksum_words(words, count, place, step.salt, lane(), 32);
}

// Few slots have a cell, and a cell is long, so the whole warp reads each.
INLINE u64 checksum_guide_chunk(const Scene& scene, u32 chunk) {
    u64 sum = 0;
    for (u32 row = chunk * CHUNK_SLOTS; row < (chunk + 1) * CHUNK_SLOTS; row += 32) {
        const GuideEntry entry = load(guide_memory(scene).entries + row + lane());
        const u32 cell = trained_cell(scene, entry);
        sum += checksum_entry(entry, row + lane());
        for (u32 owners = __ballot_sync(WHOLE_WARP, cell != 0); owners != 0;) {
            const u32 owner = highest_bit(owners);
            owners ^= 1u << owner;
            sum += checksum_cell(scene, __shfl_sync(WHOLE_WARP, cell, owner), row + owner, lane(), 32);
        }
    }
    return sum;
}

INLINE void run_checksum_step(const Scene& scene, const ChecksumStep& step, u32 thread, u32 threads) {
    if (step.kind == CHECKSUM_SPOIL_GUIDE) return spoil_guide(scene, thread, threads);
    const bool is_guide = step.kind == CHECKSUM_GUIDE;
    const u32 chunks =
        is_guide ? scene.frame.guiding.slots / CHUNK_SLOTS : (step.words + CHUNK_WORDS - 1) / CHUNK_WORDS;
    for (u32 chunk = thread / 32; chunk < chunks; chunk += threads / 32) {
        u64 sum = is_guide ? checksum_guide_chunk(scene, chunk) : checksum_results_chunk(step, chunk);
#pragma unroll
        for (u32 apart = 1; apart < 32; apart *= 2) sum += __shfl_xor_sync(WHOLE_WARP, sum, apart);
        if (lane() == 0) reinterpret_cast<u64*>(step.checksums)[chunk] = sum;
    }
}
