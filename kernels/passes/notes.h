// What a sample notes down for the passes, until its pixel gathers it.
#pragma once
#include "layout/frame.h"
#include "maths.h"

// Note 0 has the sample's radiance, the others before `Passes::noted` have the colour for the block of their number,
// and the one at `noted` has the part that the camera's ray hit, or NONE.
struct alignas(16) Note {
    Vec3 colour;
    u32 part;
};

// One sample's notes. The next sample's lie one item further on.
struct Notes {
    Note* first;
    u64 stride;
};

INLINE Note& note(Notes notes, u32 number, u32 samples_on = 0) {
    return notes.first[number * notes.stride + samples_on];
}
