// Points of one to four dimensions.
#pragma once
#include "shader/safe_maths.h"

// Index it only in `each_axis`, which unrolls, so that a GPU keeps it in registers.
template <u32 D>
struct Coordinates {
    float at[D];
};

template <u32 D, typename Function>
INLINE void each_axis(Function f) {
    f(0);
    if constexpr (D > 1) f(1);
    if constexpr (D > 2) f(2);
    if constexpr (D > 3) f(3);
}

template <u32 D, typename Function>
INLINE Coordinates<D> coordinates_from(Function f) {
    Coordinates<D> made;
    each_axis<D>([&](u32 axis) { made.at[axis] = f(axis); });
    return made;
}

INLINE float coordinate(Vec4 p, u32 axis) { return axis == 0 ? p.x : (axis == 1 ? p.y : (axis == 2 ? p.z : p.w)); }
INLINE Vec4 scaled(Vec4 p, float scale) { return {p.x * scale, p.y * scale, p.z * scale, p.w * scale}; }

template <u32 D>
INLINE Coordinates<D> first_coordinates(Vec4 p) {
    return coordinates_from<D>([&](u32 axis) { return coordinate(p, axis); });
}

// The rest are 0.
template <u32 D>
INLINE Vec4 padded(Coordinates<D> p) {
    float all[4] = {};
    each_axis<D>([&](u32 axis) { all[axis] = p.at[axis]; });
    return {all[0], all[1], all[2], all[3]};
}

template <u32 D>
INLINE Coordinates<D> operator+(Coordinates<D> a, Coordinates<D> b) {
    return coordinates_from<D>([&](u32 axis) { return a.at[axis] + b.at[axis]; });
}

template <u32 D>
INLINE Coordinates<D> operator-(Coordinates<D> a, Coordinates<D> b) {
    return coordinates_from<D>([&](u32 axis) { return a.at[axis] - b.at[axis]; });
}

template <u32 D>
INLINE float dot(Coordinates<D> a, Coordinates<D> b) {
    float sum = 0.0f;
    each_axis<D>([&](u32 axis) { sum = fmaf(a.at[axis], b.at[axis], sum); });
    return sum;
}

// Calls `visit` with each whole offset that is within REACH on every axis. The first axis changes fastest. Unrolling it
// lets a row share what the other axes decide, and triples the code.
template <u32 D, i32 REACH, bool UNROLLS = false, u32 AXIS = D - 1, typename Visit>
INLINE void each_neighbour(Visit visit, Coordinates<D> offset = {}) {
    const auto step = [&](float place) {
        offset.at[AXIS] = place;
        if constexpr (AXIS == 0) {
            visit(offset);
        } else {
            each_neighbour<D, REACH, UNROLLS, AXIS - 1>(visit, offset);
        }
    };
    if constexpr (UNROLLS && AXIS == 0) {
#pragma unroll
        for (i32 place = -REACH; place <= REACH; ++place) step(place);
    } else {
#pragma unroll 1
        for (float place = -REACH; place <= REACH; place += 1.0f) step(place);
    }
}
