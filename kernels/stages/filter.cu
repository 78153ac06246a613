// Only the shadow rays that nothing opaque stops come here, so few that tracing and shading are fused.
// Those that wait for the world's graph do too, so that whole warps run it.
#include "gpu/workspace.h"

KERNEL(filter, SHADING_THREADS, SHADING_BLOCKS) {
    ShadowCounters& counters = shadow_counters(wave);
    for (Turns turns = begin_turns(counters.to_filter, counters.filtered); next_turn(turns);) {
        if (!has_item(turns)) continue;
        const Unblocked ray = queued_for_filtering(wave, turns.place);
        const QueuedShadow queued = read_shadow(wave, ray.index);
        add_light(wave, queued.path_index, unblocked_light(wave.scene, queued.shadow, ray.flags), queued.destination);
    }
}
