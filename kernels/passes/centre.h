// Depth, position and motion. A mean across an edge would belong to neither side, so they come from one ray through
// the pixel's centre, which neither the lens nor the shutter blurs.
#pragma once
#include "camera.h"
#include "film.h"
#include "geometry/surface.h"
#include "integrator/shadow.h"
#include "passes/parts.h"
#include "trace/bvh.h"

// Between two points as a view gives them. Behind a camera there is no answer, which reads as no motion.
INLINE Vec2 pixels_moved(const Scene& scene, Vec3 from, Vec3 to) {
    const bool is_panorama = uses(scene, FEATURE_PANORAMA);
    if (!is_panorama && !(from.z > 0.0f && to.z > 0.0f)) return {};
    const Vec2 moved = is_panorama ? panorama_displacement(scene.frame.optics.panorama, from, to)
                                   : Vec2{to.x / to.z - from.x / from.z, to.y / to.z - from.y / from.z};
    return is_finite(moved.x) && is_finite(moved.y) ? moved : Vec2{};
}

INLINE Sums as_block(Vec2 a, Vec2 b) { return {{bits_of(a.x), bits_of(a.y), bits_of(b.x), bits_of(b.y)}}; }

INLINE Sums motion_of_sky(const Scene& scene, Vec3 direction) {
    const MotionTransform views = fetch<MotionTransform>(scene, SLOT_MOTION_TRANSFORMS, MOTION_OTHER_VIEWS);
    const Vec3 now =
        transform_vector(fetch<MotionTransform>(scene, SLOT_MOTION_TRANSFORMS, MOTION_OWN_VIEW).backward, direction);
    return as_block(pixels_moved(scene, now, transform_vector(views.backward, direction)),
                    pixels_moved(scene, now, transform_vector(views.forward, direction)));
}

INLINE Sums motion_of_surface(const Scene& scene, const Hit& hit, Vec3 position) {
    const Part part = fetch<Part>(scene, SLOT_PARTS, part_of(scene, hit));
    Vec3 before = position;
    Vec3 after = position;
    if (part.first_motion != NONE) {
        const u32 triangle = part.deforms ? primitive_of(scene, hit) - part.first_primitive : 0;
        const MotionTransform motion =
            fetch<MotionTransform>(scene, SLOT_MOTION_TRANSFORMS, part.first_motion + triangle);
        const Vec3 place = part.deforms ? Vec3{hit.u, hit.v, 0.0f} : position;
        before = position + transform_point(motion.backward, place);
        after = position + transform_point(motion.forward, place);
    }
    const MotionTransform views = fetch<MotionTransform>(scene, SLOT_MOTION_TRANSFORMS, MOTION_OTHER_VIEWS);
    const Vec3 now =
        transform_point(fetch<MotionTransform>(scene, SLOT_MOTION_TRANSFORMS, MOTION_OWN_VIEW).backward, position);
    return as_block(pixels_moved(scene, now, transform_point(views.backward, before)),
                    pixels_moved(scene, now, transform_point(views.forward, after)));
}

// Traversal deals with cutouts, and this with the transparency of graphs.
INLINE Hit first_opaque_enough(const Scene& scene, Ray ray) {
    for (u16 passed = 0, boundaries = 0;;) {
        const Hit hit = traverse<Query::OPAQUE_ENOUGH>(scene, ray);
        if (!uses(scene, FEATURE_GRAPHS) || is_miss(hit)) return hit;
        const Surface surface = surface_at(scene, hit, ray);
        if (is_bare_boundary(scene, surface) && ++boundaries <= MOST_BARE_BOUNDARIES) {
            leave_behind(scene, ray, hit, surface);
            continue;
        }
        if (!is_graph(scene, surface.point.material) || passed >= scene.frame.most_bounces.transparent) return hit;
        const PathView view = {RAY_CAMERA, hit.t, 0, {0, 0, 0, passed++}, 0, 0.0f};
        const Vec3 transparency = graph_transparency(scene, hit, surface, ray.direction, view, {});
        if (!(saturate(1.0f - average(transparency)) < scene.frame.passes.alpha_threshold)) return hit;
        leave_behind(scene, ray, hit, surface);
    }
}

INLINE void measure_centre(const Scene& scene, Pixel pixel, Sums* blocks) {
    const Passes& passes = scene.frame.passes;
    const Vec2 place = {pixel.x + 0.5f, pixel.y + 0.5f};
    const Ray ray = pinhole_ray(scene, scene.frame.camera, place, scene.frame.shutter.frame_time);
    if (is_blind(scene, ray)) return;
    const Hit hit = first_opaque_enough(scene, ray);
    if (is_miss(hit)) {
        if (passes.motion) blocks[passes.motion] = motion_of_sky(scene, ray.direction);
        return;
    }
    const Vec3 position = surface_at(scene, hit, ray).position;
    const float depth = greater(depth_of(scene, position), 1e-30f);
    if (passes.centre) blocks[passes.centre] = as_block({position.x, position.y}, {position.z, depth});
    if (passes.motion) blocks[passes.motion] = motion_of_surface(scene, hit, position);
}
