// For passes, between the first trace and the first shade, while the queue still has every path in order.
#include "gpu/spans.h"
#include "passes/first_hit.h"
#include "passes/gather.h"

KERNEL(first_hit, SHADING_THREADS, SHADING_BLOCKS) {
    for (Turns turns = begin_turns(wave.paths, counters_of(wave, 0).recorded); next_turn(turns);) {
        if (!has_item(turns)) continue;
        const u32 index = turns.place;
        record_first_hit(wave.scene, read_path(wave, 0, index).path, read_hit(wave, index),
                         pass_samples_of(wave, index));
    }
    for (u32 pixel = first_thread(); pixel < wave.pixels; pixel += all_threads()) {
        const Span span = find_span(wave, &Span::first_pixel, pixel);
        open_pixel(wave.scene, pixel_of(span, pixel - span.first_pixel), span.first_sample, blocks_of(wave, pixel));
    }
}
