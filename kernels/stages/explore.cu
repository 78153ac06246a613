// Shades each hit of a training path, and keeps a vertex of it.
#include "gpu/grouping.h"
#include "guide/paths.h"
#include "integrator/shade.h"

INLINE void keep_vertex(const Wave& wave, const QueuedPath& queued, const Bounce& bounce) {
    const u32 own = queued.path_index, inside = inside_index(wave, own);
    const TrainingState state = read_item(wave, columns_of(wave).training, own);
    if (wave.round > 0) training_vertex(wave, own, wave.round - 1).direct *= average(read_radiance(wave, own));
    training_vertex(wave, own, wave.round) =
        vertex_after(queued.path, bounce, state.inverse_weight, read_radiance(wave, inside));
    write_radiance(wave, own, {});
    write_radiance(wave, inside, {});
    write_item(wave, columns_of(wave).training, own, {wave.round + 1, inverse_weight_of(queued.path)});
}

KERNEL(explore, SHADING_THREADS, SHADING_BLOCKS) {
    for (Turns turns = begin_turns(queued_paths(wave, wave.round), counters_of(wave, wave.round).shaded);
         next_turn(turns);) {
        QueuedPath queued;
        Bounce bounce = {};
        if (has_item(turns)) {
            const u32 index = path_to_shade(wave, turns.place);
            queued = read_path(wave, wave.round, index);
            bounce = shade_path<true>(wave.scene, queued.path, read_hit(wave, index));
            keep_vertex(wave, queued, bounce);
        }
        queue_rays(wave, queued.path, bounce.continues, {bounce.shadow, {}, queued.path_index}, bounce.has_shadow);
    }
}
