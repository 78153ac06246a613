// A lamp as one point sees it in one direction.
#pragma once
#include "layout/lamp.h"
#include "maths.h"

struct LampSight {
    Vec3 wi;
    float distance;
    // Its radiance that way over its intensity, but for a spot's cone and its graph.
    float gain;
    // Over solid angle, of its samples. 0 if it is not there.
    float pdf;
    // It fills no solid angle, so `gain` gives irradiance and `pdf` is 1.
    bool delta;
};
