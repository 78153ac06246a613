// Subsurface scattering as a random walk inside the object.
//
// Some steps are drawn towards the surface, and stretched that way: Meng, Hanika and Dachsbacher, "Improving the
// Dwivedi Sampling Scheme", 2016. Each step follows one channel, and is weighed against all three.
#pragma once
#include "lobes/phase.h"
#include "random.h"
#include "subsurface/entry.h"
#include "subsurface/medium.h"
#include "trace/bvh.h"

// These three are Cycles', and its picture depends on them. After some steps the walk goes on as the isotropic one
// that spreads as fast.
constexpr u32 MOST_WALK_STEPS = 256;
constexpr u32 DIRECTED_STEPS = 10;
// A darker channel is walked at this albedo, and dimmed once.
constexpr float LEAST_WALKED_ALBEDO = 0.2f;

// The flow of light deep in a half space, whose decay length is `length` mean free paths.
struct Dwivedi {
    float length;
    float log_ratio;
};

INLINE Dwivedi dwivedi_for(float albedo) {
    const float exponent = fmaf(-0.0215813f, albedo, 2.44294f) + 0.578637f / albedo;
    const float length = reciprocal(square_root(clamp(1.0f - safe_power(albedo, exponent), 1e-6f, 0.999f)));
    return {length, natural_log((length + 1.0f) / (length - 1.0f))};
}

// The density of a step that went this far at this rate, and ended at a surface or in a collision.
INLINE Vec3 flight_pdf(Vec3 rate, float distance, bool is_cut_short) {
    return each(rate, [&](float part) { return exponential(-part * distance) * (is_cut_short ? 1.0f : part); });
}

// It goes one step at a time, so that a warp can take a step of many.
struct Walk {
    Ray ray;
    Vec3 start;
    Vec3 normal;
    Vec3 albedo;
    Vec3 extinction;
    Vec3 scattering;
    float anisotropy;
    Dwivedi flow;
    float longest_flight;
    float guided_share;
    // To the far side, or 0 if the first ray did not find one.
    float thickness;
    Vec3 weight;
    // The path's, which only steers it.
    Vec3 throughput;
    RandomStream random;
    u32 step;
    // A miss until it comes out.
    Hit exit;
};

INLINE Walk begin_walk(const Ray& ray, const Entry& entry, Vec3 throughput, RandomStream random) {
    Walk walk = {};
    walk.ray = ray;
    walk.ray.link = entry.size.copy;
    walk.start = ray.origin;
    walk.normal = entry.side.normal;
    const float anisotropy = walk.anisotropy = entry.colour.anisotropy;
    const Vec3 fitted = single_scattering_albedo(entry.colour.albedo, anisotropy);
    walk.albedo = each(fitted, [](float part) { return greater(part, LEAST_WALKED_ALBEDO); });
    walk.weight = each(fitted, walk.albedo * entry.colour.albedo, [](float a, float b) { return safe_divide(a, b); });
    walk.extinction = each(entry.size.radius, [&](float radius) { return reciprocal(radius * (1.0f - anisotropy)); });
    walk.scattering = walk.extinction * walk.albedo;
    walk.flow = dwivedi_for(largest(walk.albedo));
    walk.longest_flight = reciprocal(-largest(-walk.extinction));
    walk.guided_share = 1.0f - greater(square_root(square_root(square_root(anisotropy))), 0.5f);
    walk.throughput = throughput;
    walk.random = random;
    return walk;
}

// How a step's direction was drawn. Each pair is for the side that the walk came in by, and for the far one.
struct Heading {
    Vec2 shares;
    Vec2 gains;
    // With the normal.
    float cosine;
    // What the rate of collisions is multiplied by.
    float stretch;
};

