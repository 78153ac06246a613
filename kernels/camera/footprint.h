// How far apart the rays of neighbouring pixels are (Igehy, "Tracing Ray Differentials", 1999), as the mean over the
// film's two axes.
#pragma once
#include "camera/panorama.h"
#include "scene.h"
#include "trace/ray.h"

struct CameraFootprint {
    // At the ray's origin.
    float width;
    // What that gains with each unit of distance.
    float spread;
};

// Of a ray that the camera started. The lens and the camera's motion are left out.
INLINE CameraFootprint camera_footprint(const Scene& scene, const Ray& ray) {
    const Camera& camera = scene.frame.camera;
    if (camera.orthographic) return {0.5f * (length(camera.right) + length(camera.down)), 0.0f};
    const float near = scene.frame.clipping.near;
    if (uses(scene, FEATURE_PANORAMA)) {
        const Panorama& panorama = scene.frame.optics.panorama;
        const Vec3 view = transform_vector(scene.frame.optics.to_window, ray.direction);
        const Vec2 place = panorama_place(panorama, view);
        // Towards the middle, so as to stay within a fisheye's circle.
        const float across = place.x < 0.5f * scene.frame.width ? 1.0f : -1.0f;
        const float down = place.y < 0.5f * scene.frame.height ? 1.0f : -1.0f;
        const float spread = 0.5f * (length(panorama_direction(panorama, {place.x + across, place.y}) - view) +
                                     length(panorama_direction(panorama, {place.x, place.y + down}) - view));
        return {near * spread, spread};
    }
    const float cosine = greater(dot(ray.direction, camera.forward), 1e-3f);
    const float spread = 0.5f * (length(normalize(mad(camera.right, cosine, ray.direction)) - ray.direction) +
                                 length(normalize(mad(camera.down, -cosine, ray.direction)) - ray.direction));
    return {near * spread * reciprocal(cosine), spread};
}
