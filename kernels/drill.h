// Fire drills: real faults, committed on request by the kernel that renders.
#pragma once
#include "film.h"

constexpr u32 HANG_SECONDS = 60;

// `leads` is true for one path of a launch.
INLINE void run_drill(const Drill& drill, Pixel pixel, bool leads) {
    if (drill.kind == DRILL_NONE) return;
    const bool poisoned = drill.kind == DRILL_POISON && pixel.x == drill.x && pixel.y == drill.y;
    if (poisoned || (leads && drill.kind == DRILL_ILLEGAL_ADDRESS)) {
        // Nothing is mapped so near to null.
        *reinterpret_cast<volatile u32*>(0x2000) = 0;
    }
    if (leads && drill.kind == DRILL_TRAP) trap();
    if (leads && drill.kind == DRILL_HANG) spin(HANG_SECONDS);
}
