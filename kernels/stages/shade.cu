// Shades each hit of a sample's path, and queues its shadow ray and its next ray.
#include "gpu/grouping.h"
#include "gpu/spans.h"
#include "passes/light.h"

KERNEL(shade, SHADING_THREADS, SHADING_BLOCKS) {
    for (Turns turns = begin_turns(queued_paths(wave, wave.round), counters_of(wave, wave.round).shaded);
         next_turn(turns);) {
        QueuedPath queued;
        Shaded shaded = {};
        if (has_item(turns)) {
            const u32 index = path_to_shade(wave, turns.place);
            const Hit hit = read_hit(wave, index);
            queued = read_path(wave, wave.round, index);
            const PassSamples samples = pass_samples_of(wave, queued.path_index);
            shaded =
                shade_for_film(wave.scene, queued.path, hit, samples, [&](Vec3 light, LightDestination destination) {
                    add_light(wave, queued.path_index, light, destination);
                });
            if (!shaded.continues && needs_second_path(wave.scene, queued.path)) {
                const Span span = find_span(wave, &Span::first_path, queued.path_index);
                const Pixel pixel = pixel_of(span, (queued.path_index - span.first_path) / span.samples);
                queued.path = start_second_path(wave.scene, pixel.x, pixel.y, queued.path.sampler);
                shaded.continues = true;
            }
        }
        queue_rays(wave, queued.path, shaded.continues, {shaded.shadow, shaded.shadow_destination, queued.path_index},
                   shaded.has_shadow);
    }
}
