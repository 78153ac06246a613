// A lamp of any shape: sampling it, looking at it, and what its graph makes of its light.
#pragma once
#include "light/emission.h"
#include "light/lamp/area.h"
#include "light/lamp/point.h"
#include "light/lamp/sun.h"
#include "light/receiver.h"

INLINE const Lamp& lamp_at(const Scene& scene, u32 light) { return buffer<Lamp>(scene, SLOT_LAMPS)[light]; }

INLINE bool is_lamp(const Scene& scene, const Light& light) {
    return uses(scene, FEATURE_LAMPS) && light.kind == LIGHT_LAMP;
}

INLINE bool is_area(const Lamp& lamp) { return lamp.shape >= LAMP_RECTANGLE; }

INLINE LampSight sample_lamp_shape(const Lamp& lamp, Vec3 point, Vec2 u) {
    if (lamp.shape == LAMP_SUN) return sample_sun_lamp(lamp, u);
    return is_area(lamp) ? sample_area_lamp(lamp, point, u) : sample_point_lamp(lamp, point, u);
}

// Where a lamp's texture is looked up, from 0 to 1: across a sun's disc, an area or a spot's beam, or round a point.
INLINE Vec2 place_on_lamp(const Lamp& lamp, const ShadingPoint& point) {
    const Vec2 middle = {0.5f, 0.5f};
    if (is_area(lamp)) {
        const Vec3 offset = point.position - lamp.centre;
        return mad(across_lamp(lamp, {dot(offset, lamp.area.x), dot(offset, lamp.area.y)}), 0.5f, middle);
    }
    const Vec3 own = to_own_space(lamp, point.wo);
    if (lamp.shape == LAMP_SUN) {
        const float chords = square_root(0.5f * lamp.radius) * length(point.wo + lamp.forward);
        return mad(Vec2{own.x, own.y}, safe_divide(-0.5f, chords), middle);
    }
    if (is_spot(lamp)) return mad(Vec2{own.x, own.y}, safe_divide(-lamp.cone.half_cotangent, own.z), middle);
    const Vec3 normal = to_own_space(lamp, point.normal);
    const float level = square_root(fmaf(normal.x, normal.x, square(normal.y)));
    return {level > 0.0f ? 0.5f - turns_of(normal.y, normal.x) : 0.0f, 1.0f - 2.0f * turns_of(normal.z, level)};
}

// What the lamp's graph multiplies its light by.
OUTLINED Vec3 lamp_tint(const Scene& scene, u32 light, const Receiver& receiver, Vec3 wi, float distance) {
    const Lamp& lamp = lamp_at(scene, light);
    const Vec3 position = lamp.shape == LAMP_SUN ? -wi : mad(wi, distance, receiver.position);
    ShadingPoint point = point_on_light(PointKind::LAMP, position, -wi, distance, receiver.time, receiver.path);
    point.primitive = light;
    if (is_area(lamp)) point.normal = lamp.forward;
    if (lamp.shape == LAMP_SPHERE && lamp.radius > 0.0f) point.normal = safe_normalize(position - lamp.centre);
    point.geometric_normal = point.normal;
    // As the weights of a triangle that has half of the texture.
    const Vec2 place = place_on_lamp(lamp, point);
    point.uv = {place.y, 1.0f - place.x - place.y};
    return emitted_at(scene, lamp.shader, point);
}

INLINE Vec3 lamp_radiance(const Scene& scene, u32 light, const Receiver& receiver, const LampSight& sight) {
    const Lamp& lamp = lamp_at(scene, light);
    const float gain = sight.gain * cone_falloff(lamp, receiver.position, sight.wi);
    if (!(gain > 0.0f)) return {};
    if (!uses(scene, FEATURE_GRAPHS) || lamp.shader == NONE) return lamp.intensity * gain;
    return lamp.intensity * lamp_tint(scene, light, receiver, sight.wi, sight.distance) * gain;
}

// `flags` are its `Light::material`.
INLINE LightSample sample_lamp(const Scene& scene, u32 light, u32 flags, const Receiver& receiver, Vec2 u) {
    const Lamp& lamp = lamp_at(scene, light);
    if (receiver.path.depth > lamp.max_depth || !is_lit_by(scene, receiver.light_set, lamp.link)) return {};
    const LampSight sight = sample_lamp_shape(lamp, receiver.position, u);
    if (!(sight.pdf > 0.0f && sight.distance > 0.0f)) return {};
    const bool stands_alone = sight.delta || !lamp.is_found_by_rays;
    const Vec3 radiance = lamp_radiance(scene, light, receiver, sight);
    return {sight.wi,
            stands_alone ? radiance / sight.pdf : radiance,
            stands_alone ? 1.0f : sight.pdf,
            mad(sight.wi, sight.distance, receiver.position),
            lamp.shape == LAMP_SUN,
            stands_alone,
            light,
            flags & RAY_KINDS,
            lamp.link};
}
