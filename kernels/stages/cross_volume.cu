// Lights the paths that are in a volume, and scatters some of them there.
#include "gpu/workspace.h"
#include "passes/light.h"

// It means nothing unless the path's volumes vary.
INLINE Tracked read_tracked(const Wave& wave, u32 place) {
    const Columns columns = columns_of(wave);
    const auto [transmittance, t] = read_item(wave, columns.tracked_transmittance_and_t, place);
    return {transmittance, read_item(wave, columns.tracked_emission, place).vector, t,
            read_item(wave, columns.tracked_scattered, place).vector};
}

KERNEL(cross_volume, SHADING_THREADS, SHADING_BLOCKS) {
    Counters& counters = counters_of(wave, wave.round);
    for (Turns turns = begin_turns(counters.in_volume, counters.crossed); next_turn(turns);) {
        if (!has_item(turns)) continue;
        const u32 index = read_item(wave, columns_of(wave).in_volume, turns.place);
        const Tracked tracked = read_tracked(wave, turns.place);
        Hit hit = read_hit(wave, index);
        QueuedPath queued = read_path(wave, wave.round, index);
        const u32 lit = is_training(wave) ? inside_index(wave, queued.path_index) : queued.path_index;
        Shaded crossed = {};
        if (is_training(wave)) {
            Bounce bounce = {};
            cross_volumes(wave.scene, queued.path, hit, tracked, bounce);
            write_radiance(wave, lit, bounce.found);
            crossed = {bounce.shadow, {}, bounce.has_shadow, false};
        } else {
            const auto add = [&](Vec3 light, LightDestination destination) {
                add_light(wave, lit, light, destination);
            };
            crossed = cross_for_film(wave.scene, queued.path, hit, tracked, pass_samples_of(wave, lit), add);
        }
        write_path(wave, wave.round, index, queued.path, queued.path_index);
        write_hit(wave, index, hit);
        if (crossed.has_shadow)
            write_shadow(wave, atomicAdd(&counters.lit_inside, 1u), {crossed.shadow, crossed.shadow_destination, lit});
    }
}
