// The volumes that a ray is in. It enters one at a triangle's front, and leaves it at a back.
#pragma once
#include "geometry/objects.h"
#include "geometry/surface.h"

// Places in SLOT_VOLUMES, three to a word, in no order. The world's is never among them, so 0 is a gap.
struct alignas(16) VolumeStack {
    u64 low;
    u64 high;
};

INLINE u32 volume_in(const VolumeStack& stack, u32 place) {
    return (place < 3 ? stack.low : stack.high) >> place % 3 * VOLUME_BITS & ((1u << VOLUME_BITS) - 1);
}

// Says whether it was there.
INLINE bool replace_volume(VolumeStack& stack, u32 from, u32 to) {
    for (u32 place = 0; place < MOST_NESTED_VOLUMES; ++place) {
        if (volume_in(stack, place) != from) continue;
        const u64 change = static_cast<u64>(from ^ to) << place % 3 * VOLUME_BITS;
        stack = {place < 3 ? stack.low ^ change : stack.low, place < 3 ? stack.high : stack.high ^ change};
        return true;
    }
    return false;
}

// A mesh may overlap itself, so to enter it twice is to enter it once.
INLINE void enter_volume(VolumeStack& stack, u32 volume) {
    if (!replace_volume(stack, volume, volume)) replace_volume(stack, 0, volume);
}

INLINE bool is_in_volume(const Scene& scene, const VolumeStack& stack) {
    return uses(scene, FEATURE_VOLUMES) && (stack.low | stack.high | scene.frame.volumes.has_world) != 0;
}

INLINE bool bounds_volume(const Scene& scene, const Surface& surface) {
    return uses(scene, FEATURE_VOLUMES) && surface.flags & TRIANGLE_BOUNDS_VOLUME;
}

INLINE u32 volume_behind(const Scene& scene, const Hit& hit, const Surface& surface) {
    return load(&object_at(scene, hit.instance, surface.primitive)->flags) >> OBJECT_VOLUME_SHIFT;
}

// For a ray that came along `arriving` and goes on along `leaving`, which may be back to the side that it came from.
INLINE void cross_boundary(const Scene& scene, VolumeStack& stack, const Hit& hit, const Surface& surface,
                           Vec3 arriving, Vec3 leaving) {
    if (!bounds_volume(scene, surface)) return;
    const bool goes_in = dot(leaving, surface.point.geometric_normal) < 0.0f;
    if (goes_in != (dot(arriving, surface.point.geometric_normal) < 0.0f)) return;
    if (goes_in) return enter_volume(stack, volume_behind(scene, hit, surface));
    replace_volume(stack, volume_behind(scene, hit, surface), 0);
}
