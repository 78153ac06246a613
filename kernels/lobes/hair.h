// A fibre as a rough cylinder of tinted glass. Light leaves it after 0, 1, 2 or more crossings of its inside.
// Chiang, Bitterli, Tappan and Burley, "A Practical and Controllable Hair and Fur Model for Production Path Tracing",
// 2016, with the spread along the fibre of d'Eon et al., "An Energy-Conserving Hair Reflectance Model", 2011.
#pragma once
#include "lobes/reflectance.h"

// The last stands for all the rest.
constexpr u32 HAIR_ORDERS = 4;

// The paper's fits, from a roughness between 0 and 1.
INLINE float hair_variance(float roughness) {
    const float fourth = square(square(roughness)), twentieth = square(square(fourth)) * fourth;
    return square(fmaf(twentieth, 3.7f, roughness * fmaf(roughness, 0.812f, 0.726f)));
}

INLINE float hair_spread(float roughness) {
    const float fourth = square(square(roughness)), high = square(square(fourth)) * fourth * square(roughness);
    return 0.626657069f * fmaf(high, 5.372f, roughness * fmaf(roughness, 1.194f, 0.265f));
}

// The modified Bessel function I0(x), times exp(-x).
INLINE float scaled_bessel(float x) {
    if (x > 12.0f) {
        const float inverse = reciprocal(x);
        return fmaf(inverse, fmaf(inverse, 0.0703125f, 0.125f), 1.0f) * reciprocal(square_root(2.0f * PI * x));
    }
    float sum = 1.0f;
    for (u32 term = 16; term > 0; --term) sum = fmaf(sum, 0.25f * square(x) * reciprocal(term * term), 1.0f);
    return sum * exponential(-x);
}

// What all directions wi share. An elevation is a cosine and a sine, above the plane across the fibre.
struct HairOrders {
    Vec3 colours[HAIR_ORDERS];
    float chances[HAIR_ORDERS];
    // Where each leaves the fibre most strongly. Its azimuth is in turns from wo.
    Vec2 elevations[HAIR_ORDERS];
    float azimuths[HAIR_ORDERS];
    float variances[HAIR_ORDERS];
};

INLINE float fibre_reflectance(float cosine, float eta) {
    return mix(head_on_reflectance(eta), 1.0f, dielectric_rise(cosine, eta));
}

OUTLINED HairOrders orders_of(const Hair& hair, Vec3 wo) {
    const float sine = clamp(dot(wo, hair.tangent), -1.0f, 1.0f), cosine = safe_sqrt(1.0f - square(sine));
    const float inner_cosine2 = greater(1.0f - square(sine / hair.eta), 1e-8f);
    const float inner_offset =
        clamp(hair.offset * cosine * reciprocal(hair.eta * square_root(inner_cosine2)), -1.0f, 1.0f);
    const float crossing = 2.0f * safe_sqrt((1.0f - square(inner_offset)) / inner_cosine2);
    const Vec3 passed = each(hair.absorption, [&](float part) { return exponential(-part * crossing); });
    const float reflected = fibre_reflectance(cosine * safe_sqrt(1.0f - square(hair.offset)), hair.eta);
    const Vec3 once = passed * square(1.0f - reflected), again = passed * reflected;
    const Vec3 later = each(again, [](float part) { return part * reciprocal(greater(1.0f - part, 1e-6f)); });

    HairOrders orders = {{splat(reflected), once, once * again, once * again * later}, {}, {}, {}, {}};
    const float sum = greater(luminance(orders.colours[0] + once + orders.colours[2] + orders.colours[3]), 1e-20f);
    const float outer = arc_sine(hair.offset) * (1.0f / TURN), inner = arc_sine(inner_offset) * (1.0f / TURN);
    const float tilts[HAIR_ORDERS] = {2.0f, -1.0f, -4.0f, 0.0f}, widths[HAIR_ORDERS] = {0.0f, 0.25f, 4.0f, 4.0f};
    for (u32 order = 0; order < HAIR_ORDERS; ++order) {
        const Vec2 turn = cosine_and_sine(tilts[order] * hair.tilt);
        orders.chances[order] = luminance(orders.colours[order]) / sum;
        orders.elevations[order] = {fabsf(fmaf(cosine, turn.x, -sine * turn.y)), -fmaf(sine, turn.x, cosine * turn.y)};
        orders.azimuths[order] = fmaf(order, fmaf(2.0f, inner, 0.5f), -2.0f * outer);
        orders.variances[order] = order == 0 ? hair.first_variance : widths[order] * hair.variance;
    }
    return orders;
}

