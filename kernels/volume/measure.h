// How dense a volume is, which the packer must know for its majorants. Only the CPU runs this.
#pragma once
#include "volume/medium.h"

// At a point in its object's space: the most extinction of any channel, and the most emission.
INLINE Vec2 measure_volume(const Scene& scene, u32 index, Vec3 point) {
    const u32 time = scene.frame.shutter.frame_time;
    const Vec3 position = transform_point(volume_to_world(scene, index, time), point);
    const Segment segment = {
        position, {0.0f, 0.0f, -1.0f}, 0.0f, 0.0f, time, {RAY_CAMERA, 0.0f, 0, {}, 0, 0.0f}, {index}, 0, 1};
    const Coefficients found = coefficients_at(scene, segment, 0, 1, 0.0f, PROGRAM_VOLUME, nullptr);
    return {largest(found.extinction), largest(found.emission)};
}
