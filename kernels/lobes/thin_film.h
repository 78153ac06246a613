// Interference in a film on a facet. Each order of Airy's sum is integrated over the spectrum by one look-up, so thick
// films fade to grey as they should, and do not alias.
// Belcour and Barla, "A Practical Extension to Microfacet Theory for the Modeling of Varying Iridescence", 2017.
#pragma once
#include "lobes/lobe.h"
#include "lobes/metal.h"
#include "lobes/tables.h"

constexpr u32 INTERFERENCE_ORDERS = 3;

// In one channel, over a base whose complex index is relative to the near side. Unless `edge` is negative, the base
// keeps that index's phase but reflects by the F82 curve through `edge`.
OUTLINED float film_reflectance(const Scene& scene, ThinFilm film, Vec2 base, float edge, float cosine, u32 channel) {
    // Under a nanometre it is too thin to be a medium.
    const float eta = mix(1.0f, film.eta, smooth_step(lesser(film.thickness, 1.0f)));
    if (reflects_totally(cosine, eta)) return 1.0f;
    const float onward = square_root(refracted_square(cosine, eta));
    const float inner_cosine = lesser(onward / eta, 1.0f);
    base = base * reciprocal(eta);
    Amplitudes below = reflected_amplitudes(base, inner_cosine);
    if (edge >= 0.0f) {
        const float head_on = norm(base - Vec2{1.0f, 0.0f}) / norm(base + Vec2{1.0f, 0.0f});
        const float reflectance = f82_reflectance(head_on, dip_for(head_on, edge), inner_cosine);
        const auto resized = [&](Vec2 wave) {
            return (norm(wave) > 1e-20f ? wave * reciprocal(square_root(norm(wave))) : Vec2{1.0f, 0.0f}) *
                   square_root(reflectance);
        };
        below = {resized(below.s), resized(below.p)};
    }

    Vec2 responses[INTERFERENCE_ORDERS];
    const float difference = 2.0f * film.thickness * onward * (1.0f / LONGEST_PATH_DIFFERENCE);
    for (u32 order = 0; order < INTERFERENCE_ORDERS; ++order) {
        const TableStep at = table_step(difference * static_cast<float>(order + 1), SPECTRUM_STEPS);
        const float* part = reinterpret_cast<const float*>(lobe_tables(scene)->spectrum + 2 * at.index) + channel;
        responses[order] = {mix(load(part), load(part + 8), at.blend), mix(load(part + 4), load(part + 12), at.blend)};
    }
    const auto polarised = [&](float incident, Vec2 lower) {
        const float upper = (incident - onward) / (incident + onward);
        const float through = 1.0f - square(upper);
        const Vec2 round_trip = lower * -upper;
        const float incoherent = square(through) * norm(lower) * reciprocal(greater(1.0f - norm(round_trip), 1e-10f));
        float fringes = 0.0f;
        Vec2 wave = round_trip;
        for (const Vec2& response : responses) {
            fringes += product(wave, response).x;
            wave = product(wave, round_trip);
        }
        return fmaf(2.0f * fringes, incoherent - through, square(upper) + incoherent);
    };
    return saturate(0.5f * (polarised(cosine, below.s) + polarised(square(eta) * cosine, below.p)));
}

// `f` is given the number of each channel, and that channel of both vectors.
template <typename Function>
INLINE Vec3 each_channel(Vec3 a, Vec3 b, Function f) {
    return {f(0u, a.x, b.x), f(1u, a.y, b.y), f(2u, a.z, b.z)};
}
