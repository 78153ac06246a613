// The pixels and samples that a wave's paths are for.
#pragma once
#include "film.h"
#include "gpu/workspace.h"
#include "passes/gather.h"

INLINE Sums* blocks_of(const Wave& wave, u32 pixel) {
    return reinterpret_cast<Sums*>(wave.sums) + static_cast<u64>(pixel) * blocks_per_pixel(wave.scene);
}

// The last span whose `field` is at most `value`.
INLINE Span find_span(const Wave& wave, u32 Span::* field, u32 value) {
    const Span* span = reinterpret_cast<const Span*>(wave.spans);
    for (u32 count = wave.span_count; count > 1; count -= count / 2) {
        if (load(&(span[count / 2].*field)) <= value) span += count / 2;
    }
    return load(span);
}

INLINE u32 first_path_of_pixel(const Span& span, u32 pixel) {
    return span.first_path + (pixel - span.first_pixel) * span.samples;
}
