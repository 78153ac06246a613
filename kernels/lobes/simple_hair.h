// Blender's older Hair BSDF: one white lobe, whose value is its density.
// Ou, Xie, Krishnamachari and Pellacini, "ISHair: Importance Sampling for Hair Scattering", 2012.
#pragma once
#include "lobes/lobe.h"

// The half angle along the fibre has a Cauchy distribution. These are the arc tangents of the ends of its range.
INLINE Vec2 cauchy_range(const SimpleHair& hair, float elevation) {
    const auto end = [&](float side) { return angle_of(fmaf(0.5f, elevation + side, -hair.tilt), hair.roughness.x); };
    return {end(-0.5f * PI), end(0.5f * PI)};
}

// As in Cycles, a light sample counts only on the lobe's own side, though its rays go all round.
OUTLINED LobeValue evaluate_simple_hair(const Lobe& lobe, Vec3 wo, Vec3 wi, bool is_light_sample) {
    const SimpleHair& hair = lobe.simple_hair;
    const bool reflects = lobe.model == LobeModel::HAIR_REFLECTION;
    const Basis frame = basis_along(tangent_towards(wo, hair.tangent), hair.tangent);
    const Vec3 local = to_local(frame, wi);
    if (is_light_sample && ((dot(wi, lobe.normal) >= 0.0f) != reflects || (reflects && local.x < 0.0f))) return {};
    const float cosine = safe_sqrt(1.0f - square(local.z)), azimuth = fabsf(angle_of(local.y, local.x));
    if (!(cosine > 1e-3f)) return {};

    const float elevation = arc_sine(clamp(dot(wo, hair.tangent), -1.0f, 1.0f));
    const Vec2 range = cauchy_range(hair, elevation);
    const float off = fmaf(0.5f, elevation + arc_sine(local.z), -hair.tilt), width = hair.roughness.y;
    const float along =
        hair.roughness.x / (2.0f * fmaf(off, off, square(hair.roughness.x)) * (range.y - range.x) * cosine);
    const float round = reflects
                            ? greater(cosine_of(0.5f * lesser(azimuth / width, PI)), 0.0f) * 0.25f / width
                            : width / (2.0f * angle_of(0.5f * PI, width) * fmaf(width, width, square(PI - azimuth)));
    const float density = reflects || azimuth > 0.5f * PI || is_light_sample ? along * round : 0.0f;
    return {splat(density), density};
}

OUTLINED LobeSample sample_simple_hair(const Lobe& lobe, Vec3 wo, Vec2 u) {
    const SimpleHair& hair = lobe.simple_hair;
    const bool reflects = lobe.model == LobeModel::HAIR_REFLECTION;
    const float elevation = arc_sine(clamp(dot(wo, hair.tangent), -1.0f, 1.0f));
    const Vec2 range = cauchy_range(hair, elevation);
    const float half = fmaf(hair.roughness.x, tangent_of(mix(range.x, range.y, u.x)), hair.tilt);
    const float width = hair.roughness.y, side = fmaf(2.0f, u.y, -1.0f);
    const float azimuth =
        reflects ? 2.0f * width * arc_sine(side) : fmaf(width, tangent_of(side * angle_of(0.5f * PI, width)), PI);
    const Vec2 rise = cosine_and_sine(fmaf(2.0f, half, -elevation)), level = cosine_and_sine(azimuth) * rise.x;
    const Vec3 wi = to_world(basis_along(tangent_towards(wo, hair.tangent), hair.tangent), {level.x, level.y, rise.y});
    return {wi, LABEL_GLOSSY | (reflects ? 0 : LABEL_TRANSMIT), {}, 1.0f, 1.0f};
}
