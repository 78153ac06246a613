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

// `throughput` only steers it.
OUTLINED Exit walk_inside(const Scene& scene, Ray ray, const Entry& entry, Vec3 throughput, RandomStream random) {
    const Vec3 start = ray.origin, normal = entry.side.normal;
    float anisotropy = entry.colour.anisotropy;
    const Vec3 fitted = single_scattering_albedo(entry.colour.albedo, anisotropy);
    const Vec3 albedo = each(fitted, [](float part) { return greater(part, LEAST_WALKED_ALBEDO); });
    Vec3 weight = each(fitted, albedo * entry.colour.albedo, [](float a, float b) { return safe_divide(a, b); });
    Vec3 extinction = each(entry.size.radius, [&](float radius) { return reciprocal(radius * (1.0f - anisotropy)); });
    Vec3 scattering = extinction * albedo;
    const Dwivedi flow = dwivedi_for(largest(albedo));
    const float longest_flight = reciprocal(-largest(-extinction));
    float guided_share = 1.0f - greater(square_root(square_root(square_root(anisotropy))), 0.5f), thickness = 0.0f;
    ray.link = entry.size.copy;

    for (u32 step = 0; step < MOST_WALK_STEPS; ++step) {
        if (step == DIRECTED_STEPS) {
            extinction = mad(scattering, -anisotropy, extinction);
            scattering = scattering * (1.0f - anisotropy);
            anisotropy = 0.0f;
            guided_share = 0.75f;
        }
        const Vec3 worth = weight * throughput * albedo;
        if (!(largest(worth) > 1e-9f)) break;
        const Vec3 chances = worth / (worth.x + worth.y + worth.z);
        const float u_channel = next_float(random);
        float rate =
            u_channel < chances.x ? extinction.x : (u_channel < chances.x + chances.y ? extinction.y : extinction.z);

        // Of heading for the side that it came in by, and for the far one.
        Vec2 shares = {}, gains = {};
        float cosine = 0.0f;
        if (step > 0) {
            const float depth = clamp(dot(start - ray.origin, normal), 0.0f, thickness);
            const float lead = (thickness - 2.0f * depth) / (flow.length * longest_flight);
            const float far = thickness > 0.0f ? reciprocal(1.0f + exponential(clamp(lead, -20.0f, 20.0f))) : 0.0f;
            shares = Vec2{1.0f - far, far} * guided_share;
            const float u_kind = next_float(random);
            const Vec2 u = next_pair(random);
            const Vec3 before = ray.direction;
            if (u_kind < guided_share) {
                cosine = clamp(fmaf(-1.0f - flow.length, exponential(-u.x * flow.log_ratio), flow.length), -1.0f, 1.0f);
                rate *= 1.0f - cosine / flow.length;
                ray.direction = turned_by(u_kind < shares.x ? normal : -normal, cosine, u.y);
            } else {
                ray.direction = sample_henyey_greenstein(before, anisotropy, u);
            }
            cosine = clamp(dot(ray.direction, normal), -1.0f, 1.0f);
            const float scale =
                reciprocal(TURN * flow.log_ratio * henyey_greenstein(dot(before, ray.direction), anisotropy));
            gains = {shares.x * scale / (flow.length - cosine), shares.y * scale / (flow.length + cosine)};
        }

        // The first ray looks further, for the far side.
        const float flight = next_exponential(random) / rate;
        ray.t_max = step == 0 ? greater(flight, 10.0f * longest_flight) : flight;
        const Hit hit = traverse<Query::OWN_OBJECT>(scene, ray);
        if (step == 0 && !is_miss(hit)) thickness = -hit.t * dot(ray.direction, normal);
        const bool comes_out = !is_miss(hit) && hit.t <= flight;
        const float distance = comes_out ? hit.t : flight, slant = cosine / flow.length;

        Vec3 pdf = flight_pdf(extinction, distance, comes_out) * (1.0f - shares.x - shares.y);
        pdf = mad(flight_pdf(extinction * (1.0f - slant), distance, comes_out), gains.x, pdf);
        pdf = mad(flight_pdf(extinction * (1.0f + slant), distance, comes_out), gains.y, pdf);
        const Vec3 passed = flight_pdf(extinction, distance, true) / greater(dot(chances, pdf), 1e-30f);
        weight = weight * (comes_out ? passed : passed * scattering);
        if (comes_out) return {hit, ray, weight};
        ray.origin = mad(ray.direction, distance, ray.origin);
        ray.skip_primitive = NONE;
    }
    return {};
}
