// What filter.cu does, for a scene whose volumes vary.
#include "gpu/workspace.h"

// Goes on until the tracker is at a collision, or else to the ray's end.
OUTLINED bool filter_to_collision(const Scene& scene, Filtering& filtering, Tracker& tracker, bool has_tracked) {
    for (;; has_tracked = false) {
        if (!has_tracked && approach_surface(scene, filtering, tracker)) {
            if (find_collision(scene, tracker)) return true;
            has_tracked = true;
        }
        if (has_tracked) take_tracked(filtering, tracker);
        if (!pass_surface(scene, filtering)) return false;
    }
}

KERNEL(track_shadow, 256, 4) {
    const Scene& scene = wave.scene;
    Filtering filtering;
    Tracker tracker;
    u32 path_index;
    LightDestination destination;
    const auto finish = [&](Vec3 light) INLINED { return add_light(wave, path_index, light, destination), false; };
    const auto begin = [&](u32 place) INLINED {
        const Unblocked ray = queued_for_filtering(wave, place);
        QueuedShadow queued = read_shadow(wave, ray.index);
        path_index = queued.path_index;
        destination = queued.destination;
        take_world_light(scene, queued.shadow);
        if (!needs_filtering(scene, ray.flags, queued.shadow.volumes))
            return finish(light_arriving(scene, queued.shadow, ray.flags));
        filtering = begin_filtering(scene, queued.shadow, ray.flags);
        return filter_to_collision(scene, filtering, tracker, false) || finish(filtering.shadow.light);
    };
    const auto step = [&]() INLINED { return collide(scene, tracker) && find_collision(scene, tracker); };
    const auto resume = [&]() INLINED {
        return filter_to_collision(scene, filtering, tracker, true) || finish(filtering.shadow.light);
    };
    ShadowCounters& counters = shadow_counters(wave);
    step_together(counters.to_filter, counters.filtered, begin, step, resume);
}
