// Each sample's value in each pass, kept until its pixel sums them.
#pragma once
#include "layout/frame.h"
#include "maths.h"

// A sample has `Passes::colour_blocks` + 1 of these. Each but the last has the colour for the block of its number,
// beginning with the image. The last has the part that the camera's ray hit, or NONE, and by Cycles' rules
// its red says how transparent the sample is.
struct alignas(16) PassSample {
    Vec3 colour;
    u32 part;
};

// One sample's values, `stride` apart. The next sample's lie one item further on.
struct PassSamples {
    PassSample* first;
    u64 stride;
};

INLINE PassSample& pass_sample(PassSamples samples, u32 block, u32 samples_on = 0) {
    return samples.first[block * samples.stride + samples_on];
}
