// Puts a round's hits in order of their materials.
#include "gpu/grouping.h"

KERNEL(group, 512, 2) {
    const u32 count = queued_paths(wave, wave.round);
    for (u32 first = blockIdx.x * WINDOW_PATHS; first < count; first += gridDim.x * WINDOW_PATHS) {
        group_window(wave, first, lesser(count - first, WINDOW_PATHS));
    }
}
