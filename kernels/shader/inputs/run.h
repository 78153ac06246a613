// The nodes that ask about the surface, the object and the view.
#pragma once
#include "camera/space.h"
#include "shader/inputs/object.h"
#include "shader/inputs/wireframe.h"
#include "shader/instruction.h"
#include "volume/grid.h"

INLINE void run_attribute(const Scene& scene, const ShadingPoint& point, Instruction in) {
    const Vec2 shift = take_shift(in);
    const AttributeValue value = attribute_at(scene, point, take_word(in), shift);
    put(in, rgb(value.parts));
    put(in, value.parts.w);
    put(in, value.width > 2 ? average(rgb(value.parts)) : value.parts.x);
    put(in, value.width > 0 ? 1.0f : 0.0f);
}

// The grid's binding has its place in SLOT_GRIDS, and its channels.
INLINE void run_grid(const Scene& scene, const ShadingPoint& point, Instruction in) {
    const u32 place = load(&object_at(scene, point)->bindings) + take_word(in);
    const AttributeBinding binding = fetch<AttributeBinding>(scene, SLOT_BINDINGS, place);
    Vec3 value = {};
    if (uses(scene, FEATURE_GRIDS) && binding.width > 0) {
        const Vec3 position = to_space(object_to_world(scene, point), QUANTITY_POINT, point.position);
        value = sample_grid(buffer<u32>(scene, SLOT_GRIDS) + binding.first, position, take_word(in));
    }
    put(in, value);
    put(in, 1.0f);
    put(in, binding.width > 1 ? average(value) : value.x);
    put(in, binding.width > 0 ? 1.0f : 0.0f);
}

INLINE void run_change_of_space(const Scene& scene, const ShadingPoint& point, Instruction in) {
    const u32 quantity = take_word(in);
    const Vec3 v = take_vector(in);
    const bool is_camera = in.opcode == OP_TO_CAMERA || in.opcode == OP_FROM_CAMERA;
    const bool leaves_world = in.opcode == OP_TO_CAMERA || in.opcode == OP_TO_OBJECT;
    const Affine to_world = is_camera ? camera_to_world(scene) : object_to_world(scene, point);
    put(in, leaves_world ? to_space(to_world, quantity, v) : from_space(to_world, quantity, v));
}

FAMILY void run_input(const Scene& scene, const ShadingPoint& point, Instruction in) {
    switch (in.opcode) {
        case OP_NORMAL:
            return put(in, point.normal);
        case OP_TRUE_NORMAL:
            return put(in, point.geometric_normal);
        case OP_INCOMING:
            return put(in, point.wo);
        case OP_BACKFACING:
            return put(in, point.is_backfacing ? 1.0f : 0.0f);
        case OP_POSITION: {
            const Vec2 shift = take_shift(in);
            return put(in, mad(point.dp_dx, shift.x, mad(point.dp_dy, shift.y, point.position)));
        }
        case OP_PARAMETRIC: {
            const Vec2 shift = take_shift(in);
            const bool is_surface = point.kind == PointKind::SURFACE;
            const Vec2 uv = is_surface ? mesh_uv(object_at(scene, point), point, shift) : shifted_uv(point, shift);
            put(in, 1.0f - uv.x - uv.y);
            return put(in, uv.x);
        }
        case OP_SMOOTH_NORMAL: {
            const Vec2 shift = take_shift(in);
            return put(in, smooth_normal_at(scene, point, shift, true));
        }
        case OP_OBJECT_NORMAL: {
            const Vec2 shift = take_shift(in);
            const Vec3 front = safe_normalize(smooth_normal_at(scene, point, shift, false));
            return put(in, point.is_backfacing ? -front : front);
        }
        case OP_ATTRIBUTE:
            return run_attribute(scene, point, in);
        case OP_GRID:
            if (may_use(FEATURE_VOLUMES)) run_grid(scene, point, in);
            return;
        case OP_STRAND_TANGENT:
            return put(in, point.shape == PointShape::STRAND ? normalize(point.dp_du) : Vec3{});
        case OP_WANTED_AOV:
            return put(in, static_cast<float>(point.aov));
        case OP_PROPERTY: {
            const Vec4 value = property_at(scene, point, take_word(in));
            put(in, rgb(value));
            return put(in, value.w);
        }
        case OP_WINDOW: {
            const Vec3 seen = take_vector(in);
            const Vec2 place = point.kind == PointKind::SKY ? window_towards(scene, seen) : window_of(scene, seen);
            put(in, place.x);
            return put(in, place.y);
        }
        case OP_WIREFRAME: {
            const Vec2 shift = take_shift(in);
            const float size = take_float(in);
            const float width = take_word(in) ? size * pixel_width_at(point) : size;
            return put(in, is_on_wire(point, shift, width) ? 1.0f : 0.0f);
        }
        default:
            run_change_of_space(scene, point, in);
    }
}
