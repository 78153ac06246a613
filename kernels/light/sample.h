// A direction that was drawn towards a light.
#pragma once
#include "maths.h"

struct LightSample {
    Vec3 wi;
    // Where `delta` is true, it is already divided by the density of the direction.
    Vec3 radiance;
    // Over solid angle, the choice of light included. 0 if there is no sample.
    float pdf;
    // Where a shadow ray ends, unless the light is infinitely far.
    Vec3 target;
    bool infinite;
    // No scattered ray can hit it.
    bool delta;
    // Its place among the lights, or NONE for the sky.
    u32 index = NONE;
    // RAY_ bits. With RAY_SHADOW, nothing blocks its light.
    u32 hidden_from = 0;
    // Its place in SLOT_LIGHT_LINKS.
    u32 link = 0;
    // Its radiance is still to be multiplied by the world's graph.
    bool awaits_world = false;
};
