// The hair nodes.
#pragma once
#include "lobes/hair.h"
#include "shader/closures/operands.h"

// On a mesh, Cycles takes an edge of the triangle for the fibre.
INLINE void add_hair(Instruction& in, const Setting& at, Vec3 absorption, float weight) {
    const auto take = [&] { return clamp(take_float(in), 0.001f, 1.0f); };
    const float roughness = take(), round = take(), first = take();
    const float tilt = clamp(take_float(in), -0.5f * PI, 0.5f * PI), eta = take_index(in);
    const Vec3 tangent = normalize(at.point.dp_du), wo = at.point.wo;
    const Vec3 across = cross(tangent, tangent_towards(wo, tangent));
    const float offset = clamp(-dot(at.point.geometric_normal, across), -1.0f, 1.0f);
    if (Lobe* lobe = add_lobe(at, LobeModel::HAIR, across, splat(weight), LABEL_GLOSSY | LABEL_TRANSMIT)) {
        lobe->hair = {tangent, absorption, hair_variance(first), hair_variance(roughness), hair_spread(round), tilt,
                      eta,     offset};
    }
}

INLINE void add_simple_hair(Instruction& in, const Setting& at, Vec3 albedo) {
    const Vec2 roughness = {clamp(take_float(in), 0.001f, 1.0f), clamp(take_float(in), 0.001f, 1.0f)};
    const float tilt = -clamp(take_float(in), -0.5f * PI, 0.5f * PI);
    const Vec3 given = take_direction(in, {});
    const bool is_strand = at.point.shape == PointShape::STRAND, is_given = !is_same(given, {});
    const Vec3 tangent = is_given ? given : normalize(is_strand ? at.point.dp_du : at.point.dp_dv);
    const bool reflects = in.opcode == OP_HAIR_REFLECTION;
    if (Lobe* lobe = add_lobe(at, reflects ? LobeModel::HAIR_REFLECTION : LobeModel::HAIR_TRANSMISSION,
                              specular_normal(at, at.normal), albedo, LABEL_GLOSSY | (reflects ? 0 : LABEL_TRANSMIT)))
        lobe->simple_hair = {tangent, roughness, is_given || is_strand ? tilt : 0.0f};
}
