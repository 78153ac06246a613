// Null scattering: light along a segment through volumes that vary, from collisions at the rate of a coarse majorant.
// Novak, Selle and Jarosz, "Residual Ratio Tracking for Estimating Attenuation in Participating Media", 2014.
//
// Every collision weighs the ray and stops none, so any majorant above 0 gives the right mean. Where it is too low the
// weights change sign, and the film keeps what is negative in a channel of its own.
#pragma once
#include "random.h"
#include "volume/medium.h"

// Collisions and cells along one ray. It keeps a launch short. What is then left of the segment is marched in equal
// steps, which is a little biased, and any later segment in fewer.
constexpr u32 MOST_TRACKING_STEPS = 2048;
constexpr u32 MARCHING_STEPS = 64;
constexpr u32 LATER_MARCHING_STEPS = 8;
// Along a segment that glows throughout, whose light only collisions find.
constexpr float LEAST_GLOWING_COLLISIONS = 8.0f;
// Roulette begins below this transmittance.
constexpr float FAINT = 0.05f;

// The segment in the cells of each lattice.
struct LatticeRays {
    Vec3 origins[SEGMENT_VOLUMES];
    Vec3 directions[SEGMENT_VOLUMES];
};

struct Stretch {
    float majorant;
    float end;
};

INLINE void find_lattice_rays(const Scene& scene, const Segment& segment, LatticeRays& rays) {
    for (u32 place = segment.uniform_count; place < segment.count; ++place) {
        const Volume volume = load(&volume_at(scene, segment.volumes[place]));
        const Affine to_world = volume_to_world(scene, segment.volumes[place], segment.time);
        rays.origins[place] =
            (to_space(to_world, QUANTITY_POINT, segment.origin) - volume.least) * volume.cells_per_unit;
        rays.directions[place] = untransform_vector(to_world, segment.direction) * volume.cells_per_unit;
    }
}

// From `t` to the next wall of any cell. A lattice's outermost cells have no outer walls.
INLINE Stretch stretch_from(const Scene& scene, const Segment& segment, const LatticeRays& rays, float t) {
    Stretch stretch = {0.0f, FAR};
    for (u32 place = segment.uniform_count; place < segment.count; ++place) {
        const Volume& volume = volume_at(scene, segment.volumes[place]);
        u32 cell = 0;
        const auto along = [&](u32 axis, float origin, float direction) {
            const u32 cells = load(&volume.cells[axis]);
            const float nudged = fmaf(direction, t, origin) + copysignf(0x1p-8f, direction);
            const float index = floorf(clamp(nudged, 0.0f, cells - 0.5f)), wall = index + (direction > 0.0f);
            if (wall > 0.0f && wall < cells && fabsf(direction) > 1e-20f)
                stretch.end = lesser((wall - origin) / direction, stretch.end);
            cell = cell * cells + static_cast<u32>(index);
        };
        along(2, rays.origins[place].z, rays.directions[place].z);
        along(1, rays.origins[place].y, rays.directions[place].y);
        along(0, rays.origins[place].x, rays.directions[place].x);
        stretch.majorant += fetch<float>(scene, SLOT_MAJORANTS, load(&volume.first_cell) + cell);
    }
    return {stretch.majorant, greater(stretch.end, fmaf(t, 1.0f + 0x1p-20f, 1e-12f))};
}

struct Tracked {
    Vec3 transmittance;
    Vec3 emission;
    // One point stands for all that scatter: its distance, and transmittance times scattering there over its density.
    float t;
    Vec3 scattered;
};

// `uniform` is added throughout. The point is chosen by what it brings to a path with this throughput.
OUTLINED Tracked track(const Scene& scene, const Segment& segment, const Coefficients& uniform, Vec3 throughput,
                       u32 program, RandomStream random, u32& steps_left) {
    LatticeRays rays;
    find_lattice_rays(scene, segment, rays);
    const float end = segment.end < FAR ? segment.end : segment.start + scene.frame.volumes.reach;
    Tracked tracked = {splat(1.0f), {}, 0.0f, {}};
    float t = segment.start, depth_left = next_exponential(random), stride = 0.0f, worth = 0.0f, chosen_worth = 1.0f;
    Stretch stretch = {0.0f, t};
    const float glow_rate = largest(uniform.emission) > 0.0f ? safe_divide(LEAST_GLOWING_COLLISIONS, end - t) : 0.0f;
    const float least_rate = greater(largest(uniform.extinction), glow_rate);
    const u32 tracked_steps = steps_left, marched_steps = steps_left > 0 ? MARCHING_STEPS : LATER_MARCHING_STEPS;
    for (u32 step = 0; t < end && step < tracked_steps + marched_steps; ++step) {
        const bool marches = step >= tracked_steps;
        if (step == tracked_steps) stride = (end - t) / marched_steps;
        if (marches) {
            t += step == tracked_steps ? stride * next_float(random) : stride;
        } else {
            --steps_left;
            if (!(t < stretch.end)) {
                stretch = stretch_from(scene, segment, rays, t);
                stretch = {stretch.majorant + least_rate, lesser(stretch.end, end)};
            }
            const float room = stretch.majorant * (stretch.end - t);
            if (!(depth_left < room)) {
                depth_left -= room;
                t = stretch.end;
                continue;
            }
            t += depth_left / stretch.majorant;
            depth_left = next_exponential(random);
        }

        const Coefficients own =
            coefficients_at(scene, segment, segment.uniform_count, segment.count, t, program, nullptr);
        const Vec3 extinction = own.extinction + uniform.extinction;
        const Vec3 span = marches ? attenuated_length(extinction, stride) : splat(reciprocal(stretch.majorant));
        const Vec3 weight = tracked.transmittance * span, scattered = weight * (own.scattering + uniform.scattering);
        tracked.emission = tracked.emission + weight * (own.emission + uniform.emission);
        const float own_worth = average(absolute(scattered) * throughput);
        worth += own_worth;
        if (own_worth > 0.0f && next_float(random) * worth < own_worth) {
            tracked.t = t;
            tracked.scattered = scattered;
            chosen_worth = own_worth;
        }
        tracked.transmittance = tracked.transmittance - weight * extinction;
        // The rate may depend on what has been seen so far, and this keeps the weights from growing.
        if (largest(extinction) > stretch.majorant) stretch.majorant = 2.0f * largest(extinction);

        const float left = largest(absolute(tracked.transmittance));
        if (left < FAINT) {
            const bool survives = next_float(random) * FAINT < left;
            tracked.transmittance = survives ? tracked.transmittance * (FAINT / left) : Vec3{};
            if (!survives) break;
        }
    }
    tracked.scattered = tracked.scattered * (worth / chosen_worth);
    return tracked;
}

// The share of light that gets through, which may be below 0.
OUTLINED Vec3 transmittance_of(const Scene& scene, const Segment& segment, u32 seed, u32& steps_left) {
    const Vec3 extinction = uniform_coefficients(scene, segment, PROGRAM_EXTINCTION, nullptr).extinction;
    const Vec3 passed = attenuation(extinction, segment.end - segment.start);
    if (!varies(segment) || !(largest(passed) > 0.0f)) return passed;
    return passed * track(scene, segment, {}, {}, PROGRAM_EXTINCTION, {seed}, steps_left).transmittance;
}
