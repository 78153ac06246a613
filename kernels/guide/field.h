// Looking up the guide, and drawing directions from it.
//
// Places are hashed on three grids, by position and by the axis nearest the normal, and the finest that was visited
// often enough has a cell: a histogram over directions. After Binder et al., "Massively Parallel Path Space Filtering",
// 2019, and Rath et al., "Variance-Aware Path Guiding", 2020. A bad guide costs noise, and never adds bias.
#pragma once
#include "scene.h"
#include "sobol.h"
#include "trace/triangle.h"
#include "transcendental.h"

constexpr u32 GUIDE_LEVELS = 3;
constexpr float LEAST_LIGHT_CHANCE = 1.0f / 16;
// The bins reach this far below the axis's horizon, for the surfaces that lean away from it.
constexpr float LOWEST_HEIGHT = -0.2f;
constexpr float RING_HEIGHT = (1.0f - LOWEST_HEIGHT) / GUIDE_RINGS;
constexpr float BIN_SOLID_ANGLE = RING_HEIGHT * 2.0f * PI / GUIDE_SECTORS;

struct GuideMemory {
    GuideHeader* header;
    GuideEntry* entries;
    GuideTally* tallies;
    GuideCell* cells;
    GuideMoments* moments;
};

INLINE GuideMemory guide_memory(const Scene& scene) {
    const u32 slots = scene.frame.guiding.slots;
    GuideMemory memory;
    memory.header = reinterpret_cast<GuideHeader*>(scene.guide);
    memory.entries = reinterpret_cast<GuideEntry*>(memory.header + 1);
    memory.tallies = reinterpret_cast<GuideTally*>(memory.entries + slots);
    memory.cells = reinterpret_cast<GuideCell*>(memory.tallies + slots);
    memory.moments = reinterpret_cast<GuideMoments*>(memory.cells + slots / SLOTS_PER_CELL);
    return memory;
}

struct GuidePlace {
    // Finest first.
    u32 slots[GUIDE_LEVELS];
    // That of the finest slot with a cell, or all 0.
    GuideEntry entry;
    u32 axis;
    float axis_sign;
};

INLINE GuidePlace find_in_guide(const Scene& scene, Vec3 position, Vec3 normal) {
    const Guiding& guiding = scene.frame.guiding;
    GuidePlace place;
    place.axis = longest_axis(normal);
    place.axis_sign = copysignf(1.0f, turn_axes(normal, place.axis).z);

    const Vec3 offset = position - scene.frame.camera.position;
    const u32 doublings = bits_of(clamp(largest(absolute(offset)) * guiding.inverse_distance, 1.0f, 1e30f)) >> 23;
    const u32 kind = doublings * 8 + place.axis * 2 + (place.axis_sign < 0.0f);
    float scale = guiding.cells_per_unit * float_of((254 - doublings) << 23);
    place.entry = {};
#pragma unroll
    for (u32 level = 0; level < GUIDE_LEVELS; ++level, scale *= 0.5f) {
        // Adding this rounds to a whole number, which is then the lowest bits.
        const Vec3 cell = mad(offset, scale, splat(0x1.8p23f));
        const u32 key = bits_of(cell.x) * 0x2c1b3c6d + bits_of(cell.y) * 0x297a2d39 + bits_of(cell.z) * 0x85ebca6b;
        place.slots[level] = hash(key + (kind * GUIDE_LEVELS + level) * 0x9e3779b9) & (guiding.slots - 1);
        const GuideEntry entry = load(guide_memory(scene).entries + place.slots[level]);
        if (place.entry.cell == 0) place.entry = entry;
    }
    return place;
}

INLINE bool is_trained(const GuidePlace& place) { return place.entry.light_chance != 0; }

// NONE below the lowest ring.
INLINE u32 bin_of(const GuidePlace& place, Vec3 direction) {
    const Vec3 local = turn_axes(direction, place.axis);
    const float ring = fmaf(local.z, place.axis_sign * (1.0f / RING_HEIGHT), -LOWEST_HEIGHT / RING_HEIGHT);
    const float sector = fmaf(turns_of(local.x, local.y), GUIDE_SECTORS, GUIDE_SECTORS / 2);
    if (!(ring >= 0.0f)) return NONE;
    return static_cast<u32>(lesser(ring, GUIDE_RINGS - 1.0f)) * GUIDE_SECTORS +
           static_cast<u32>(clamp(sector, 0.0f, GUIDE_SECTORS - 1.0f));
}

INLINE float guide_pdf(const Scene& scene, const GuidePlace& place, u32 bin) {
    if (bin == NONE) return 0.0f;
    const GuideCell& cell = guide_memory(scene).cells[place.entry.cell - 1];
    return load(&cell.tickets_in_bin[bin]) * (1.0f / (GUIDE_TICKETS * BIN_SOLID_ANGLE));
}

INLINE Vec3 sample_guide(const Scene& scene, const GuidePlace& place, Vec2 u) {
    const float scaled = lesser(u.x, BELOW_ONE) * GUIDE_TICKETS;
    const float ticket = floorf(scaled);
    const u32 bin = load(&guide_memory(scene).cells[place.entry.cell - 1].bin_of_ticket[static_cast<u32>(ticket)]);
    const float height = fmaf(bin / GUIDE_SECTORS + u.y, RING_HEIGHT, LOWEST_HEIGHT);
    const Vec2 around = unit_circle(fmaf(bin % GUIDE_SECTORS + (scaled - ticket), 1.0f / GUIDE_SECTORS, -0.5f));
    const float radius = safe_sqrt(fmaf(-height, height, 1.0f));
    const Vec3 local = {around.x * radius, around.y * radius, height * place.axis_sign};
    return turn_axes(local, place.axis == 2 ? 2 : 1 - place.axis);
}
