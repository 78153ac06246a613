// The nodes that ask about the path.
#pragma once
#include "layout/shader/paths.h"
#include "shader/instruction.h"
#include "shader/point.h"
#include "trace/ray.h"

INLINE void run_ray_kinds(const PathView& path, Instruction& in) {
    const auto put_bit = [&](u32 bit) { put(in, bit ? 1.0f : 0.0f); };
    put_bit(path.ray_kind & RAY_CAMERA);
    put_bit(path.ray_kind & RAY_SHADOW);
    put_bit(path.ray_kind & RAY_DIFFUSE);
    put_bit(path.ray_kind & RAY_GLOSSY);
    put_bit(path.flags & PATH_SINGULAR);
    put_bit(path.flags & PATH_REFLECTED);
    put_bit(path.ray_kind & RAY_TRANSMISSION);
    put_bit(path.flags & PATH_FROM_VOLUME);
}

INLINE void run_ray_counts(const ShadingPoint& point, Instruction& in) {
    constexpr float LARGEST_FLOAT = 0x1.fffffep127f;
    const PathView& path = point.path;
    // A ray towards a light is a bounce further on than its vertex. Cycles counts every ray to the sky so.
    const bool is_further = path.ray_kind & RAY_SHADOW || path.flags & PATH_EMISSION || point.kind == PointKind::SKY;
    put(in, path.ray_length < FAR ? path.ray_length : LARGEST_FLOAT);
    put(in, static_cast<float>(path.depth + is_further));
    put(in, static_cast<float>(path.bounces.diffuse));
    put(in, static_cast<float>(path.bounces.glossy));
    put(in, static_cast<float>(path.bounces.transparent));
    put(in, static_cast<float>(path.bounces.transmission));
}

// What is infinitely far does not fall off.
INLINE void run_light_falloff(const PathView& path, Instruction& in) {
    const float strength = take_float(in), smoothing = take_float(in);
    if (!(path.ray_length < FAR)) return put(in, splat(strength));
    const float squared = square(path.ray_length);
    const float smoothed = smoothing > 0.0f ? strength * (squared / (smoothing + squared)) : strength;
    put(in, Vec3{1.0f, path.ray_length, squared} * smoothed);
}

FAMILY void run_path(const Scene&, const ShadingPoint& point, Instruction in) {
    if (in.opcode == OP_RAY_KINDS) return run_ray_kinds(point.path, in);
    if (in.opcode == OP_RAY_COUNTS) return run_ray_counts(point, in);
    run_light_falloff(point.path, in);
}
