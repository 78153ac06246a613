// Facets whose slopes are Gaussian, in the space where alpha is 1.
#pragma once
#include "lobes/lobe.h"

constexpr float INV_SQRT_PI = 0.564189584f;

// Of a number that is not negative. Abramowitz and Stegun, 7.1.26.
INLINE float error_function(float x) {
    const float t = reciprocal(fmaf(0.3275911f, x, 1.0f));
    const float series =
        fmaf(t, fmaf(t, fmaf(t, fmaf(t, 1.061405429f, -1.453152027f), 1.421413741f), -0.284496736f), 0.254829592f);
    return fmaf(-t * series, exponential(-x * x), 1.0f);
}

// Giles, "Approximating the erfinv function", 2010.
OUTLINED float inverse_error_function(float x) {
    x = clamp(x, -BELOW_ONE, BELOW_ONE);
    const float depth = -natural_log((1.0f - x) * (1.0f + x));
    const auto series = [](float w, auto... terms) {
        float sum = 0.0f;
        ((sum = fmaf(sum, w, terms)), ...);
        return sum;
    };
    if (depth < 5.0f) {
        return x * series(depth - 2.5f, 2.81022636e-8f, 3.43273939e-7f, -3.5233877e-6f, -4.39150654e-6f, 2.1858087e-4f,
                          -1.25372503e-3f, -4.17768164e-3f, 0.246640727f, 1.50140941f);
    }
    return x * series(square_root(depth) - 3.0f, -2.00214257e-4f, 1.00950558e-4f, 1.34934322e-3f, -3.67342844e-3f,
                      5.73950773e-3f, -7.6224613e-3f, 9.43887047e-3f, 1.00167406f, 2.83297682f);
}

// cosine * (1 + 2 Lambda), where `lean` is the square of alpha times the sine. By the rational fit of Walter et al.
INLINE float beckmann_length(float cosine, float lean) {
    if (lean < 0.39f * square(cosine)) return cosine;
    const float sine = square_root(lean);
    const float a = cosine * reciprocal(sine);
    return fmaf(2.0f * sine, fmaf(a, fmaf(a, 0.396f, -1.259f), 1.0f) * reciprocal(fmaf(a, 2.181f, 3.535f)), cosine);
}

// A facet's normal, of any length, in proportion to the area that `view` sees of it. The slope towards the view has no
// closed form, but its distribution is nearly a parabola in erf(slope), which Newton's method refines.
// Jakob, "An Improved Visible Normal Sampling Routine for the Beckmann Distribution", 2014.
INLINE Vec3 sample_beckmann(Vec3 view, Vec2 u) {
    const float sine = square_root(fmaf(view.x, view.x, square(view.y)));
    const Vec2 towards = sine > 1e-10f ? Vec2{view.x, view.y} * reciprocal(sine) : Vec2{1.0f, 0.0f};
    const float tangent = clamp(sine * reciprocal(view.z), 1e-6f, 1e6f);
    const float steepest = reciprocal(tangent), bulge = tangent * INV_SQRT_PI;
    float low = -1.0f, high = error_function(steepest);
    const float target = u.x * fmaf(bulge, exponential(-square(steepest)), 1.0f + high);

    const float rough_target = u.x * (1.0f + high) * fmaf(bulge, 1.0f - high, 1.0f), rate = fmaf(2.0f, bulge, 1.0f);
    float place = 2.0f * rough_target / (rate + safe_sqrt(fmaf(-4.0f * bulge, rough_target, square(rate)))) - 1.0f;
    float slope = inverse_error_function(place);
    for (u32 step = 0; step < 3; ++step) {
        const float excess = fmaf(bulge, exponential(-square(slope)), 1.0f + place) - target;
        (excess > 0.0f ? high : low) = place;
        place -= excess * reciprocal(greater(fmaf(-slope, tangent, 1.0f), 1e-10f));
        if (!(place >= low && place <= high)) place = 0.5f * (low + high);
        slope = inverse_error_function(place);
    }
    const float across = inverse_error_function(fmaf(2.0f, u.y, -1.0f));
    return {fmaf(towards.y, across, -towards.x * slope), -fmaf(towards.y, slope, towards.x * across), 1.0f};
}
