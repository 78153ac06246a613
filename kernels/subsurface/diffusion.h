// Subsurface scattering by a profile over distance, for the materials that ask for it in place of a walk.
// Christensen and Burley, "Approximate Reflectance Profiles for Efficient Subsurface Scattering", 2015.
// Exits are found as in King et al., "BSSRDF Importance Sampling", 2013.
#pragma once
#include "random.h"
#include "subsurface/entry.h"
#include "trace/crossings.h"

// In radii.
constexpr float PROFILE_REACH = 16.0f;

// Over the distance.
INLINE Vec3 profile_at(Vec3 radius, float distance) {
    return each(radius, [&](float own) {
        const float slow = exponential(-distance / (3.0f * own));
        return distance < PROFILE_REACH * own ? fmaf(slow, square(slow), slow) / (4.0f * own) : 0.0f;
    });
}

OUTLINED Exit diffuse_inside(const Scene& scene, const Ray& from, const Entry& entry, RandomStream random) {
    constexpr u32 MOST_EXITS = 4;
    // The share of the profile within its reach.
    constexpr float WITHIN_REACH = 0.996379f;
    const Vec3 radius = entry.size.radius, chances = {0.25f, 0.25f, 0.5f};
    const float u_axis = next_float(random), u_channel = next_float(random);
    const u32 axis = u_axis < 0.25f ? 0 : (u_axis < 0.5f ? 1 : 2);
    const float own = u_channel < 1.0f / 3.0f ? radius.x : (u_channel < 2.0f / 3.0f ? radius.y : radius.z);
    const float scale = next_float(random) < 0.25f ? own : 3.0f * own, distance = scale * next_exponential(random);
    if (!(distance < PROFILE_REACH * own)) return {};

    const Basis frame = basis_around(entry.side.normal);
    const auto in_world = [&](Vec3 v) { return to_world(frame, turn_axes(v, axis == 2 ? 2 : 1 - axis)); };
    const float half_chord = safe_sqrt(square(PROFILE_REACH * own) - square(distance));
    const Vec2 disc = unit_circle(next_float(random)) * distance;
    Ray ray = {from.origin + in_world({disc.x, disc.y, half_chord}), NONE, in_world({0.0f, 0.0f, -1.0f}),
               2.0f * half_chord, from.time};
    Hit hits[MOST_EXITS];
    const u32 count = find_crossings(scene, ray, entry.size.copy, hits, MOST_EXITS);

    Exit exit = {};
    float worth = 0.0f, chosen_worth = 1.0f;
    for (u32 index = 0; index < count; ++index) {
        const Surface surface = surface_at(scene, hits[index], ray);
        const Vec3 normal = surface.point.geometric_normal;
        const Vec3 densities = absolute(transform_transposed({frame.x, frame.y, frame.z, {}}, normal)) * chances;
        // Cycles weighs by the profile over the distance, and not over area.
        const float share = turn_axes(densities, axis).z / dot(densities, densities) /
                            (average(profile_at(radius, distance)) * WITHIN_REACH);
        const Vec3 weight = profile_at(radius, length(surface.position - from.origin)) * share;
        if (!(average(weight) > 0.0f && is_finite(average(weight)))) continue;
        worth += average(weight);
        if (!(next_float(random) * worth < average(weight))) continue;
        // It comes out on the side of the surface that it went in by.
        exit = {hits[index],
                {surface.position, NONE, entry.side.is_backfacing ? -normal : normal, 0.0f, from.time},
                weight};
        exit.hit.t = 0.0f;
        chosen_worth = average(weight);
    }
    exit.weight = exit.weight * (worth / chosen_worth);
    return exit;
}