// The density over the sine of the elevation.
INLINE float along_fibre(Vec2 elevation, Vec2 peak, float variance) {
    const float sharpness = reciprocal(variance);
    const float off = 0.5f * (square(elevation.x - peak.x) + square(elevation.y - peak.y));
    return scaled_bessel(elevation.x * peak.x * sharpness) * exponential(-off * sharpness) * sharpness *
           reciprocal(1.0f - exponential(-2.0f * sharpness));
}

// The share of a logistic distribution that lies over half a turn to one side.
INLINE float tail_round_fibre(float spread) { return reciprocal(1.0f + exponential(PI / spread)); }

// The density over the azimuth, in radians, of that distribution cut to one turn.
INLINE float round_fibre(float turns, float spread) {
    const float fall = exponential(-fabsf(turns - floorf(turns + 0.5f)) * TURN / spread);
    return fall * reciprocal(spread * square(1.0f + fall) * fmaf(-2.0f, tail_round_fibre(spread), 1.0f));
}

OUTLINED LobeValue evaluate_hair(const Lobe& lobe, Vec3 wo, Vec3 wi) {
    const Hair& hair = lobe.hair;
    const HairOrders orders = orders_of(hair, wo);
    const float sine = clamp(dot(wi, hair.tangent), -1.0f, 1.0f);
    const Vec2 elevation = {safe_sqrt(1.0f - square(sine)), sine};
    const float azimuth = turns_of(dot(wi, cross(lobe.normal, hair.tangent)), dot(wi, lobe.normal));
    LobeValue sum = {};
    for (u32 order = 0; order < HAIR_ORDERS; ++order) {
        const float round =
            order + 1 < HAIR_ORDERS ? round_fibre(azimuth - orders.azimuths[order], hair.spread) : 1.0f / TURN;
        const float density = along_fibre(elevation, orders.elevations[order], orders.variances[order]) * round;
        sum = {mad(orders.colours[order], density, sum.value), fmaf(orders.chances[order], density, sum.pdf)};
    }
    return sum;
}

OUTLINED LobeSample sample_hair(const Lobe& lobe, Vec3 wo, float u_order, Vec2 u) {
    const Hair& hair = lobe.hair;
    const HairOrders orders = orders_of(hair, wo);
    u32 order = 0;
    for (; order + 1 < HAIR_ORDERS && u_order >= orders.chances[order]; ++order) u_order -= orders.chances[order];
    const float u_cone = clamp(u_order * reciprocal(orders.chances[order]), 1e-6f, 1.0f);

    // A von Mises-Fisher lobe about the peak has that distribution of elevations.
    const float variance = orders.variances[order];
    const float versine = -variance * natural_log(mix(exponential(-2.0f / variance), 1.0f, u_cone));
    const Vec2 peak = orders.elevations[order];
    const float aside = safe_sqrt(versine * (2.0f - versine)) * unit_circle(u.y).x;
    const float sine = clamp(fmaf(1.0f - versine, peak.y, aside * peak.x), -1.0f, 1.0f);

    float azimuth = u.x;
    if (order + 1 < HAIR_ORDERS) {
        const float tail = tail_round_fibre(hair.spread), below = clamp(mix(tail, 1.0f - tail, u.x), 1e-7f, BELOW_ONE);
        azimuth = fmaf(natural_log(below / (1.0f - below)), hair.spread * (1.0f / TURN), orders.azimuths[order]);
    }
    const Vec2 level = unit_circle(azimuth) * safe_sqrt(1.0f - square(sine));
    const Vec3 wi = to_world({cross(lobe.normal, hair.tangent), lobe.normal, hair.tangent}, {level.x, level.y, sine});
    return {wi, LABEL_GLOSSY | (order == 0 ? 0 : LABEL_TRANSMIT), {}, 1.0f, hair.first_variance};
}

// The colour of a mass of it, by the paper's fit, with its sheen.
INLINE Vec3 hair_albedo(const Hair& hair, Vec3 wo) {
    const float x = lesser(hair.variance, 1.0f);
    const float rate = fmaf(fmaf(fmaf(fmaf(fmaf(0.245f, x, 5.574f), x, -10.73f), x, 2.532f), x, -0.215f), x, 5.969f);
    const float cosine = safe_sqrt((1.0f - square(dot(wo, hair.tangent))) * (1.0f - square(hair.offset)));
    return each(hair.absorption, [&](float part) { return exponential(-square_root(part) * rate); }) +
           splat(fibre_reflectance(cosine, hair.eta));
}
