// A luminaire's measured intensities, with a Catmull-Rom spline between them.
#pragma once
#include "shader/safe_maths.h"

// Two or more, and rising.
struct Angles {
    const float* values;
    u32 count;
};

// The angle that starts the interval with `angle` in it, or NONE, and the share of the way to the next.
struct Interval {
    u32 first;
    float blend;
};

INLINE Interval interval_of(Angles angles, float angle) {
    u32 low = 0, high = angles.count - 1;
    if (!(angle >= load(angles.values) && angle <= load(angles.values + high))) return {NONE, 0.0f};
    while (high - low > 1) {
        const u32 middle = (low + high) / 2;
        (load(angles.values + middle) < angle ? low : high) = middle;
    }
    const float start = load(angles.values + low);
    return {low, safe_divide(angle - start, load(angles.values + high) - start)};
}

// The weights of four points, between the middle two.
INLINE Vec4 catmull_rom(float t) {
    const float s = 1.0f - t;
    return {-0.5f * t * s * s, fmaf(t * t, fmaf(1.5f, t, -2.5f), 1.0f), fmaf(s * s, fmaf(1.5f, s, -2.5f), 1.0f),
            -0.5f * s * t * t};
}

// The polar angle is from -Z. Outside what was measured it is dark.
//
// The spline's outer points go through the lower pole, but stop at the upper one and at the azimuths' seam, as Cycles'.
OUTLINED float ies_intensity(const float* table, u32 azimuths, u32 polar_angles, Vec3 d) {
    const Interval around = interval_of({table, azimuths}, angle_of(d.x, d.y) + PI);
    const Interval down = interval_of({table + azimuths, polar_angles}, angle_of(length({d.x, d.y, 0.0f}), -d.z));
    if (around.first == NONE || down.first == NONE) return 0.0f;
    const u32 before = down.first > 0 ? down.first - 1 : (load(table + azimuths) < 1e-7f ? 1 : 0);
    const u32 after = lesser(down.first + 2, polar_angles - 1);
    const Vec4 v = catmull_rom(down.blend), h = catmull_rom(around.blend);
    const auto at = [&](u32 azimuth) {
        const float* row = table + azimuths + (azimuth + 1) * polar_angles;
        return fmaf(v.x, load(row + before),
                    fmaf(v.y, load(row + down.first), fmaf(v.z, load(row + down.first + 1), v.w * load(row + after))));
    };
    const u32 first = around.first;
    const float outer = fmaf(h.x, at(first > 0 ? first - 1 : 0), h.w * at(first + 2 < azimuths ? first + 2 : first));
    return greater(fmaf(h.y, at(first), fmaf(h.z, at(first + 1), outer)), 0.0f);
}
