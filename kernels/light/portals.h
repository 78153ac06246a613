// Portals: openings that an artist has marked, so that samples of the world go through them.
#pragma once
#include "light/lamp/area.h"
#include "scene.h"

// The share of the world's samples that go to the portals, where any faces the point. It is Cycles' share, since the
// picture depends on it where a pane lets shadow rays through and refracts the others.
constexpr float PORTAL_SHARE = 0.5f;

INLINE const Lamp& portal_at(const Scene& scene, u32 index) { return buffer<Lamp>(scene, SLOT_PORTALS)[index]; }

INLINE bool faces(const Lamp& portal, Vec3 point) { return dot(point - portal.centre, portal.forward) > 1e-4f; }

INLINE u32 portals_facing(const Scene& scene, Vec3 point) {
    u32 count = 0;
    for (u32 index = 0; index < scene.frame.world.portals; ++index) count += faces(portal_at(scene, index), point);
    return count;
}

// Through the portal that has this rank among those that face the point. Zero if there is no sample.
OUTLINED Vec3 sample_portal(const Scene& scene, Vec3 point, u32 rank, Vec2 u) {
    for (u32 index = 0; index < scene.frame.world.portals; ++index) {
        const Lamp& portal = portal_at(scene, index);
        if (faces(portal, point) && rank-- == 0) return sample_area_lamp(portal, point, u).wi;
    }
    return {};
}

// The density of a direction among all of the world's samples, where those that no portal takes give it `otherwise`.
OUTLINED float pdf_with_portals(const Scene& scene, Vec3 point, Vec3 direction, float otherwise) {
    float sum = 0.0f, count = 0.0f;
    for (u32 index = 0; index < scene.frame.world.portals; ++index) {
        const Lamp& portal = portal_at(scene, index);
        if (!faces(portal, point)) continue;
        sum += area_lamp_along(portal, point, direction).pdf;
        count += 1.0f;
    }
    return count > 0.0f ? mix(otherwise, sum / count, PORTAL_SHARE) : otherwise;
}
