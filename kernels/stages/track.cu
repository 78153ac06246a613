// Tracks the paths' rays through the volumes that vary.
#include "gpu/workspace.h"
#include "integrator/inside.h"

KERNEL(track, 256, 4) {
    const Scene& scene = wave.scene;
    const Columns columns = columns_of(wave);
    Counters& counters = counters_of(wave, wave.round);
    Tracker tracker;
    u32 own_place;
    const auto finish = [&]() INLINED {
        const Tracked tracked = tracked_by(tracker);
        write_item(wave, columns.tracked_transmittance_and_t, own_place, {tracked.transmittance, tracked.t});
        write_item(wave, columns.tracked_emission, own_place, {tracked.emission, 0.0f});
        write_item(wave, columns.tracked_scattered, own_place, {tracked.scattered, 0.0f});
        return false;
    };
    const auto begin = [&](u32 place) INLINED {
        own_place = place;
        const u32 index = read_item(wave, columns.in_volume, place);
        const Path path = read_path(wave, wave.round, index).path;
        return begin_tracking_path(scene, path, read_hit(wave, index).t, tracker) &&
               (find_collision(scene, tracker) || finish());
    };
    const auto step = [&]() INLINED { return collide(scene, tracker) && find_collision(scene, tracker); };
    step_together(counters.in_volume, counters.tracked, begin, step, finish);
}
