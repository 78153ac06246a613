// Depth, position and motion. A mean across an edge would belong to neither side, so they come from one ray through
// the pixel's centre, which neither the lens nor the shutter blurs.
#pragma once
#include "film.h"
#include "passes/parts.h"
#include "surface.h"
#include "trace/bvh.h"

INLINE Ray centre_ray(const Scene& scene, Pixel pixel) {
    const Camera& camera = scene.frame.camera;
    const float reach = reach_at(scene, FAR, scene.frame.shutter.own_moment);
    const Vec3 on_film = mad(camera.right, pixel.x + 0.5f, mad(camera.down, pixel.y + 0.5f, camera.corner));
    if (camera.orthographic) return {on_film, NONE, camera.forward, reach};
    return {camera.position, NONE, normalize(on_film), reach};
}

// Between two points as a view gives them. Behind a camera there is no answer, which reads as no motion.
INLINE Vec2 pixels_moved(Vec3 from, Vec3 to) {
    if (!(from.z > 0.0f && to.z > 0.0f)) return {};
    const Vec2 moved = {to.x / to.z - from.x / from.z, to.y / to.z - from.y / from.z};
    return is_finite(moved.x) && is_finite(moved.y) ? moved : Vec2{};
}

INLINE Sums as_block(Vec2 a, Vec2 b) { return {{bits_of(a.x), bits_of(a.y), bits_of(b.x), bits_of(b.y)}}; }

INLINE Sums motion_of_sky(const Scene& scene, Vec3 direction) {
    const Shift views = fetch<Shift>(scene, SLOT_SHIFTS, SHIFT_OTHER_VIEWS);
    const Vec3 now = transform_vector(fetch<Shift>(scene, SLOT_SHIFTS, SHIFT_OWN_VIEW).back, direction);
    return as_block(pixels_moved(now, transform_vector(views.back, direction)),
                    pixels_moved(now, transform_vector(views.forth, direction)));
}

INLINE Sums motion_of_surface(const Scene& scene, const Hit& hit, Vec3 position) {
    const Part part = fetch<Part>(scene, SLOT_PARTS, part_of(scene, hit));
    Vec3 before = position;
    Vec3 after = position;
    if (part.first_shift != NONE) {
        const u32 triangle = part.bends ? primitive_of(scene, hit) - part.first_primitive : 0;
        const Shift shift = fetch<Shift>(scene, SLOT_SHIFTS, part.first_shift + triangle);
        const Vec3 place = part.bends ? Vec3{hit.u, hit.v, 0.0f} : position;
        before = position + transform_point(shift.back, place);
        after = position + transform_point(shift.forth, place);
    }
    const Shift views = fetch<Shift>(scene, SLOT_SHIFTS, SHIFT_OTHER_VIEWS);
    const Vec3 now = transform_point(fetch<Shift>(scene, SLOT_SHIFTS, SHIFT_OWN_VIEW).back, position);
    return as_block(pixels_moved(now, transform_point(views.back, before)),
                    pixels_moved(now, transform_point(views.forth, after)));
}

INLINE void measure_centre(const Scene& scene, Pixel pixel, Sums* blocks) {
    const Passes& passes = scene.frame.passes;
    const Camera& camera = scene.frame.camera;
    const Ray ray = centre_ray(scene, pixel);
    const Hit hit = trace_ray<false>(scene, ray);
    if (hit.triangle == NONE) {
        if (passes.motion) blocks[passes.motion] = motion_of_sky(scene, ray.direction);
        return;
    }
    const Vec3 position = surface_at(scene, hit, moment_of(ray)).position;
    const float depth = greater(dot(position - camera.position, camera.forward), 1e-30f);
    if (passes.centre) blocks[passes.centre] = as_block({position.x, position.y}, {position.z, depth});
    if (passes.motion) blocks[passes.motion] = motion_of_surface(scene, hit, position);
}
