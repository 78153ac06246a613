// Where things are as the camera sees them at the frame's own time, for shaders.
#pragma once
#include "camera/panorama.h"
#include "scene.h"

// X is right, Y up and Z forward. A panorama has Cycles' axes instead, which are those of an environment texture.
INLINE const Affine& world_to_camera(const Scene& scene) { return scene.frame.optics.to_camera; }
INLINE const Affine& camera_to_world(const Scene& scene) { return scene.frame.optics.from_camera; }

INLINE Vec2 window_of_view(const Scene& scene, Vec3 view) {
    const Frame& frame = scene.frame;
    if (uses(scene, FEATURE_PANORAMA)) {
        const Vec2 place = panorama_place(frame.optics.panorama, view);
        return {place.x / frame.width, 1.0f - place.y / frame.height};
    }
    return view.z != 0.0f ? Vec2{view.x / view.z, view.y / view.z} : Vec2{};
}

// From 0 to 1 across the frame, from its bottom left.
INLINE Vec2 window_of(const Scene& scene, Vec3 point) {
    return window_of_view(scene, transform_point(scene.frame.optics.to_window, point));
}

// Of the sky in this direction. An orthographic camera takes the direction for a point, as in Cycles.
INLINE Vec2 window_towards(const Scene& scene, Vec3 direction) {
    if (scene.frame.camera.orthographic) return window_of(scene, direction);
    return window_of_view(scene, transform_vector(scene.frame.optics.to_window, direction));
}
