// What a training path's bounce leaves for the pass back along it.
#pragma once
#include "guide/field.h"

// Light is relative to the throughput before the bounce.
struct alignas(16) TrainingVertex {
    float found;
    // Until its shadow ray is traced, the factor for that ray's light.
    float direct;
    // The throughput after the bounce.
    float onward;
    float albedo;
    float cosine;
    float density;
    GuideEntry entry;
    u32 slots[GUIDE_LEVELS];
    u32 bin;
};
