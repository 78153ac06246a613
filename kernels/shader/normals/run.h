// The nodes that bend normals, measure angles to them, or trace rays.
#pragma once
#include "layout/shader/normals.h"
#include "shader/instruction.h"
#include "shader/normals/tracing.h"

INLINE Vec3 unit_or(Vec3 vector, Vec3 otherwise) {
    const float squared = dot(vector, vector);
    return squared > 1e-30f && is_finite(squared) ? vector / square_root(squared) : otherwise;
}

// Mikkelsen, "Bump Mapping Unparametrized Surfaces on the GPU", 2010. Lengths are in footprints, to stay within range.
INLINE void run_bump(const ShadingPoint& point, Instruction& in) {
    const Vec3 normal = take_vector(in);
    const float strength = greater(take_float(in), 0.0f), distance = take_float(in), step = take_float(in);
    const float here = take_float(in), along_x = take_float(in), along_y = take_float(in);
    const float footprint = length(point.dp_dx);
    if (!(footprint > 0.0f)) return put(in, normal);
    const Vec3 side_x = point.dp_dx / footprint, side_y = point.dp_dy / footprint;
    const Vec3 for_x = cross(side_y, normal), for_y = cross(normal, side_x);
    const float area = dot(side_x, for_x);
    const Vec3 gradient = mad(for_x, along_x - here, for_y * (along_y - here)) / footprint;
    const Vec3 bumped =
        unit_or(mad(gradient, area < 0.0f ? distance : -distance, normal * (step * fabsf(area))), normal);
    put(in, unit_or(mix(normal, bumped, strength), normal));
}

// It gives zero where the mesh has no tangents.
INLINE void run_tangent_normal(Instruction& in) {
    const Vec3 tilt = mad(take_vector(in), 2.0f, splat(-1.0f));
    const float strength = take_float(in);
    const Vec3 tangent = take_vector(in);
    const float sign = take_float(in);
    const Vec3 normal = take_vector(in);
    const Vec3 local = {tilt.x * strength, tilt.y * strength, mix(1.0f, tilt.z, saturate(strength))};
    put(in, dot(tangent, tangent) > 0.0f ? to_world({tangent, cross(normal, tangent) * sign, normal}, local) : Vec3{});
}

INLINE void run_lean_normal(const ShadingPoint& point, Instruction& in) {
    const Vec3 front = take_vector(in);
    const float strength = greater(take_float(in), 0.0f);
    put(in, unit_or(mix(point.normal, point.is_backfacing ? -front : front, strength), point.normal));
}

// Of unpolarised light, at a boundary to an index `eta` times as high.
INLINE float dielectric_share(float cosine, float eta) {
    const float squared = fmaf(eta, eta, fmaf(cosine, cosine, -1.0f));
    if (!(squared > 0.0f)) return 1.0f;
    const float sum = square_root(squared) + cosine, difference = square_root(squared) - cosine;
    return 0.5f * square(difference / sum) * (1.0f + square(fmaf(cosine, sum, -1.0f) / fmaf(cosine, difference, 1.0f)));
}

INLINE void run_fresnel(const ShadingPoint& point, Instruction& in) {
    const float eta = greater(take_float(in), 1e-5f);
    put(in, dielectric_share(fabsf(dot(point.wo, take_vector(in))), point.is_backfacing ? 1.0f / eta : eta));
}

INLINE void run_facing(const ShadingPoint& point, Instruction& in) {
    const float blend = clamp(take_float(in), 0.0f, 1.0f - 1e-5f);
    const float cosine = fabsf(dot(point.wo, take_vector(in)));
    put(in, 1.0f - safe_power(cosine, blend < 0.5f ? 2.0f * blend : 0.5f / (1.0f - blend)));
}

FAMILY void run_normal(const Scene& scene, const ShadingPoint& point, Instruction in) {
    switch (in.opcode) {
        case OP_BUMP:
            return run_bump(point, in);
        case OP_TANGENT_NORMAL:
            return run_tangent_normal(in);
        case OP_LEAN_NORMAL:
            return run_lean_normal(point, in);
        case OP_FRESNEL:
            return run_fresnel(point, in);
        case OP_FACING:
            return run_facing(point, in);
        case OP_OCCLUSION: {
            const u32 rays = take_word(in), is_local = take_word(in);
            const float distance = take_float(in);
            const Vec3 normal = unit_or(take_vector(in), {});
            return put(in, may_trace(point) ? ambient_occlusion(scene, point, normal, distance, rays, is_local) : 1.0f);
        }
        case OP_BEVEL: {
            const u32 rays = take_word(in);
            return put(in, may_trace(point) ? bevelled_normal(scene, point, take_float(in), rays) : point.normal);
        }
    }
}
