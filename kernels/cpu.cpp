// The CPU's entry points. The build compiles this file once for each instruction set, and ENTRY keeps the names apart.
#include "drill.h"
#include "guide/training.h"
#include "path_loop.h"

extern "C" void ENTRY(render)(const Scene& scene, const Span& span, u32 pixels, const Drill& drill, u64* results) {
    for (u32 index = 0; index < pixels; ++index) {
        const Pixel pixel = pixel_of(span, index);
        run_drill(drill, pixel, span.skipped_pixels + index == 0);
        Sums blocks[MAX_BLOCKS];
        render_pixel(scene, pixel, span, blocks);
        const u32 words = blocks_per_pixel(scene) * SUM_WORDS;
        memcpy(results + index * words, blocks, words * sizeof(u64));
    }
}

extern "C" void ENTRY(train)(const Scene& scene, const GuideStep& step) {
    for (u32 item = step.first_item; item < step.end_item; ++item) {
        step.kind == GUIDE_TRACE ? trace_lesson(scene, step, item) : tend_guide(scene, step, item);
    }
}

// How far a ray goes, or -1 if it hits nothing. Asked only whether it is blocked, it gives 0 if so.
extern "C" float ENTRY(probe)(const Scene& scene, const Vec3& origin, const Vec3& direction, bool any_hit) {
    const u32 moment = scene.frame.shutter.own_moment;
    const Ray ray = {origin, NONE, direction, reach_at(scene, FAR, moment)};
    const Hit hit = any_hit ? trace_ray<true>(scene, ray) : trace_ray<false>(scene, ray);
    return hit.triangle == NONE ? -1.0f : any_hit ? 0.0f : length(surface_at(scene, hit, moment).position - origin);
}
