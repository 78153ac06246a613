// Plain random numbers, for walks of so many steps that stratifying them would gain nothing.
#pragma once
#include "shader/safe_maths.h"
#include "sobol.h"

struct RandomStream {
    u32 state;
};

// Sequences with different `stream`s are independent.
INLINE RandomStream random_of(Sampler sampler, u32 stream) {
    return {hash(hash(sampler.seed, sampler.reversed_index), stream)};
}

// In [0, 1).
INLINE float next_float(RandomStream& random) {
    random.state = random.state * 747796405 + 2891336453;
    return unit_float(hash(random.state));
}

INLINE Vec2 next_pair(RandomStream& random) { return {next_float(random), next_float(random)}; }

// With a mean of 1.
INLINE float next_exponential(RandomStream& random) { return -natural_log(1.0f - next_float(random)); }
