// Checksums that are sums of terms, so that any number of threads may share one. A function with `first` and `stride`
// gives one thread's part.
#pragma once
#include "guide/field.h"
#include "layout/checksum.h"

// After SplitMix64's finaliser (Steele, Lea and Flood 2014). It maps words one to one, so a change in a single word
// always changes the sum.
INLINE u64 checksum_term(u64 word, u64 place, u64 salt) {
    u64 bits = word ^ (salt + place * 0x9e3779b97f4a7c15ull);
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
    return bits ^ bits >> 31;
}

// `words` are the `count` that begin at `place` in a launch's results.
INLINE u64 checksum_words(const u64* words, u32 count, u64 place, u64 salt, u32 first, u32 stride) {
    u64 sum = 0;
    for (u32 at = first; at < count; at += stride) sum += checksum_term(words[at], place + at, salt);
    return sum;
}

// A guide's checksum covers what rendering reads of it. Cells are numbered in another order in each training, so a
// cell counts under its slot, and its number does not count.
INLINE u64 checksum_entry(const GuideEntry& entry, u32 slot) {
    const u32 chances = (entry.cell != 0) << 16 | entry.light_chance << 8 | entry.guide_chance;
    return checksum_term(static_cast<u64>(bits_of(entry.radiance)) << 32 | chances, slot, 0);
}

// Counted from 1. It is 0 if the cell is untrained, and so holds anything, or if its number is damaged past the last.
INLINE u32 trained_cell(const Scene& scene, const GuideEntry& entry) {
    return entry.light_chance != 0 && entry.cell <= scene.frame.guiding.slots / SLOTS_PER_CELL ? entry.cell : 0;
}

INLINE u64 checksum_cell(const Scene& scene, u32 cell, u32 slot, u32 first, u32 stride) {
    constexpr u32 WORDS = sizeof(GuideCell) / sizeof(u64);
    const u64* const words = reinterpret_cast<const u64*>(guide_memory(scene).cells + cell - 1);
    return checksum_words(words, WORDS, static_cast<u64>(slot) * WORDS, 1, first, stride);
}

// A drill. The guide stays one that can be rendered with, and doing it twice does not undo it.
INLINE void spoil_guide(const Scene& scene, u32 first, u32 stride) {
    for (u32 slot = first; slot < scene.frame.guiding.slots; slot += stride) {
        GuideEntry& entry = guide_memory(scene).entries[slot];
        entry.radiance += 0x1p-10f;
        entry.light_chance -= entry.light_chance / 2;
    }
}
