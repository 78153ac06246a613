// The CPU's entry points. The build compiles this file once for each instruction set, and ENTRY keeps the names apart.
#include "drill.h"
#include "gpu/columns.h"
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
        step.kind == GUIDE_TRACE ? trace_training_path(scene, step, item) : update_guide(scene, step, item);
    }
}

extern "C" u32 ENTRY(path_bytes)(const Scene& scene) { return columns_of(scene).path_bytes; }

// The distance to the point that a ray hits, or -1 if it hits nothing.
extern "C" float ENTRY(distance)(const Scene& scene, const Vec3& origin, const Vec3& direction) {
    const Ray ray = {origin, NONE, direction, FAR, scene.frame.shutter.frame_time};
    const Hit hit = closest_hit(scene, ray);
    return is_miss(hit) ? -1.0f : length(surface_at(scene, hit, ray.time).position - origin);
}

// For the tests of the trees: a hit's `t`, or -1 for a miss. With `any_hit`, any hit gives 0.
extern "C" float ENTRY(probe)(const Scene& scene, const Vec3& origin, const Vec3& direction, bool any_hit) {
    const Ray ray = {origin, NONE, direction, FAR, scene.frame.shutter.frame_time};
    if (any_hit) return is_occluded(scene, ray) ? 0.0f : -1.0f;
    const Hit hit = closest_hit(scene, ray);
    return is_miss(hit) ? -1.0f : hit.t;
}
