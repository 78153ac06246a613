// Where to sample a light from, along a segment through volumes that are the same throughout.
// Kulla and Fajardo, "Importance Sampling Techniques for Path Tracing in Participating Media", 2012.
#pragma once
#include "volume/medium.h"

// A distance from the segment's start, in proportion to `weights` times attenuation, summed over the channels.
INLINE float sample_attenuated(Vec3 weights, Vec3 extinction, float length, float u) {
    const Vec3 shares = weights * attenuated_length(extinction, length);
    u *= shares.x + shares.y + shares.z;
    const bool is_red = u < shares.x, is_green = u < shares.x + shares.y;
    const float rate = is_red ? extinction.x : (is_green ? extinction.y : extinction.z);
    u = is_red ? u / shares.x : (is_green ? (u - shares.x) / shares.y : (u - shares.x - shares.y) / shares.z);
    u = clamp(u, 0.0f, BELOW_ONE);
    const float depth = lesser(rate * length, 100.0f);
    if (depth < 0.02f) return length * u * fmaf(-0.5f * depth, 1.0f - u, 1.0f);
    return lesser(-natural_log(fmaf(-u, 1.0f - exponential(-depth), 1.0f)) / rate, length);
}

INLINE float attenuated_pdf(Vec3 weights, Vec3 extinction, float length, float distance) {
    return safe_divide(dot(weights, attenuation(extinction, distance)),
                       dot(weights, attenuated_length(extinction, length)));
}

// Distances that are even in their angle as a light sees them, which cancels its inverse square.
struct Equiangular {
    // From the segment's start to where it passes the light, and from there to the light.
    float passing;
    float gap;
    Vec2 angles;
};

INLINE Equiangular equiangular_to(const Segment& segment, float length, Vec3 light) {
    const Vec3 offset = light - mad(segment.direction, segment.start, segment.origin);
    const float passing = dot(offset, segment.direction);
    const Vec3 aside = mad(segment.direction, -passing, offset);
    const float gap = greater(square_root(dot(aside, aside)), 1e-4f * fabsf(passing) + 1e-10f);
    return {passing, gap, {angle_of(-passing, gap), angle_of(length - passing, gap)}};
}

// Angles too close to tell apart are no guide.
INLINE bool is_usable(const Equiangular& fan) { return fan.angles.y - fan.angles.x > 1e-2f; }

INLINE float sample_equiangular(const Equiangular& fan, float length, float u) {
    const Vec2 circle = cosine_and_sine(mix(fan.angles.x, fan.angles.y, u));
    return clamp(fmaf(fan.gap, circle.y / greater(circle.x, 1e-7f), fan.passing), 0.0f, length);
}

INLINE float equiangular_pdf(const Equiangular& fan, float distance) {
    return fan.gap / ((fan.angles.y - fan.angles.x) * fmaf(fan.gap, fan.gap, square(distance - fan.passing)));
}
