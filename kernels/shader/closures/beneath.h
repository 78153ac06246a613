// The nodes for what lies beneath a surface: subsurface scattering, and volumes.
#pragma once
#include "shader/closures/operands.h"

// Skin's radius is the diffusion length of a dipole, whose reduced albedo is found by bisection.
// Jensen and Buhler, "A Rapid Hierarchical Rendering Technique for Translucent Materials", 2002.
OUTLINED float free_path_of_skin(float albedo, float eta) {
    const float kept = fmaf(fmaf(-1.44f, 1.0f / eta, 0.71f), 1.0f / eta, fmaf(0.0636f, eta, 0.668f));
    const float boundary = (4.0f / 3.0f) * (1.0f + kept) / (1.0f - kept);
    float reduced = 0.5f, step = 0.25f;
    for (u32 round = 0; round < 11; ++round, step *= 0.5f) {
        const float root = square_root(3.0f * (1.0f - reduced));
        reduced += 0.5f * reduced * (1.0f + exponential(-boundary * root)) * exponential(-root) < albedo ? step : -step;
    }
    return square_root(3.0f * (albedo < 0.995f ? 1.0f - reduced : 1e-6f));
}

// A channel with no radius is diffuse. So is all of a strand or a sphere, which has no inside to walk in.
INLINE void add_subsurface(Instruction& in, const Setting& at, Vec3 colour, Vec3 light, float eta, float alpha) {
    Subsurface inside = {colour, take_vector(in), clamp(take_float(in), 0.0f, 0.9f), clamp(eta, 1.01f, 3.8f), alpha,
                         {}};
    const bool is_skin = at.options & BSDF_SKIN, is_burley = at.options & BSDF_BURLEY;
    const bool is_solid = at.point.shape == PointShape::TRIANGLE && !(is_burley && at.point.path.bounces.diffuse > 0);
    const Vec3 enters = each(inside.radius, [&](float radius) { return is_solid && radius > 1e-8f ? 1.0f : 0.0f; });
    const Setting raised = {at.scene, at.point, at.closures, at.options, specular_normal(at, at.normal)};
    if (average(enters) < 1.0f) add_diffuse_lobe(raised, colour, light * (splat(1.0f) - enters), 0.0f);
    Lobe* lobe = add_lobe(at, LobeModel::SUBSURFACE, raised.normal, colour * light * enters, LABEL_SUBSURFACE);
    if (!lobe) return;
    const auto free_path = [&](float radius, float albedo) {
        return clamp(radius, 1e-8f, 1e9f) * (is_skin ? free_path_of_skin(albedo, inside.eta) : 0.25f * INV_PI);
    };
    inside.radius = each(inside.radius, colour, free_path);
    inside.method = is_skin ? SubsurfaceMethod::SKIN : (is_burley ? SubsurfaceMethod::BURLEY : SubsurfaceMethod::WALK);
    if (is_skin) inside.alpha = 1.0f;
    lobe->flags = 0;
    lobe->subsurface = inside;
}

INLINE Vec3 take_coefficient(Instruction& in, float weight) {
    return each(take_vector(in), [&](float part) { return clamp(part * weight, 0.0f, 1e12f); });
}

INLINE void add_phase(Instruction& in, Closures& closures, float weight) {
    const Vec3 scattering = take_coefficient(in, weight);
    const Phase phase = {clamp(take_float(in), -0.999f, 0.999f), clamp(take_float(in), 0.0f, 1e3f)};
    if (!(largest(scattering) > 0.0f)) return;
    if (closures.count < MAX_LOBES) closures.lobes[closures.count++].weight = {};
    Lobe& lobe = closures.lobes[closures.count - 1];
    lobe.weight = lobe.weight + scattering;
    lobe.phase = phase;
}
