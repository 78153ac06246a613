// How bright the graphs of lights are, which the packer must know to share out the samples. Only the CPU runs this.
#pragma once
#include "light/lights.h"

// Roberts' sequence, which covers the square evenly at any length.
INLINE Vec2 even_point(u32 index) {
    return {unit_float(0x80000000 + index * 0xc13fa9a9), unit_float(0x80000000 + index * 0x91e10da5)};
}

// The mean of what a triangle's graph gives, over its area and over the sides that are sampled.
INLINE float mean_emission_of_triangle(const Scene& scene, u32 index, u32 samples) {
    const Receiver receiver = {{}, scene.frame.shutter.frame_time, 0, {}};
    const Light light = light_at(scene, index, receiver.time);
    const Vec3 twice_area = cross(light.b - light.a, light.c - light.a);
    if (!(length(twice_area) > 0.0f)) return 0.0f;
    float sum = 0.0f;
    for (u32 sample = 0; sample < samples; ++sample) {
        const bool wants_front = sample % 2 == 0;
        const bool is_front = is_side_sampled(scene, light.material & MATERIAL_INDEX_MASK, wants_front) == wants_front;
        const Vec3 wo = normalize(is_front ? twice_area : -twice_area);
        sum += average(graph_emission(scene, light, index, sample_triangle(even_point(sample)), wo, 1.0f, receiver));
    }
    return sum / samples;
}

// The mean of what a lamp's graph multiplies its light by, for points in its beam at about the size of a room.
INLINE float mean_tint_of_lamp(const Scene& scene, u32 index, u32 samples) {
    const Lamp& lamp = lamp_at(scene, index);
    const float distance = 3.0f + 2.0f * lamp.radius;
    float sum = 0.0f, count = 0.0f;
    for (u32 sample = 0; sample < samples; ++sample) {
        const Vec3 way = sample_cone(lamp.forward, lamp.cone.versine, even_point(sample));
        const Receiver receiver = {mad(way, distance, lamp.centre), scene.frame.shutter.frame_time, 0, {}};
        const LampSight sight = sample_lamp_shape(lamp, receiver.position, even_point(reverse_bits(sample) >> 16));
        if (!(sight.pdf > 0.0f)) continue;
        sum += average(lamp_tint(scene, index, receiver, sight.wi, sight.distance));
        count += 1.0f;
    }
    return count > 0.0f ? sum / count : 1.0f;
}

INLINE float measure_light(const Scene& scene, u32 index, u32 samples) {
    return is_lamp(scene, fetch<Light>(scene, SLOT_LIGHTS, index)) ? mean_tint_of_lamp(scene, index, samples)
                                                                   : mean_emission_of_triangle(scene, index, samples);
}

INLINE float world_brightness(const Scene& scene, Vec3 direction) {
    return average(emitted_at(scene, scene.frame.world.shader, point_in_world(direction, 0, {})));
}

// The mean radiance of a cell of the world's map, from `side` points each way. Its sun is left out.
INLINE float measure_world_cell(const Scene& scene, MapCell cell, u32 side) {
    const World& world = scene.frame.world;
    float sum = 0.0f;
    for (u32 point = 0; point < side * side; ++point) {
        const Vec3 direction = direction_on_map({(cell.column * side + point % side + 0.5f) / (world.width * side),
                                                 (cell.row * side + point / side + 0.5f) / (world.height * side)});
        if (!is_in_sun(world, direction)) sum += world_brightness(scene, direction);
    }
    return sum / (side * side);
}

// The irradiance from the world's sun.
INLINE float measure_world_sun(const Scene& scene) {
    constexpr u32 SAMPLES = 256;
    const World& world = scene.frame.world;
    float sum = 0.0f;
    for (u32 sample = 0; sample < SAMPLES; ++sample)
        sum += world_brightness(scene, sample_cone(world.sun_direction, world.sun_versine, even_point(sample)));
    return sum * (2.0f * PI * world.sun_versine / SAMPLES);
}
