// Suns, points and spots. With a size, each is a disc in the sky or a sphere, of even radiance and the same irradiance.
// Rays hit only one that is shown, so the samples of any other carry all its light.
#pragma once
#include "layout/geometry.h"
#include "layout/light.h"
#include "light/sample.h"
#include "scene.h"
#include "transcendental.h"

// Evenly over a cone. A versine is 1 less the cosine, and keeps its precision where the cone is narrow.
INLINE Vec3 sample_cone(Vec3 axis, float versine, Vec2 u) {
    const float drop = u.x * versine;
    const Vec2 across = unit_circle(u.y) * safe_sqrt(drop * (2.0f - drop));
    return to_world(basis_around(axis), {across.x, across.y, 1.0f - drop});
}

INLINE bool is_in_cone(Vec3 axis, float versine, Vec3 direction) {
    const Vec3 chord = direction - axis;
    return 0.5f * dot(chord, chord) < versine;
}

// A cone's solid angle, over the irradiance that a radiance of 1 from it gives a surface that faces it.
INLINE float cone_gain(float versine) { return reciprocal(fmaf(-0.5f, versine, 1.0f)); }

INLINE float cone_density(float versine) { return reciprocal(2.0f * PI * versine); }

// Whether scattered rays bring a share of its light, where it fills this cone.
INLINE bool is_found_by_rays(const Scene& scene, const Light& light, float versine) {
    return uses(scene, FEATURE_SHOWN_LIGHTS) && (light.material & (LIGHT_SHOWN | RAY_SHADOW)) == LIGHT_SHOWN &&
           versine > 1e-12f;
}

// Gives a sample of a cone the density that multiple importance sampling needs.
INLINE LightSample with_density(LightSample sample, float versine) {
    sample.pdf = cone_density(versine);
    sample.radiance = sample.radiance * sample.pdf;
    sample.delta = false;
    return sample;
}

INLINE LightSample sample_sun(const Scene& scene, const Light& sun, u32 index, Vec2 u) {
    const float versine = sun.c.z;
    LightSample sample = {-sun.b, sun.colour, 1.0f, {}, true, true, index, sun.material & RAY_KINDS};
    if (!uses(scene, FEATURE_SIZED_LIGHTS) || versine == 0.0f) return sample;
    sample.wi = sample_cone(-sun.b, versine, u);
    sample.radiance = sun.colour * cone_gain(versine);
    return is_found_by_rays(scene, sun, versine) ? with_density(sample, versine) : sample;
}

// It goes by the light's centre, which `axis` points at, so that a radius softens shadows and leaves the beam alone.
INLINE float spot_falloff(const Light& light, Vec3 axis) {
    return square(clamp(fmaf(-dot(axis, light.b), light.c.x, light.c.y), 0.0f, 1.0f));
}

// Of the cone that a sphere fills, from outside it.
INLINE float sphere_versine(float radius2, float distance2) {
    const float sine2 = radius2 * reciprocal(distance2);
    return sine2 * reciprocal(1.0f + safe_sqrt(1.0f - sine2));
}

INLINE LightSample sample_point_light(const Scene& scene, const Light& light, Vec3 point, Vec2 u) {
    const Vec3 offset = light.a - point;
    const float distance2 = dot(offset, offset);
    if (!(distance2 > 0.0f)) return {};
    const Vec3 axis = offset / square_root(distance2);
    const float falloff = spot_falloff(light, axis);
    const float radius2 = square(light.c.z);
    if (!uses(scene, FEATURE_SIZED_LIGHTS) || radius2 == 0.0f)
        return {axis, light.colour * (falloff * reciprocal(distance2)), 1.0f, light.a, false, true};

    // From within, the sphere shines from every side.
    const bool inside = distance2 <= radius2;
    const float versine = inside ? 2.0f : sphere_versine(radius2, distance2);
    const float gain = inside ? 4.0f * reciprocal(radius2) : cone_gain(versine) * reciprocal(distance2);
    const Vec3 wi = sample_cone(axis, versine, u);
    const float along = dot(offset, wi);
    const Vec3 aside = mad(wi, -along, offset);
    const float half_chord = safe_sqrt(radius2 - dot(aside, aside));
    const Vec3 target = mad(wi, inside ? along + half_chord : along - half_chord, point);
    const LightSample sample = {wi, light.colour * (falloff * gain), 1.0f, target, false, true};
    return !inside && is_found_by_rays(scene, light, versine) ? with_density(sample, versine) : sample;
}
