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
constexpr float FAINT = 0.12f;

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

// A segment part of the way along. It goes one collision at a time, so that a warp can run the graphs of many at once.
struct Tracker {
    Segment segment;
    LatticeRays rays;
    // It is added throughout.
    Coefficients uniform;
    // The point that scatters is chosen by what it brings to a path with this.
    Vec3 throughput;
    u32 program;
    RandomStream random;
    u32 steps_left;
    // They begin once no other steps are left.
    u32 marched_steps;
    u32 marches_left;
    float stride;
    float t;
    float end;
    float least_rate;
    // The majorant's optical depth to the next collision.
    float depth_left;
    Stretch stretch;
    Tracked tracked;
    float worth;
    float chosen_worth;
};

// Its segment must be set.
INLINE void begin_tracking(const Scene& scene, Tracker& tracker, const Coefficients& uniform, Vec3 throughput,
                           u32 program, RandomStream random, u32 steps_left) {
    const Segment& segment = tracker.segment;
    find_lattice_rays(scene, segment, tracker.rays);
    tracker.uniform = uniform;
    tracker.throughput = throughput;
    tracker.program = program;
    tracker.depth_left = next_exponential(random);
    tracker.random = random;
    tracker.steps_left = steps_left;
    tracker.marched_steps = tracker.marches_left = steps_left > 0 ? MARCHING_STEPS : LATER_MARCHING_STEPS;
    tracker.t = segment.start;
    tracker.end = segment.end < FAR ? segment.end : segment.start + scene.frame.volumes.reach;
    const bool glows = largest(uniform.emission) > 0.0f;
    const float glow_rate = glows ? safe_divide(LEAST_GLOWING_COLLISIONS, tracker.end - tracker.t) : 0.0f;
    tracker.least_rate = greater(largest(uniform.extinction), glow_rate);
    tracker.stretch = {0.0f, tracker.t};
    tracker.tracked = {splat(1.0f), {}, 0.0f, {}};
    tracker.stride = tracker.worth = 0.0f;
    tracker.chosen_worth = 1.0f;
}

// Moves on to the next collision, if the segment has one.
INLINE bool find_collision(const Scene& scene, Tracker& tracker) {
    float t = tracker.t, depth_left = tracker.depth_left;
    Stretch stretch = tracker.stretch;
    for (u32 steps_left = tracker.steps_left; t < tracker.end && steps_left > 0;) {
        tracker.steps_left = --steps_left;
        if (!(t < stretch.end)) {
            stretch = stretch_from(scene, tracker.segment, tracker.rays, t);
            stretch = {stretch.majorant + tracker.least_rate, lesser(stretch.end, tracker.end)};
        }
        const float room = stretch.majorant * (stretch.end - t);
        if (depth_left < room) {
            tracker.t = t + depth_left / stretch.majorant;
            tracker.depth_left = next_exponential(tracker.random);
            tracker.stretch = stretch;
            return true;
        }
        depth_left -= room;
        t = stretch.end;
    }
    if (!(t < tracker.end) || tracker.marches_left == 0) return false;
    const bool is_first = tracker.marches_left-- == tracker.marched_steps;
    if (is_first) tracker.stride = (tracker.end - t) / tracker.marched_steps;
    tracker.t = t + (is_first ? tracker.stride * next_float(tracker.random) : tracker.stride);
    return true;
}

// Runs the graphs at the collision. False if no light is left to follow.
INLINE bool collide(const Scene& scene, Tracker& tracker) {
    const Segment& segment = tracker.segment;
    const Coefficients own =
        coefficients_at(scene, segment, segment.uniform_count, segment.count, tracker.t, tracker.program, nullptr);
    const Coefficients& uniform = tracker.uniform;
    Tracked& tracked = tracker.tracked;
    const Vec3 extinction = own.extinction + uniform.extinction;
    const bool marches = tracker.marches_left < tracker.marched_steps;
    const Vec3 span =
        marches ? attenuated_length(extinction, tracker.stride) : splat(reciprocal(tracker.stretch.majorant));
    const Vec3 weight = tracked.transmittance * span, scattered = weight * (own.scattering + uniform.scattering);
    tracked.emission = tracked.emission + weight * (own.emission + uniform.emission);
    const float worth = average(absolute(scattered) * tracker.throughput);
    tracker.worth += worth;
    if (worth > 0.0f && next_float(tracker.random) * tracker.worth < worth) {
        tracked.t = tracker.t;
        tracked.scattered = scattered;
        tracker.chosen_worth = worth;
    }
    tracked.transmittance = tracked.transmittance - weight * extinction;
    // The rate may depend on what has been seen so far, and this keeps the weights from growing.
    if (largest(extinction) > tracker.stretch.majorant) tracker.stretch.majorant = 2.0f * largest(extinction);

    const float left = largest(absolute(tracked.transmittance));
    if (!(left < FAINT)) return true;
    const bool survives = next_float(tracker.random) * FAINT < left;
    tracked.transmittance = survives ? tracked.transmittance * (FAINT / left) : Vec3{};
    return survives;
}

// Once the tracker has ended.
INLINE Tracked tracked_by(const Tracker& tracker) {
    Tracked tracked = tracker.tracked;
    tracked.scattered = tracked.scattered * (tracker.worth / tracker.chosen_worth);
    return tracked;
}

OUTLINED void track_to_end(const Scene& scene, Tracker& tracker) {
    while (find_collision(scene, tracker) && collide(scene, tracker)) {
    }
}

struct Transmittance {
    // What the volumes that are the same throughout let through.
    Vec3 uniform;
    // Whether the tracker has been begun, to find what the others do. That may be below 0.
    bool needs_tracking;
};

// The tracker's segment must be set.
OUTLINED Transmittance begin_transmittance(const Scene& scene, Tracker& tracker, u32 seed, u32 steps_left) {
    const Segment& segment = tracker.segment;
    const Vec3 extinction = uniform_coefficients(scene, segment, PROGRAM_EXTINCTION, nullptr).extinction;
    const Vec3 passed = attenuation(extinction, segment.end - segment.start);
    if (!varies(segment) || !(largest(passed) > 0.0f)) return {passed, false};
    begin_tracking(scene, tracker, {}, {}, PROGRAM_EXTINCTION, {seed}, steps_left);
    return {passed, true};
}

// The share of light that gets through.
OUTLINED Vec3 transmittance_of(const Scene& scene, const Segment& segment, u32 seed, u32& steps_left) {
    Tracker tracker;
    tracker.segment = segment;
    const Transmittance passed = begin_transmittance(scene, tracker, seed, steps_left);
    if (!may_use(FEATURE_VARYING_VOLUMES) || !passed.needs_tracking) return passed.uniform;
    track_to_end(scene, tracker);
    steps_left = tracker.steps_left;
    return passed.uniform * tracker.tracked.transmittance;
}
