// What one facet of metal reflects, in one channel.
#pragma once
#include "material/fresnel.h"
#include "shader/safe_maths.h"

// Schlick's curve, with a dip that is deepest at about 82 degrees.
// Kutz, Hasan and Edmondson, "Novel aspects of the Adobe Standard Material", 2021.
constexpr float EDGE_COSINE = 1.0f / 7;
constexpr float EDGE_RISE = 7776.0f / 16807;

INLINE float f82_reflectance(float head_on, float dip, float cosine) {
    const float rise = metal_rise(cosine);
    return saturate(fmaf(-dip, cosine * rise * (1.0f - cosine), mix(head_on, 1.0f, rise)));
}

INLINE float undipped_edge(float head_on) { return mix(head_on, 1.0f, EDGE_RISE); }

// The dip that leaves it reflecting `edge` at EDGE_COSINE.
INLINE float dip_for(float head_on, float edge) {
    return (undipped_edge(head_on) - edge) * (1.0f / (EDGE_COSINE * EDGE_RISE * (1.0f - EDGE_COSINE)));
}

INLINE float mean_f82_reflectance(float head_on, float dip) {
    return saturate(fmaf(dip, -1.0f / 126, mix(head_on, 1.0f, MEAN_METAL_RISE)));
}

// Complex numbers, with the real part in x.
INLINE float norm(Vec2 a) { return fmaf(a.x, a.x, a.y * a.y); }
INLINE Vec2 product(Vec2 a, Vec2 b) { return {fmaf(a.x, b.x, -a.y * b.y), fmaf(a.x, b.y, a.y * b.x)}; }

// The amplitudes of the reflected wave, polarised across the plane of incidence and in it.
struct Amplitudes {
    Vec2 s;
    Vec2 p;
};

// Fresnel's equations for a complex index.
INLINE Amplitudes reflected_amplitudes(Vec2 eta, float cosine) {
    const Vec2 permittivity = product(eta, eta);
    const Vec2 squared{permittivity.x - (1.0f - square(cosine)), permittivity.y};
    const float size = square_root(norm(squared));
    const Vec2 onward{safe_sqrt(0.5f * (size + squared.x)), safe_sqrt(0.5f * (size - squared.x))};
    const auto contrast = [&](Vec2 incident) {
        const Vec2 sum = incident + onward;
        return product(incident - onward, {sum.x, -sum.y}) * reciprocal(greater(norm(sum), 1e-30f));
    };
    return {contrast({cosine, 0.0f}), contrast(permittivity * cosine)};
}

OUTLINED float conductor_reflectance(Vec2 eta, float cosine) {
    const Amplitudes wave = reflected_amplitudes(eta, cosine);
    return saturate(0.5f * (norm(wave.s) + norm(wave.p)));
}

// A complex index that reflects about so much head on and at the edge.
// Gulbrandsen, "Artist Friendly Metallic Fresnel", 2014.
INLINE Vec2 index_of_metal(float head_on, float edge) {
    const float r = lesser(head_on, 0.999f), root = square_root(r);
    const float n = mix((1.0f + root) / (1.0f - root), (1.0f - r) / (1.0f + r), edge);
    return {n, safe_sqrt(fmaf(r, square(n + 1.0f), -square(n - 1.0f)) / (1.0f - r))};
}
