// Sums a pixel's samples into the blocks of its passes. Block 0, the image, is summed elsewhere.
#pragma once
#include "passes/centre.h"
#include "passes/samples.h"

INLINE u32 blocks_per_pixel(const Scene& scene) { return uses(scene, FEATURE_PASSES) ? scene.frame.passes.blocks : 1; }

// Begins a pixel's result. The centre's ray goes with sample 0, so the film gets its values once, and otherwise zeros.
INLINE void open_pixel(const Scene& scene, Pixel pixel, u32 first_sample, Sums* blocks) {
    const Passes& passes = scene.frame.passes;
    for (u32 block = 1; block < passes.blocks; ++block) blocks[block] = {};
    if (first_sample == 0 && (passes.centre || passes.motion)) measure_centre(scene, pixel, blocks);
}

// Whether a sample also goes into the half buffer, by which noise is judged: those in the later half of each range from
// one power of two to the next. Taking every other sample would break the sampler's strata, and overstate the noise.
INLINE bool is_in_half(u32 sample) { return sample < 2 ? sample : sample >> (highest_bit(sample) - 1) & 1; }

// A sample that the image drops is left out of every pass.
INLINE bool is_kept(PassSamples pass_samples, u32 sample) {
    const Vec3 radiance = pass_sample(pass_samples, 0, sample).colour;
    return is_finite(radiance.x) && is_finite(radiance.y) && is_finite(radiance.z);
}

// A list is sorted downwards, and what falls off its end is lost. So an id that stays was never lost, in any order of
// work, and its count is exact. src/film/ids.rs merges lists in the same way.
INLINE void count_id(Sums* list, u32 slots, u64 entry) {
    for (u32 slot = 0; slot < slots && entry != 0; ++slot) {
        u64& place = list[slot / SUM_WORDS].words[slot % SUM_WORDS];
        const u64 held = place;
        if (held >> ID_COUNT_BITS == entry >> ID_COUNT_BITS) {
            place = held + (entry & ((1u << ID_COUNT_BITS) - 1));
            return;
        }
        if (held < entry) {
            place = entry;
            entry = held;
        }
    }
}

INLINE void gather_ids(const Scene& scene, u32 block, PassSamples pass_samples, u32 samples, Sums* blocks) {
    const Passes& passes = scene.frame.passes;
    // Most pixels see one part, so a run of samples is counted at once.
    for (u32 sample = 0; sample < samples;) {
        const u32 index = pass_sample(pass_samples, passes.colour_blocks, sample).part;
        u32 count = 0;
        for (; sample < samples && pass_sample(pass_samples, passes.colour_blocks, sample).part == index; ++sample) {
            count += is_kept(pass_samples, sample);
        }
        if (count == 0 || index == NONE) continue;
        const Part part = fetch<Part>(scene, SLOT_PARTS, index);
        const u64 id = block == passes.object_ids ? part.object_id : part.material_id;
        if (!part.is_holdout) count_id(blocks + block, passes.id_slots, id + count);
    }
}

// Adds some samples to one of a pixel's blocks, or to the list of ids that starts there. It touches no other.
INLINE void gather_block(const Scene& scene, u32 block, PassSamples pass_samples, u32 first_sample, u32 samples,
                         Sums* blocks) {
    const Passes& passes = scene.frame.passes;
    if (block == passes.object_ids || block == passes.material_ids) {
        gather_ids(scene, block, pass_samples, samples, blocks);
    } else if (block == passes.clear && follows_cycles(scene)) {
        u64& sum = blocks[block].words[1];
        for (u32 sample = 0; sample < samples; ++sample) {
            const float share = pass_sample(pass_samples, passes.colour_blocks, sample).colour.x;
            if (!is_kept(pass_samples, sample)) continue;
            sum = add_saturating(sum, to_fixed_point(share));
            if (share < 0.0f) blocks[block].words[2] = add_saturating(blocks[block].words[2], to_fixed_point(-share));
        }
    } else if (uses(scene, FEATURE_VARYING_VOLUMES) && block == passes.negative) {
        for (u32 sample = 0; sample < samples; ++sample) {
            if (is_kept(pass_samples, sample)) add_colour(blocks[block], -pass_sample(pass_samples, 0, sample).colour);
        }
    } else if (block == passes.clear) {
        u32 count = 0;
        for (u32 sample = 0; sample < samples; ++sample) {
            count += is_held_out(scene, pass_sample(pass_samples, passes.colour_blocks, sample).part);
        }
        blocks[block].words[0] += count;
    } else if (block == passes.half || block < passes.colour_blocks) {
        const bool is_half = block == passes.half;
        Sums sums = blocks[block];
        for (u32 sample = 0; sample < samples; ++sample) {
            if (!is_kept(pass_samples, sample) || (is_half && !is_in_half(first_sample + sample))) continue;
            add_colour(sums, pass_sample(pass_samples, is_half ? 0 : block, sample).colour);
            sums.words[3] += is_half;
        }
        blocks[block] = sums;
    }
}
