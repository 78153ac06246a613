// Takes the paths that are under a surface to where they come out.
#include "gpu/workspace.h"
#include "integrator/beneath.h"

KERNEL(walk, SHADING_THREADS, SHADING_BLOCKS) {
    Counters& counters = counters_of(wave, wave.round);
    Walk walk;
    u32 index;
    const auto come_out = [&](const Exit& exit) INLINED {
        QueuedPath queued = read_path(wave, wave.round, index);
        Hit hit;
        emerge(queued.path, hit, exit);
        write_path(wave, wave.round, index, queued.path, queued.path_index);
        write_hit(wave, index, hit);
        return false;
    };
    const auto begin = [&](u32 place) INLINED {
        index = read_item(wave, columns_of(wave).under_surface, place);
        const Path path = read_path(wave, wave.round, index).path;
        if (!takes_walk(path))
            return come_out(diffuse_inside(wave.scene, Ray{path.ray}, Entry{path.entry}, random_beneath(path)));
        walk = begin_walk(path.ray, path.entry, path.throughput, random_beneath(path));
        return true;
    };
    step_together(
        counters.under_surface, counters.walked, begin, [&]() INLINED { return take_step(wave.scene, walk); },
        [&]() INLINED { return come_out(exit_of(walk)); });
}
