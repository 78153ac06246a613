// Traces the shadow rays against what is opaque.
#include "gpu/persistent.h"

KERNEL(shadow, 128, TRACING_BLOCKS) {
    if (first_thread() == 0 && !is_inside(wave))
        *reinterpret_cast<u32*>(wave.paths_left) = queued_paths(wave, wave.round + 1);
    const Columns columns = columns_of(wave);
    ShadowCounters& counters = shadow_counters(wave);
    const auto report = [&](u32 index, const Hit& hit) {
        if (!is_miss(hit)) return;
        if (needs_filtering(wave.scene, hit.flags, read_item(wave, columns.shadow_volumes, index)) ||
            awaits_world(wave, index))
            return queue_for_filtering(wave, {index, hit.flags});
        const QueuedShadow queued = read_shadow(wave, index);
        add_light(wave, queued.path_index, light_arriving(wave.scene, queued.shadow, hit.flags), queued.destination);
    };
    trace_queue<Query::OCCLUSION>(wave, columns.shadow_ray, 0, queued_shadows(wave), counters.claimed, report);
}
