// The first ray of a sample.
#pragma once
#include "camera/filter.h"
#include "camera/panorama.h"
#include "geometry/motion.h"
#include "sobol.h"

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

// When in the exposure a sample of this row is taken, from 0 to below 1.
INLINE float sample_shutter(const Scene& scene, u32 row, float u) {
    if (!uses(scene, FEATURE_SHAPED_SHUTTER)) return u;
    const Optics& optics = scene.frame.optics;
    if (optics.has_shutter_curve) {
        const u32 step = static_cast<u32>(u * SHUTTER_CURVE_STEPS);
        u = mix(fetch<float>(scene, SLOT_SHUTTER_CURVE, step), fetch<float>(scene, SLOT_SHUTTER_CURVE, step + 1),
                u * SHUTTER_CURVE_STEPS - step);
    }
    return clamp(mix(u, (row + 1.0f) / scene.frame.height, optics.rolling_shutter), 0.0f, BELOW_ONE);
}

// The ray starts on the near plane, which costs later stages nothing, and ends on the far one. A panorama's are
// spheres.
INLINE Ray clipped_ray(const Scene& scene, const Camera& camera, Vec3 origin, Vec3 direction, u32 time) {
    if (!uses(scene, FEATURE_CLIPPING)) return {origin, NONE, direction, FAR, time};
    const Clipping& planes = scene.frame.clipping;
    const float secant = uses(scene, FEATURE_PANORAMA) ? 1.0f : reciprocal(dot(direction, camera.forward));
    return {mad(direction, planes.near * secant, origin), NONE, direction,
            lesser((planes.far - planes.near) * secant, FAR), time};
}

// Whether the camera's ray is of a place outside a fisheye's circle. It meets nothing, and must bring no light.
INLINE bool is_blind(const Scene& scene, const Ray& ray) { return uses(scene, FEATURE_PANORAMA) && ray.t_max == 0.0f; }

// `opening` is the point of the lens, to the right and down. What is sharp is a sphere.
INLINE Ray panoramic_ray(const Scene& scene, const Camera& camera, Vec2 place, Vec2 opening, u32 time) {
    const Vec3 view = panorama_direction(scene.frame.optics.panorama, place);
    if (dot(view, view) == 0.0f) return {camera.position, NONE, camera.forward, 0.0f, time};
    const Basis axes = {normalize(camera.right), -normalize(camera.down), camera.forward};
    const Vec3 direction = normalize(to_world(axes, view));
    if (!uses(scene, FEATURE_LENS)) return clipped_ray(scene, camera, camera.position, direction, time);

    // Each ray has a lens that faces it, whose first axis lies towards the middle of the frame.
    const Vec3 sideways = cross(camera.forward, direction);
    const Vec3 second = dot(sideways, sideways) > 1e-12f ? normalize(sideways) : axes.y;
    const Vec3 on_lens = mad(cross(direction, second), opening.x, second * opening.y);
    const Vec3 to_focus = mad(direction, scene.frame.lens.focus, -on_lens);
    return clipped_ray(scene, camera, camera.position + on_lens, normalize(to_focus), time);
}

INLINE Vec3 point_on_film(const Camera& camera, Vec2 place) {
    return mad(camera.right, place.x, mad(camera.down, place.y, camera.corner));
}

// Through the middle of the lens. `place` is in pixels from the top left.
INLINE Ray pinhole_ray(const Scene& scene, const Camera& camera, Vec2 place, u32 time) {
    if (uses(scene, FEATURE_PANORAMA)) return panoramic_ray(scene, camera, place, {}, time);
    const Vec3 on_film = point_on_film(camera, place);
    if (camera.orthographic) return clipped_ray(scene, camera, on_film, camera.forward, time);
    return clipped_ray(scene, camera, camera.position, normalize(on_film), time);
}

INLINE Ray camera_ray(const Scene& scene, u32 x, u32 y, Sampler sampler) {
    const Optics& optics = scene.frame.optics;
    const Vec4 u = draw(sampler, 0);
    const bool has_lens = uses(scene, FEATURE_LENS);
    const bool moves = uses(scene, FEATURE_CAMERA_MOTION | FEATURE_OBJECT_MOTION);
    const float u_time = has_lens && moves ? draw(sampler, SHUTTER_STREAM).x : u.z;
    const u32 time = static_cast<u32>(sample_shutter(scene, y, u_time) * TIME_STEPS);
    const Camera camera = camera_at(scene, time);
    const Vec2 offset = sample_filter(scene.frame.filter, {u.x, u.y});
    const Vec2 place = mad(offset, optics.filter_scale, {x + 0.5f, y + 0.5f});
    if (!has_lens) return pinhole_ray(scene, camera, place, time);

    const Lens& lens = scene.frame.lens;
    const Vec2 upright = sample_aperture(lens.blades, {u.z, u.w}) * lens.radius;
    const Vec2 opening = mad(optics.aperture_right, upright.x, optics.aperture_down * upright.y);
    if (uses(scene, FEATURE_PANORAMA)) return panoramic_ray(scene, camera, place, opening, time);
    const Vec3 on_film = point_on_film(camera, place);
    const Vec3 on_lens = mad(normalize(camera.right), opening.x, normalize(camera.down) * opening.y);
    const Vec3 to_focus = mad(camera.orthographic ? camera.forward : on_film, lens.focus, -on_lens);
    return clipped_ray(scene, camera, (camera.orthographic ? on_film : camera.position) + on_lens, normalize(to_focus),
                       time);
}

// As the depth pass has it: along the line of sight, or for a panorama the distance.
INLINE float depth_of(const Scene& scene, Vec3 point) {
    const Vec3 offset = point - scene.frame.camera.position;
    return uses(scene, FEATURE_PANORAMA) ? length(offset) : dot(offset, scene.frame.camera.forward);
}
