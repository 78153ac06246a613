// The camera as shaders see it, at the frame's own time.
#pragma once
#include "shader/point.h"

// X is to the right, Y up and Z ahead.
INLINE Affine camera_to_world(const Scene& scene) {
    const Camera& camera = scene.frame.camera;
    return {normalize(camera.right), -normalize(camera.down), camera.forward, camera.position};
}

// As OP_WINDOW.
INLINE Vec2 window_of(const Scene& scene, const ShadingPoint& point, Vec3 place) {
    const Camera& camera = scene.frame.camera;
    if (!camera.orthographic) {
        if (point.kind != PointKind::SKY) place = place - camera.position;
        place = place * (dot(camera.corner, camera.forward) / dot(place, camera.forward));
    }
    const Vec3 on_film = place - camera.corner;
    const float x = dot(on_film, camera.right) / dot(camera.right, camera.right);
    const float y = dot(on_film, camera.down) / dot(camera.down, camera.down);
    return {x / static_cast<float>(scene.frame.width), 1.0f - y / static_cast<float>(scene.frame.height)};
}
