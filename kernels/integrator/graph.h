// Running the node graph of a surface.
#pragma once
#include "geometry/objects.h"
#include "integrator/rules.h"
#include "shader/interpreter.h"
#include "shader/surface_point.h"

// A graph's surface as a ray meets it.
struct GraphInterface {
    ShadingPoint point;
    Closures closures;
    // That a path goes straight through, and is not scattered.
    float through_chance;
    const ObjectRecord* object;
};

INLINE u32 shader_of(const Scene& scene, const Surface& surface) {
    return load(&buffer<Material>(scene, SLOT_MATERIALS)[surface.point.material].shader);
}

INLINE bool is_transparent(const Scene& scene, const Surface& surface) {
    return uses(scene, FEATURE_TRANSPARENT_SURFACES) && surface.flags & TRIANGLE_TRANSPARENT;
}

// A surface that is both moved and bumped is bumped from where it was, or its slopes would count twice.
OUTLINED ShadingPoint before_displacement(const Scene& scene, ShadingPoint point) {
    const Affine to_world = object_to_world(scene, point);
    const auto place = [&](Vec2 shift) { return rgb(attribute_at(scene, point, 0, shift).parts); };
    const Vec3 own = place({});
    point.position = transform_point(to_world, own);
    point.dp_dx = transform_vector(to_world, place({1.0f, 0.0f}) - own);
    point.dp_dy = transform_vector(to_world, place({0.0f, 1.0f}) - own);
    const Vec3 flat = cross(point.dp_dx, point.dp_dy);
    if (!(load(&object_at(scene, point)->flags) & OBJECT_SMOOTH) && dot(flat, flat) > 1e-30f)
        point.normal = flat / copysignf(length(flat), dot(flat, point.normal));
    return point;
}

// Fills in the rest of an interface whose point is set.
INLINE void run_graph(const Scene& scene, const Surface& surface, u32 program, GraphInterface& interface) {
    const u32 shader = shader_of(scene, surface);
    Closures& closures = interface.closures;
    interface.object = object_at(scene, interface.point.instance, surface.primitive);
    if (uses(scene, FEATURE_DISPLACED_NORMALS) && has_program(scene, shader, PROGRAM_NORMAL)) {
        if (has_program(scene, shader, PROGRAM_DISPLACEMENT) && interface.point.shape == PointShape::TRIANGLE) {
            run_shader(scene, shader, PROGRAM_NORMAL, before_displacement(scene, interface.point), closures);
        } else {
            run_shader(scene, shader, PROGRAM_NORMAL, interface.point, closures);
        }
        interface.point.normal = closures.emission;
    }
    run_shader(scene, shader, program, interface.point, closures);
    // A film with alpha has dealt with holdouts already. On any other they are black all the same.
    if (interface.point.path.flags & PATH_SEES_BACKGROUND && load(&interface.object->flags) & OBJECT_HOLDOUT) {
        const Vec3 transparency = closures.transparency;
        clear(closures);
        closures.transparency = transparency;
    }
    const float through = is_transparent(scene, surface) ? average(absolute(closures.transparency)) : 0.0f;
    interface.through_chance = through > 0.0f ? through / (through + closures.importance) : 0.0f;
}

// The share of light that goes straight through a graph's surface. `direction` is of unit length.
INLINE Vec3 graph_transparency(const Scene& scene, const Hit& hit, const Surface& surface, Vec3 direction,
                               const PathView& path, Sampler sampler) {
    if (!is_transparent(scene, surface) || !(surface.area > 0.0f)) return {};
    Closures closures;
    run_shader(scene, shader_of(scene, surface), PROGRAM_TRANSPARENCY,
               shading_point_at(hit, surface, direction, path, sampler), closures);
    return closures.transparency;
}
