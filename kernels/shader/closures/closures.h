// What a shader gives.
#pragma once
#include "maths.h"

struct Closures {
    Vec3 emission;
    // The share of light that goes straight through.
    Vec3 transparency;
    float holdout;
};

INLINE void clear(Closures& closures) {
    closures.emission = closures.transparency = {};
    closures.holdout = 0.0f;
}
