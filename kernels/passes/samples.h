// Each sample's value in each pass, kept until its pixel sums them.
#pragma once
#include "layout/frame.h"
#include "maths.h"

// A sample has `Passes::colour_blocks` + 1 of these. Each but the last has the colour for the block of its number,
// beginning with the image. The last has the part that the camera's ray hit, or NONE, and by Cycles' rules
// its red says how transparent the sample is. Its green is not 0 once a volume has taken the part's place.
// With FEATURE_LOBE_PASSES, SHARE_SAMPLES more follow.
struct alignas(16) PassSample {
    Vec3 colour;
    u32 part;
};

constexpr u32 SHARE_SAMPLES = 4;

// One sample's values, `stride` apart. The next sample's lie one item further on.
struct PassSamples {
    PassSample* first;
    u64 stride;
};

INLINE PassSample& pass_sample(PassSamples samples, u32 block, u32 samples_on = 0) {
    return samples.first[block * samples.stride + samples_on];
}
