// Motion blur. A path keeps one moment of the exposure, and sees whatever moves as it is at that moment.
//
// The exposure is cut into equal steps. A track holds a key for each end of a step, and is linear in between, so a
// point never leaves the box around its places at the keys.
#pragma once
#include "scene.h"
#include "trace/ray.h"

// A ray is made with a reach of FAR or SHADOW_REACH, which their upper bits tell apart. So where things move, the
// lowest bits carry the ray's moment, and the GPU's queues are no wider for it.
INLINE float reach_at(const Scene& scene, float reach, u32 moment) {
    return uses(scene, FEATURE_OBJECT_MOTION) ? float_of((bits_of(reach) & -MOMENTS) | moment) : reach;
}

INLINE u32 moment_of(const Ray& ray) { return bits_of(ray.reach) % MOMENTS; }

INLINE float reach_of(const Scene& scene, const Ray& ray) {
    return reach_at(scene, ray.reach, bits_of(SHADOW_REACH) % MOMENTS);
}

// On the GPU a queued path's ray holds the path's medium in place of its reach, which is FAR. These keep its moment.
INLINE float stow_medium(const Scene& scene, const Ray& ray, u32 medium) {
    return float_of(uses(scene, FEATURE_OBJECT_MOTION) ? medium * MOMENTS + moment_of(ray) : medium);
}

INLINE u32 stowed_medium(const Scene& scene, const Ray& ray) {
    return static_cast<i32>(bits_of(ray.reach)) >> (uses(scene, FEATURE_OBJECT_MOTION) ? MOMENT_BITS : 0);
}

// Where a moment falls in a track.
struct Step {
    u32 key;
    // The share of the way to the next key.
    float share;
};

INLINE Step step_at(const Scene& scene, u32 moment) {
    const u32 halves = (2 * moment + 1) * scene.frame.shutter.steps;
    return {halves / (2 * MOMENTS), static_cast<float>(halves % (2 * MOMENTS)) * (0.5f / MOMENTS)};
}

// The track of an instance or a light, from SLOT_INSTANCE_TRACKS or SLOT_LIGHT_TRACKS, or NONE if it stands still.
INLINE u32 track_of(const Scene& scene, u32 slot, u32 index) {
    return uses(scene, FEATURE_OBJECT_MOTION) ? fetch<u32>(scene, slot, index) : NONE;
}

INLINE Affine transform_at(const Scene& scene, u32 track, u32 moment) {
    const Step step = step_at(scene, moment);
    const Affine from = fetch<TrackKey>(scene, SLOT_TRACK_KEYS, track + step.key).to_world;
    const Affine to = fetch<TrackKey>(scene, SLOT_TRACK_KEYS, track + step.key + 1).to_world;
    return {mix(from.x, to.x, step.share), mix(from.y, to.y, step.share), mix(from.z, to.z, step.share),
            mix(from.origin, to.origin, step.share)};
}

// Undoes `transform_vector`. The result is not finite if nothing can.
INLINE Vec3 untransform_vector(const Affine& m, Vec3 v) {
    const Affine cofactors = {cross(m.y, m.z), cross(m.z, m.x), cross(m.x, m.y), {}};
    return transform_transposed(cofactors, v) / dot(m.x, cofactors.x);
}
