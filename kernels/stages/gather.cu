// For passes, at the end: a thread for each block of each pixel.
#include "gpu/spans.h"
#include "passes/gather.h"

KERNEL(gather, 128, 1) {
    const u64 tasks = static_cast<u64>(wave.pixels) * blocks_per_pixel(wave.scene);
    for (u64 task = wave.pixels + first_thread(); task < tasks; task += all_threads()) {
        const u32 pixel = task % wave.pixels;
        const Span span = find_span(wave, &Span::first_pixel, pixel);
        const PassSamples samples = pass_samples_of(wave, first_path_of_pixel(span, pixel));
        gather_block(wave.scene, task / wave.pixels, samples, span.first_sample, span.samples, blocks_of(wave, pixel));
    }
}
