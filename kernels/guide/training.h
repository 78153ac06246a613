// Training the guide, in passes of doubling size. src/kernel/training.rs gives the order of the steps.
//
// Every sum is an integer, and nothing that a pass reads changes during it. So each device arrives at the same guide,
// and a worker that replaces another does too. Only the numbering of the cells varies.
#pragma once
#include "film.h"
#include "guide/vertex.h"

// With fewer, a histogram's own noise costs more than a finer grid gains.
constexpr u32 VISITS_PER_CELL = 2000;
// The weight of each neighbour in a bin.
constexpr float BLUR = 0.1f;
// The guide's share of a cell's directions grows from 0, where it promises to lower their mean square this many times.
constexpr float LEAST_GAIN = 1.3f;
constexpr float MOST_GUIDED = 0.55f;

// Sums cannot wrap, since each term is below 2^40 and a pass has under 2^24 paths.
INLINE u64 to_tally(float value) { return to_fixed_point(clamp(value, 0.0f, 0x1p16f)); }
INLINE float from_tally(u64 sum) { return static_cast<float>(sum) * (1.0f / (1u << SUM_FRACTION_BITS)); }

// The first pass has yet to learn how bright the picture is.
INLINE float typical_radiance(const Scene& scene) {
    return greater(
        from_tally(guide_memory(scene).header->brightness) * FIRST_PASS_DIVISOR / scene.frame.guiding.training_paths,
        1e-7f);
}

// `arriving` is measured, and `smoothed` has the guide's means in place of the rest of the path, which is far less
// noisy (Dahm and Keller, "Learning Light Transport the Reinforced Way", 2017).
INLINE void learn(const Scene& scene, const TrainingVertex& vertex, float arriving, float smoothed, float scale) {
    const GuideMemory memory = guide_memory(scene);
    const u64 radiance =
        to_fixed_point(clamp(fmaf(vertex.onward, arriving, vertex.direct) / vertex.albedo, 0.0f, 0x1p24f));
    for (u32 slot : vertex.slots) {
        add_atomically(memory.tallies[slot].count, 1ull);
        if (radiance) add_atomically(memory.tallies[slot].radiance, radiance);
    }
    if (vertex.entry.cell == 0) return;
    GuideMoments& moments = memory.moments[vertex.entry.cell - 1];
    add_atomically(moments.count, 1ull);
    if (vertex.direct > 0.0f) add_atomically(moments.direct, to_tally(square(vertex.direct * scale / vertex.albedo)));
    if (vertex.bin != NONE && smoothed > 0.0f) {
        const float moment = square(smoothed * scale) * vertex.cosine * reciprocal(vertex.density);
        add_atomically(moments.bins[vertex.bin], to_tally(moment * vertex.cosine));
        add_atomically(moments.unguided, to_tally(moment * PI));
    }
}

// Goes back along a path of `count` vertices, which `vertex_at(index)` gives.
template <typename VertexAt>
INLINE void learn_from_path(const Scene& scene, const GuideStep& step, u32 count, VertexAt vertex_at) {
    const Frame& frame = scene.frame;
    const bool is_first_pass = step.paths_so_far * FIRST_PASS_DIVISOR == frame.guiding.training_paths;
    const float scale = is_first_pass ? 0.0f : 1.0f / (32.0f * typical_radiance(scene));
    float arriving = 0.0f;
    float smoothed = 0.0f;
    while (count-- > 0) {
        const TrainingVertex vertex = vertex_at(count);
        if (vertex.albedo > 0.0f) learn(scene, vertex, arriving, smoothed, scale);
        arriving = fmaf(vertex.onward, arriving, vertex.direct) + vertex.found;
        const bool has_mean = vertex.albedo > 0.0f && vertex.entry.cell != 0;
        smoothed = vertex.found +
                   (has_mean ? vertex.albedo * vertex.entry.radiance : fmaf(vertex.onward, smoothed, vertex.direct));
    }
    if (is_first_pass && arriving > 0.0f)
        add_atomically(guide_memory(scene).header->brightness, to_fixed_point(clamp(arriving, 0.0f, 0x1p20f)));
}

// Variance is least when directions are drawn by the root of the mean square of what they bring.
INLINE float bin_weight(const GuideMoments& moments, u32 bin) {
    const u32 ring = bin / GUIDE_SECTORS;
    const auto at = [&](u32 r, u32 sector) {
        return from_tally(moments.bins[r * GUIDE_SECTORS + sector % GUIDE_SECTORS]);
    };
    const float around = at(ring, bin + 1) + at(ring, bin - 1) + at(greater(ring, 1u) - 1, bin) +
                         at(lesser(ring + 1, GUIDE_RINGS - 1), bin);
    return sqrtf(fmaf(around, BLUR, at(ring, bin)));
}

