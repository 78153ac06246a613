// Sums each pixel's samples.
#include "gpu/spans.h"

// A few neighbouring threads share each pixel.
KERNEL(resolve, 128, 1) {
    constexpr u32 TEAM = 8;
    const u32 member = lane() % TEAM;
    const u32 team = ((1u << TEAM) - 1) << (lane() - member);
    for (u32 pixel = first_thread() / TEAM; pixel < wave.pixels; pixel += all_threads() / TEAM) {
        const Span span = find_span(wave, &Span::first_pixel, pixel);
        const u32 first = first_path_of_pixel(span, pixel);
        Sums sums = {};
        for (u32 sample = member; sample < span.samples; sample += TEAM) {
            add_sample(sums, read_radiance(wave, first + sample));
        }
#pragma unroll
        for (u32 apart = 1; apart < TEAM; apart *= 2) {
#pragma unroll
            for (u64& word : sums.words) word = add_saturating(word, __shfl_xor_sync(team, word, apart));
        }
        if (member == 0) *blocks_of(wave, pixel) = sums;
    }
}
