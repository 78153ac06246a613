// The CPU's entry points. The build compiles this file once for each instruction set, and ENTRY keeps the names apart.
#include "checksum.h"
#include "drill.h"
#include "gpu/columns.h"
#include "integrator/loop.h"
#include "light/measure.h"
#include "shader/displace.h"
#include "volume/measure.h"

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

extern "C" u32 ENTRY(lay_out)(Wave& wave) { return lay_out(wave); }

// The scene must not be guided.
extern "C" float ENTRY(lost_in_glass)(const Scene& scene, u32 x, u32 y) {
    return throughput_lost_in_glass(scene, x, y);
}

// The distance to the point that a ray hits, or -1 if it hits nothing.
extern "C" float ENTRY(distance)(const Scene& scene, const Vec3& origin, const Vec3& direction) {
    const Ray ray = {origin, NONE, direction, FAR, scene.frame.shutter.frame_time};
    const Hit hit = closest_hit(scene, ray);
    return is_miss(hit) ? -1.0f : length(surface_at(scene, hit, ray).position - origin);
}

// For the tests of the trees: a hit's `t`, or -1 for a miss. With `any_hit`, any hit gives 0.
extern "C" float ENTRY(probe)(const Scene& scene, const Vec3& origin, const Vec3& direction, bool any_hit) {
    const Ray ray = {origin, NONE, direction, FAR, scene.frame.shutter.frame_time};
    if (any_hit) return is_miss(traverse<Query::OCCLUSION>(scene, ray)) ? -1.0f : 0.0f;
    const Hit hit = closest_hit(scene, ray);
    return is_miss(hit) ? -1.0f : hit.t;
}

// Runs one instruction whose operands are all constants.
extern "C" void ENTRY(fold)(const u32* instruction, float* stack) {
    Scene scene = {};
    scene.frame.features = COMPILED_FEATURES;
    run_pure(scene, decode(instruction, stack));
}

extern "C" float ENTRY(measure_light)(const Scene& scene, u32 light, u32 samples) {
    return measure_light(scene, light, samples);
}

extern "C" void ENTRY(measure_world_row)(const Scene& scene, u32 row, u32 side, float* cells) {
    for (u32 column = 0; column < scene.frame.world.width; ++column)
        cells[column] = measure_world_cell(scene, {column, row}, side);
}

extern "C" float ENTRY(measure_world_sun)(const Scene& scene) { return measure_world_sun(scene); }

extern "C" void ENTRY(measure_volume)(const Scene& scene, u32 volume, const Vec3* points, u32 count, Vec2* found) {
    for (u32 index = 0; index < count; ++index) found[index] = measure_volume(scene, volume, points[index]);
}

extern "C" void ENTRY(displace)(const Scene& scene, const DisplacedVertex* vertices, u32 count, Vec3* offsets) {
    for (u32 index = 0; index < count; ++index) offsets[index] = displacement_at(scene, vertices[index]);
}

extern "C" u64 ENTRY(checksum)(const u64* words, u32 count, u64 place, u64 salt) {
    return checksum_words(words, count, place, salt, 0, 1);
}

extern "C" u64 ENTRY(checksum_guide)(const Scene& scene, u32 chunk) {
    u64 sum = 0;
    for (u32 slot = chunk * CHUNK_SLOTS; slot < (chunk + 1) * CHUNK_SLOTS; ++slot) {
        const GuideEntry entry = guide_memory(scene).entries[slot];
        sum += checksum_entry(entry, slot);
        if (const u32 cell = trained_cell(scene, entry)) sum += checksum_cell(scene, cell, slot, 0, 1);
    }
    return sum;
}

extern "C" void ENTRY(spoil_guide)(const Scene& scene) { spoil_guide(scene, 0, 1); }
