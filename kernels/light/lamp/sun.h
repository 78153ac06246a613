// A sun: a disc in the sky, of even radiance.
#pragma once
#include "light/lamp/sight.h"
#include "light/punctual.h"
#include "trace/ray.h"

INLINE LampSight sight_of_sun_disc(const Lamp& lamp, Vec3 wi) {
    const float density = cone_density(lamp.radius);
    return {wi, FAR, cone_gain(lamp.radius) * density, density, false};
}

INLINE LampSight sample_sun_lamp(const Lamp& lamp, Vec2 u) {
    if (lamp.radius == 0.0f) return {-lamp.forward, FAR, 1.0f, 1.0f, true};
    return sight_of_sun_disc(lamp, sample_cone(-lamp.forward, lamp.radius, u));
}

INLINE LampSight sun_lamp_along(const Lamp& lamp, Vec3 wi) {
    return is_in_cone(-lamp.forward, lamp.radius, wi) ? sight_of_sun_disc(lamp, wi) : LampSight{};
}
