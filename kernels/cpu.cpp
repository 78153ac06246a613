// The CPU's entry points. The build compiles this file once for each instruction set, and ENTRY keeps the names apart.
#include "drill.h"
#include "path_loop.h"

extern "C" void ENTRY(render)(const Scene& scene, const Span& span, u32 pixels, const Drill& drill, u64* results) {
    for (u32 index = 0; index < pixels; ++index) {
        const Pixel pixel = pixel_of(span, index);
        run_drill(drill, pixel, span.skipped_pixels + index == 0);
        Sums sums = {};
        for (u32 sample = 0; sample < span.samples; ++sample) {
            add_sample(sums, render_sample(scene, pixel.x, pixel.y, span.first_sample + sample));
        }
        memcpy(results + index * SUM_WORDS, &sums, sizeof sums);
    }
}