INLINE void tabulate_cell(const Scene& scene, u32 index) {
    const GuideMemory memory = guide_memory(scene);
    if (index >= memory.header->cells) return;
    const GuideMoments& moments = memory.moments[index];
    GuideCell& cell = memory.cells[index];
    GuideEntry& entry = memory.entries[moments.slot];
    float total = 0.0f;
    for (u32 bin = 0; bin < GUIDE_BINS; ++bin) total += bin_weight(moments, bin);
    if (!(total > 0.0f) || moments.count < VISITS_PER_CELL / 16) return;

    float so_far = 0.0f;
    float guided = 0.0f;
    u32 ticket = 0;
    for (u32 bin = 0; bin < GUIDE_BINS; ++bin) {
        const float weight = bin_weight(moments, bin);
        so_far += weight;
        if (weight > 0.0f) guided += from_tally(moments.bins[bin]) * (total * BIN_SOLID_ANGLE / weight);
        const u32 end = static_cast<u32>(fmaf(so_far / total, GUIDE_TICKETS, 0.5f));
        cell.tickets_in_bin[bin] = end - ticket;
        for (; ticket < end; ++ticket) cell.bin_of_ticket[ticket] = bin;
    }
    const float direct = sqrtf(from_tally(moments.direct) / moments.count) * 32.0f * typical_radiance(scene);
    entry.light_chance =
        static_cast<u32>(clamp(2.0f * direct / entry.radiance, LEAST_LIGHT_CHANCE, 1.0f) * CHANCE_STEPS);
    // Under even light the BSDF's own directions are as good, and better stratified.
    const float gain = from_tally(moments.unguided) / guided;
    entry.guide_chance = static_cast<u32>(clamp(gain - LEAST_GAIN, 0.0f, MOST_GUIDED) * CHANCE_STEPS);
}

// The slot's count over what would earn it a cell, if it goes on at this rate; 0 if it wants none.
INLINE u32 demand_of(const Scene& scene, const GuideStep& step, u32 slot) {
    const GuideMemory memory = guide_memory(scene);
    if (memory.entries[slot].cell != 0) return 0;
    const u64 needed = static_cast<u64>(VISITS_PER_CELL) * step.paths_so_far / scene.frame.guiding.training_paths;
    return memory.tallies[slot].count / needed;
}

INLINE void count_slot(const Scene& scene, const GuideStep& step, u32 slot) {
    const GuideMemory memory = guide_memory(scene);
    const GuideTally tally = memory.tallies[slot];
    if (slot == 0) memory.header->cells_before = memory.header->cells;
    if (tally.count == 0) return;
    const u32 demand = demand_of(scene, step, slot);
    if (demand > 0) add_atomically(memory.header->wanting[highest_bit(demand)], 1u);
    if (demand > 0 || memory.entries[slot].cell != 0)
        memory.entries[slot].radiance = from_tally(tally.radiance) / tally.count;
}

// If cells are short, it is the count that decides who goes without, and never who asked first.
INLINE void allocate_cell(const Scene& scene, const GuideStep& step, u32 slot) {
    const GuideMemory memory = guide_memory(scene);
    const u32 demand = memory.tallies[slot].count == 0 ? 0 : demand_of(scene, step, slot);
    if (demand == 0) return;
    u32 cells = memory.header->cells_before;
    for (u32 bit = highest_bit(demand); bit < 32; ++bit) cells += memory.header->wanting[bit];
    if (cells > scene.frame.guiding.slots / SLOTS_PER_CELL) return;
    const u32 index = add_atomically(memory.header->cells, 1u);
    memory.entries[slot].cell = index + 1;
    memory.moments[index].slot = slot;
}

INLINE void prepare_cell(const Scene& scene, u32 index) {
    const GuideMemory memory = guide_memory(scene);
    if (index == 0) {
        for (u32& count : memory.header->wanting) count = 0;
    }
    if (index < memory.header->cells_before || index >= memory.header->cells) return;
    GuideMoments& moments = memory.moments[index];
    for (u64& bin : moments.bins) bin = 0;
    moments.direct = moments.unguided = moments.count = 0;
}

// Any step but GUIDE_TRACE.
INLINE void update_guide(const Scene& scene, const GuideStep& step, u32 item) {
    if (step.kind == GUIDE_CLEAR) {
        const GuideMemory memory = guide_memory(scene);
        if (item == 0) *memory.header = {};
        memory.entries[item] = {};
        memory.tallies[item] = {};
    }
    if (step.kind == GUIDE_TABULATE) tabulate_cell(scene, item);
    if (step.kind == GUIDE_COUNT) count_slot(scene, step, item);
    if (step.kind == GUIDE_ALLOCATE) allocate_cell(scene, step, item);
    if (step.kind == GUIDE_PREPARE) prepare_cell(scene, item);
}