INLINE Heading turn_walk(Walk& walk) {
    const Dwivedi flow = walk.flow;
    const float depth = clamp(dot(walk.start - walk.ray.origin, walk.normal), 0.0f, walk.thickness);
    const float lead = (walk.thickness - 2.0f * depth) / (flow.length * walk.longest_flight);
    const float far = walk.thickness > 0.0f ? reciprocal(1.0f + exponential(clamp(lead, -20.0f, 20.0f))) : 0.0f;
    const Vec2 shares = Vec2{1.0f - far, far} * walk.guided_share;
    const float u_kind = next_float(walk.random);
    const Vec2 u = next_pair(walk.random);
    const Vec3 before = walk.ray.direction;
    float stretch = 1.0f;
    if (u_kind < walk.guided_share) {
        const float drawn =
            clamp(fmaf(-1.0f - flow.length, exponential(-u.x * flow.log_ratio), flow.length), -1.0f, 1.0f);
        stretch = 1.0f - drawn / flow.length;
        walk.ray.direction = turned_by(u_kind < shares.x ? walk.normal : -walk.normal, drawn, u.y);
    } else {
        walk.ray.direction = sample_henyey_greenstein(before, walk.anisotropy, u);
    }
    const float cosine = clamp(dot(walk.ray.direction, walk.normal), -1.0f, 1.0f);
    const float phase = henyey_greenstein(dot(before, walk.ray.direction), walk.anisotropy);
    const float scale = reciprocal(TURN * flow.log_ratio * phase);
    const Vec2 gains = {shares.x * scale / (flow.length - cosine), shares.y * scale / (flow.length + cosine)};
    return {shares, gains, cosine, stretch};
}

// False once the walk is over.
INLINE bool take_step(const Scene& scene, Walk& walk) {
    if (walk.step == DIRECTED_STEPS) {
        walk.extinction = mad(walk.scattering, -walk.anisotropy, walk.extinction);
        walk.scattering = walk.scattering * (1.0f - walk.anisotropy);
        walk.anisotropy = 0.0f;
        walk.guided_share = 0.75f;
    }
    const Vec3 worth = walk.weight * walk.throughput * walk.albedo, extinction = walk.extinction;
    if (!(largest(worth) > 1e-9f)) return false;
    const Vec3 chances = worth / (worth.x + worth.y + worth.z);
    const float u_channel = next_float(walk.random);
    const float rate =
        u_channel < chances.x ? extinction.x : (u_channel < chances.x + chances.y ? extinction.y : extinction.z);
    const bool is_first = walk.step == 0;
    const Heading heading = is_first ? Heading{{}, {}, 0.0f, 1.0f} : turn_walk(walk);

    // The first ray looks further, for the far side.
    Ray& ray = walk.ray;
    const float flight = next_exponential(walk.random) / (rate * heading.stretch);
    ray.t_max = is_first ? greater(flight, 10.0f * walk.longest_flight) : flight;
    const Hit hit = traverse<Query::OWN_OBJECT>(scene, Ray{ray});
    if (is_first && !is_miss(hit)) walk.thickness = -hit.t * dot(ray.direction, walk.normal);
    const bool comes_out = !is_miss(hit) && hit.t <= flight;
    const float distance = comes_out ? hit.t : flight, slant = heading.cosine / walk.flow.length;

    Vec3 pdf = flight_pdf(extinction, distance, comes_out) * (1.0f - heading.shares.x - heading.shares.y);
    pdf = mad(flight_pdf(extinction * (1.0f - slant), distance, comes_out), heading.gains.x, pdf);
    pdf = mad(flight_pdf(extinction * (1.0f + slant), distance, comes_out), heading.gains.y, pdf);
    const Vec3 passed = flight_pdf(extinction, distance, true) / greater(dot(chances, pdf), 1e-30f);
    walk.weight = walk.weight * (comes_out ? passed : passed * walk.scattering);
    if (comes_out) {
        walk.exit = hit;
        return false;
    }
    ray.origin = mad(ray.direction, distance, ray.origin);
    ray.skip_primitive = NONE;
    return ++walk.step < MOST_WALK_STEPS;
}

INLINE Exit exit_of(const Walk& walk) { return is_miss(walk.exit) ? Exit{} : Exit{walk.exit, walk.ray, walk.weight}; }
