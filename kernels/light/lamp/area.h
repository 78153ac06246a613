// An area lamp: a rectangle or an ellipse that shines from one side.
// Ureña, Fajardo and King, "An Area-Preserving Parametrization for Spherical Rectangles", 2013.
#pragma once
#include "light/lamp/sight.h"
#include "transcendental.h"

// Below this, single precision knows a solid angle too poorly to divide it evenly.
constexpr float LEAST_SOLID_ANGLE = 2e-3f;

// The rectangle around the part of a lamp that can light a point. It is measured from the point's foot on the lamp's
// plane, so that it keeps its precision however narrow the spread is.
struct AreaWindow {
    // From the lamp's centre.
    Vec2 foot;
    float height;
    Vec2 least;
    Vec2 most;
    // In turns: the signed solid angle of the strip from x = 0 to `least.x`, and its own. That is 0 if it is sampled
    // by area.
    float before;
    float turns;
};

// The solid angle, in turns, of the strip between the window's limits in y, from 0 to `x`.
INLINE float strip_turns(const AreaWindow& window, float x) {
    const float rest = fmaf(x, x, square(window.height));
    const auto corner = [&](float y) { return turns_of(window.height * square_root(fmaf(y, y, rest)), x * y); };
    return corner(window.most.y) - corner(window.least.y);
}

INLINE bool is_empty(const AreaWindow& window) {
    return !(window.least.x < window.most.x && window.least.y < window.most.y);
}

INLINE float area_of(const AreaWindow& window) {
    return (window.most.x - window.least.x) * (window.most.y - window.least.y);
}

// It is empty from behind, and for parallel rays.
INLINE AreaWindow window_from(const Lamp& lamp, Vec3 point) {
    const Vec3 offset = point - lamp.centre;
    const Vec2 foot = {dot(offset, lamp.area.x), dot(offset, lamp.area.y)}, half = lamp.area.half_size;
    const float height = dot(offset, lamp.forward);
    const float reach = height * lamp.area.tan_spread;
    return {foot,
            height,
            {greater(-half.x - foot.x, -reach), greater(-half.y - foot.y, -reach)},
            {lesser(half.x - foot.x, reach), lesser(half.y - foot.y, reach)},
            0.0f,
            0.0f};
}

// From afar, sampling by area is as even, and much cheaper.
INLINE void measure_if_near(AreaWindow& window) {
    const Vec2 size = window.most - window.least, middle = (window.most + window.least) * 0.5f;
    const float distance2 = square(middle.x) + square(middle.y) + square(window.height);
    if (distance2 > 25.0f * (square(size.x) + square(size.y))) return;
    window.before = strip_turns(window, window.least.x);
    const float turns = strip_turns(window, window.most.x) - window.before;
    window.turns = turns > LEAST_SOLID_ANGLE * (0.5f * INV_PI) ? turns : 0.0f;
}

INLINE Vec2 sample_window(const AreaWindow& window, Vec2 u) {
    const Vec2 least = window.least, most = window.most;
    if (window.turns == 0.0f) return {mix(least.x, most.x, u.x), mix(least.y, most.y, u.y)};
    const auto sine_of_y = [](float y, float rest2) { return y * reciprocal(square_root(fmaf(y, y, rest2))); };
    const float height2 = square(window.height);

    // `strip_turns`, solved for x.
    const Vec2 angle = unit_circle(fmaf(u.x, window.turns, window.before));
    const float gap = fmaf(-sine_of_y(least.y, height2), angle.x, sine_of_y(most.y, height2));
    const float rest = square(gap) - square(angle.y) * height2 * reciprocal(fmaf(least.y, least.y, height2));
    const float x = clamp(window.height * angle.y * reciprocal(safe_sqrt(rest)), least.x, most.x);

    const float line2 = fmaf(x, x, height2);
    const float sine = mix(sine_of_y(least.y, line2), sine_of_y(most.y, line2), u.y);
    return {x, clamp(sine * square_root(line2) * reciprocal(safe_sqrt(fmaf(-sine, sine, 1.0f))), least.y, most.y)};
}

// From the lamp's centre, where its sides are at -1 and 1.
INLINE Vec2 across_lamp(const Lamp& lamp, Vec2 place) {
    return {place.x * reciprocal(lamp.area.half_size.x), place.y * reciprocal(lamp.area.half_size.y)};
}

INLINE bool is_cut_off(const Lamp& lamp, Vec2 across) {
    return lamp.shape == LAMP_ELLIPSE && square(across.x) + square(across.y) > 1.0f;
}

// A far ellipse that is seen whole is sampled as it is, rather than by the rectangle around it.
INLINE bool is_sampled_as_ellipse(const Lamp& lamp, const AreaWindow& window) {
    const Vec2 half = lamp.area.half_size;
    return lamp.shape == LAMP_ELLIPSE && window.turns == 0.0f && area_of(window) > PI * half.x * half.y;
}

// `at` is measured from the foot.
INLINE LampSight sight_through(const Lamp& lamp, const AreaWindow& window, Vec2 at) {
    if (is_cut_off(lamp, across_lamp(lamp, window.foot + at))) return {};
    const float aside2 = fmaf(at.x, at.x, square(at.y));
    const float distance2 = fmaf(window.height, window.height, aside2);
    const float distance = square_root(distance2);
    const Vec3 wi = mad(lamp.area.x, at.x, mad(lamp.area.y, at.y, lamp.forward * -window.height)) / distance;
    const float hidden = square_root(aside2) * reciprocal(window.height * lamp.area.tan_spread);
    const Vec2 half = lamp.area.half_size;
    const float area = is_sampled_as_ellipse(lamp, window) ? PI * half.x * half.y : area_of(window);
    const float pdf = window.turns > 0.0f ? reciprocal(2.0f * PI * window.turns)
                                          : distance2 * reciprocal(area) * (distance * reciprocal(window.height));
    return {wi, distance, lamp.area.peak * greater(1.0f - hidden, 0.0f), is_finite(pdf) ? pdf : 0.0f, false};
}

INLINE LampSight sample_area_lamp(const Lamp& lamp, Vec3 point, Vec2 u) {
    AreaWindow window = window_from(lamp, point);
    if (lamp.area.tan_spread == 0.0f) {
        const Vec2 across = across_lamp(lamp, window.foot);
        const bool is_lit =
            window.height > 0.0f && greater(fabsf(across.x), fabsf(across.y)) <= 1.0f && !is_cut_off(lamp, across);
        return is_lit ? LampSight{-lamp.forward, window.height, PI, 1.0f, true} : LampSight{};
    }
    if (is_empty(window)) return {};
    measure_if_near(window);
    if (!is_sampled_as_ellipse(lamp, window)) return sight_through(lamp, window, sample_window(window, u));
    const Vec2 on_disc = unit_circle(u.y) * safe_sqrt(u.x), half = lamp.area.half_size;
    return sight_through(lamp, window, Vec2{on_disc.x * half.x, on_disc.y * half.y} - window.foot);
}

INLINE LampSight area_lamp_along(const Lamp& lamp, Vec3 point, Vec3 wi) {
    AreaWindow window = window_from(lamp, point);
    const float distance = window.height * reciprocal(-dot(wi, lamp.forward));
    const Vec2 at = Vec2{dot(wi, lamp.area.x), dot(wi, lamp.area.y)} * distance;
    const bool is_within =
        at.x > window.least.x && at.x < window.most.x && at.y > window.least.y && at.y < window.most.y;
    if (!(distance > 0.0f) || !is_within) return {};
    measure_if_near(window);
    return sight_through(lamp, window, at);
}
