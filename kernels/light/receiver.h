// The point that asks for light, and which lights are linked to it.
#pragma once
#include "layout/lamp.h"
#include "scene.h"
#include "shader/point.h"

struct Receiver {
    Vec3 position;
    u32 time;
    // As `ObjectLinks::light_set`. The camera's is 0.
    u32 light_set;
    // For the lights' graphs.
    PathView path;
    // It will run the world's graph itself, if the sample turns out to matter.
    bool defers_world = false;
};

// `link` is a place in SLOT_LIGHT_LINKS.
INLINE bool is_lit_by(const Scene& scene, u32 light_set, u32 link) {
    return !uses(scene, FEATURE_LIGHT_LINKING) ||
           load(&buffer<LightLink>(scene, SLOT_LIGHT_LINKS)[link].lit) >> light_set & 1;
}

// Whether some object casts no shadow from the lights that have this link.
INLINE bool is_shadow_linked(const Scene& scene, u32 link) {
    return uses(scene, FEATURE_SHADOW_LINKING) && ~load(&buffer<LightLink>(scene, SLOT_LIGHT_LINKS)[link].blocking);
}
