// The guide: what a fixed training pass learns about where a frame's light comes from. It lives in one allocation on
// each device, which holds a `GuideHeader`, a `GuideEntry` for each slot, a `GuideTally` for each slot, and a
// `GuideCell` and a `GuideMoments` for each of slots / SLOTS_PER_CELL cells.
#pragma once
#include "layout/types.h"

// A cell's directions are bins of equal solid angle around its axis: rings of height, cut into sectors.
constexpr u32 GUIDE_RINGS = 12;
constexpr u32 GUIDE_SECTORS = 32;
constexpr u32 GUIDE_BINS = GUIDE_RINGS * GUIDE_SECTORS;
constexpr u32 GUIDE_TICKETS = 512;
constexpr u32 SLOTS_PER_CELL = 64;
constexpr u32 CHANCE_STEPS = 128;

// A training path ends after so many hits.
constexpr u32 TRAINED_VERTICES = 9;

// The first pass has one in this many of the paths.
constexpr u32 FIRST_PASS_DIVISOR = 8;

// How a frame is guided. All is 0 if it is not.
struct Guiding {
    // Of the hash table that places are looked up in: a power of two.
    u32 slots;
    // In all passes together.
    u32 training_paths;
    // Cells double in size at twice the distance of the camera's subject, again at four times, and so on.
    float inverse_distance;
    // Of the finest cells, near the camera.
    float cells_per_unit;
};

struct alignas(16) GuideHeader {
    // The light that the first pass's paths brought, which sets the scale of the moments.
    u64 brightness;
    u32 cells;
    u32 cells_before;
    // How many slots that want a cell have a count of each number of bits.
    u32 wanting[32];
};

// What rendering reads of a slot.
struct alignas(8) GuideEntry {
    // Counted from 1, or 0 for none.
    u16 cell;
    // The chance of sampling a light, in CHANCE_STEPS, or 0 until the cell is trained.
    u8 light_chance;
    // Likewise that of drawing the next direction from the cell.
    u8 guide_chance;
    // The mean radiance that a white surface here would reflect.
    float radiance;
};

// Training sums in integers, so that its result does not depend on the order of its paths.
struct alignas(16) GuideTally {
    u64 count;
    u64 radiance;
};

// A direction is drawn by picking a ticket, each as likely as any other.
struct alignas(16) GuideCell {
    u16 bin_of_ticket[GUIDE_TICKETS];
    u16 tickets_in_bin[GUIDE_BINS];
};

// Sums of the squares of what arrived: in each bin, and from light samples.
struct alignas(16) GuideMoments {
    u64 bins[GUIDE_BINS];
    u64 direct;
    // What the bins together would come to with directions drawn by their cosine.
    u64 unguided;
    u64 count;
    u64 slot;
};

// The steps of training. Each does some items, in any order or all at once.
constexpr u32 GUIDE_CLEAR = 0;
constexpr u32 GUIDE_TRACE = 1;
constexpr u32 GUIDE_TABULATE = 2;
constexpr u32 GUIDE_COUNT = 3;
constexpr u32 GUIDE_ALLOCATE = 4;
constexpr u32 GUIDE_PREPARE = 5;

struct GuideStep {
    u32 kind;
    u32 first_item;
    u32 end_item;
    // When this pass is over.
    u32 paths_so_far;
};
