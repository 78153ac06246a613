// Finds each path's next hit.
#include "gpu/persistent.h"

KERNEL(trace, 128, TRACING_BLOCKS) {
    if (first_thread() == 0) counters_of(wave, wave.round + 1) = {};
    trace_queue<Query::CLOSEST>(wave, columns_of(wave).path_ray, first_path_of(wave, wave.round),
                                queued_paths(wave, wave.round), counters_of(wave, wave.round).traced,
                                [&](u32 index, const Hit& hit) { write_hit(wave, index, hit); });
}
