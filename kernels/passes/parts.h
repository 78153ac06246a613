// Which part of the scene a hit is on, and what the manifest says of that part.
#pragma once
#include "scene.h"
#include "trace/ray.h"

INLINE u32 primitive_of(const Scene& scene, const Hit& hit) {
    const u32 set =
        uses(scene, FEATURE_INSTANCES) ? load(&buffer<Instance>(scene, SLOT_INSTANCES)[hit.instance].set) : RIGID_SET;
    return load(&buffer<Triangle>(scene, SLOT_TRIANGLES + set)[hit.leaf].primitive);
}

INLINE const Part& part_at(const Scene& scene, u32 part) { return buffer<Part>(scene, SLOT_PARTS)[part]; }

INLINE u32 part_of(const Scene& scene, u32 instance, u32 primitive) {
    u32 low = 0;
    u32 high = scene.frame.passes.parts - 1;
    while (low < high) {
        const u32 middle = (low + high + 1) / 2;
        const Part& part = part_at(scene, middle);
        const u32 its_instance = load(&part.instance);
        if (its_instance < instance || (its_instance == instance && load(&part.first_primitive) <= primitive)) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    return low;
}

// NONE for a miss.
INLINE u32 part_of(const Scene& scene, const Hit& hit) {
    if (is_miss(hit)) return NONE;
    return part_of(scene, uses(scene, FEATURE_INSTANCES) ? hit.instance : 0, primitive_of(scene, hit));
}

// Whether a camera's ray that ends there leaves its sample black and transparent.
INLINE bool is_held_out(const Scene& scene, u32 part) {
    return part == NONE ? scene.frame.passes.has_transparent_sky : load(&part_at(scene, part).is_holdout);
}
