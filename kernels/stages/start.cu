// Starts a wave's paths.
#include "drill.h"
#include "gpu/spans.h"
#include "guide/paths.h"

// A pixel's samples are neighbours, so the rays of a warp start out nearly alike.
INLINE Path start_sample(const Wave& wave, u32 index) {
    const Span span = find_span(wave, &Span::first_path, index);
    const u32 place = index - span.first_path;
    const Pixel pixel = pixel_of(span, place / span.samples);
    run_drill(wave.drill, pixel, index == 0 && span.skipped_pixels == 0);
    const u32 sample = span.first_sample + place % span.samples;
    return start_path(wave.scene, pixel.x, pixel.y, make_sampler(wave.scene.frame.seed, pixel.x, pixel.y, sample));
}

KERNEL(start, 128, 1) {
    if (first_thread() == 0) counters_of(wave, 0) = {};
    for (u32 index = first_thread(); index < wave.paths; index += all_threads()) {
        write_radiance(wave, index, {});
        if (!is_training(wave)) {
            write_path(wave, 0, index, start_sample(wave, index), index);
            continue;
        }
        const Path path = start_training_path(wave.scene, wave.guide_step.first_item + index);
        write_path(wave, 0, index, path, index);
        write_radiance(wave, inside_index(wave, index), {});
        write_item(wave, columns_of(wave).training, index, {0, inverse_weight_of(path)});
    }
}
