// The first ray of a sample. The pixel filter is importance-sampled, so a sample counts for its own pixel alone.
#pragma once
#include "geometry/motion.h"
#include "sobol.h"
#include "transcendental.h"

constexpr float BLACKMAN_HARRIS_WIDTH = 3.0f;
constexpr float GAUSSIAN_DEVIATION = 0.5f;

// Inverts the window's integral by Newton's method, which from the centre never overshoots.
INLINE float sample_blackman_harris(float u) {
    const float a0 = 0.35875f, a1 = 0.48829f, a2 = 0.14128f, a3 = 0.01168f;
    const float target = (u - 0.5f) * a0;
    float x = target;
    for (u32 step = 0; step < 8; ++step) {
        const Vec2 once = unit_circle(x);
        const Vec2 twice = {fmaf(2.0f * once.x, once.x, -1.0f), 2.0f * once.x * once.y};
        const Vec2 thrice = mad(twice, 2.0f * once.x, once * -1.0f);
        const float integral = fmaf(fmaf(a1, once.y, fmaf(a2 / 2, twice.y, a3 / 3 * thrice.y)), 0.5f * INV_PI, a0 * x);
        x -= (integral - target) * reciprocal(fmaf(a1, once.x, fmaf(a2, twice.x, fmaf(a3, thrice.x, a0))));
    }
    return x * BLACKMAN_HARRIS_WIDTH;
}

// An offset from a pixel's centre. The Gaussian is cut off at four deviations.
INLINE Vec2 sample_filter(u32 filter, Vec2 u) {
    if (filter == FILTER_BLACKMAN_HARRIS) return {sample_blackman_harris(u.x), sample_blackman_harris(u.y)};
    if (filter == FILTER_BOX) return {u.x - 0.5f, u.y - 0.5f};
    const float within_cutoff = 0.99966454f;
    const float radius = safe_sqrt(-1.38629436f * binary_log(fmaf(u.x, -within_cutoff, 1.0f)));
    return unit_circle(u.y) * (radius * GAUSSIAN_DEVIATION);
}

// An even point of the unit circle, or of the polygon inside it that has a corner at the top.
INLINE Vec2 sample_aperture(u32 blades, Vec2 u) {
    const float radius = square_root(u.x);
    if (blades == 0) return unit_circle(u.y) * radius;
    const float around = u.y * blades;
    const float blade = floorf(around);
    const Vec2 from = unit_circle(blade / blades);
    const Vec2 on_edge = mad(unit_circle((blade + 1.0f) / blades) - from, around - blade, from);
    return Vec2{on_edge.y, -on_edge.x} * radius;
}

INLINE Camera camera_at(const Scene& scene, u32 time) {
    if (!uses(scene, FEATURE_CAMERA_MOTION)) return scene.frame.camera;
    const Step step = step_at(scene, time);
    const Camera from = fetch<Camera>(scene, SLOT_CAMERAS, step.key);
    const Camera to = fetch<Camera>(scene, SLOT_CAMERAS, step.key + 1);
    return {mix(from.position, to.position, step.share),
            mix(from.corner, to.corner, step.share),
            mix(from.right, to.right, step.share),
            mix(from.down, to.down, step.share),
            normalize(mix(from.forward, to.forward, step.share)),
            from.orthographic};
}

// The sampler's stream for the time, when the lens has taken the last two numbers of the first.
constexpr u32 SHUTTER_STREAM = 0x5e000000;

// The ray starts on the near plane, which costs later stages nothing, and ends on the far one.
INLINE Ray clipped_ray(const Scene& scene, const Camera& camera, Vec3 origin, Vec3 direction, u32 time) {
    if (!uses(scene, FEATURE_CLIPPING)) return {origin, NONE, direction, FAR, time};
    const Clipping& planes = scene.frame.clipping;
    const float secant = reciprocal(dot(direction, camera.forward));
    return {mad(direction, planes.near * secant, origin), NONE, direction,
            lesser((planes.far - planes.near) * secant, FAR), time};
}

INLINE Vec3 point_on_film(const Camera& camera, Vec2 place) {
    return mad(camera.right, place.x, mad(camera.down, place.y, camera.corner));
}

INLINE Ray pinhole_ray(const Scene& scene, const Camera& camera, Vec3 on_film, u32 time) {
    if (camera.orthographic) return clipped_ray(scene, camera, on_film, camera.forward, time);
    return clipped_ray(scene, camera, camera.position, normalize(on_film), time);
}

INLINE Ray camera_ray(const Scene& scene, u32 x, u32 y, Sampler sampler) {
    const Vec4 u = draw(sampler, 0);
    const bool has_lens = uses(scene, FEATURE_LENS);
    const bool moves = uses(scene, FEATURE_CAMERA_MOTION | FEATURE_OBJECT_MOTION);
    const u32 time = static_cast<u32>((has_lens && moves ? draw(sampler, SHUTTER_STREAM).x : u.z) * TIME_STEPS);
    const Camera camera = camera_at(scene, time);
    const Vec2 offset = sample_filter(scene.frame.filter, {u.x, u.y});
    const Vec3 on_film = point_on_film(camera, {x + 0.5f + offset.x, y + 0.5f + offset.y});
    if (!has_lens) return pinhole_ray(scene, camera, on_film, time);

    const Lens& lens = scene.frame.lens;
    const Vec2 opening = sample_aperture(lens.blades, {u.z, u.w}) * lens.radius;
    const Vec3 on_lens = mad(normalize(camera.right), opening.x, normalize(camera.down) * opening.y);
    const Vec3 to_focus = mad(camera.orthographic ? camera.forward : on_film, lens.focus, -on_lens);
    return clipped_ray(scene, camera, (camera.orthographic ? on_film : camera.position) + on_lens, normalize(to_focus),
                       time);
}
