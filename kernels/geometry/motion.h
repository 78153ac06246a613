// Motion blur. A path keeps one time within the exposure, and sees whatever moves as it is then.
//
// The exposure is cut into equal steps. A track holds a key for each end of a step, and is linear in between, so a
// point never leaves the box around its places at the keys.
#pragma once
#include "scene.h"
#include "trace/ray.h"

// Where a time falls in a track.
struct Step {
    u32 key;
    // The share of the way to the next key.
    float share;
};

INLINE Step step_among(u32 steps, u32 time) {
    const u32 halves = (2 * time + 1) * steps;
    return {halves / (2 * TIME_STEPS), static_cast<float>(halves % (2 * TIME_STEPS)) * (0.5f / TIME_STEPS)};
}

INLINE Step step_at(const Scene& scene, u32 time) { return step_among(scene.frame.shutter.steps, time); }

// The track of an instance or a light, from SLOT_INSTANCE_TRACKS or SLOT_LIGHT_TRACKS, or NONE if it stands still.
INLINE u32 track_of(const Scene& scene, u32 slot, u32 index) {
    return uses(scene, FEATURE_OBJECT_MOTION) ? fetch<u32>(scene, slot, index) : NONE;
}

INLINE Affine transform_at(const Scene& scene, u32 track, u32 time) {
    const Step step = step_at(scene, time);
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
