// The two sets of rules for light transport.
//
// A scene with node graphs is to look as it does in Cycles, whose picture depends on how it weighs, counts and clamps
// its samples: a graph may show a shadow ray one thing and a scattered ray another. So such a scene follows Cycles in
// all of that, at any material, and neither the guide nor roulette has a part in it.
#pragma once
#include "layout/material.h"
#include "scene.h"

INLINE bool follows_cycles(const Scene& scene) { return uses(scene, FEATURE_GRAPHS); }

// Whether direct light goes by what casts shadows alone, where something is hidden from only some kinds of ray.
INLINE bool mends_visibility(const Scene& scene) { return uses(scene, FEATURE_VISIBILITY) && !follows_cycles(scene); }

// Whether a light sample may turn out to be the only way to its light.
INLINE bool unweights_shadows(const Scene& scene) {
    return mends_visibility(scene) || uses(scene, FEATURE_SHADOW_LINKING);
}

INLINE bool counts_ray_kinds(const Scene& scene) { return uses(scene, FEATURE_RAY_KINDS) || follows_cycles(scene); }

// Or else it is the layered material.
INLINE bool is_graph(const Scene& scene, u32 material) {
    return uses(scene, FEATURE_GRAPHS) &&
           (!uses(scene, FEATURE_MIXED_MATERIALS) ||
            load(&buffer<Material>(scene, SLOT_MATERIALS)[material].base.flags) & FEATURE_GRAPHS);
}

// Calls whichever suits the material. One that the scene has no use for is dropped before a GPU's compiler inlines it,
// which is most of that compiler's work.
template <typename ForGraph, typename ForLayers>
INLINE auto by_material(const Scene& scene, u32 material, ForGraph for_graph, ForLayers for_layers) {
    if constexpr (!may_use(FEATURE_GRAPHS)) {
        return for_layers();
    } else if constexpr (!may_use(FEATURE_MIXED_MATERIALS)) {
        return for_graph();
    } else {
        return is_graph(scene, material) ? for_graph() : for_layers();
    }
}

// The manifest's limit on what one bounce may add to a sample, or 0 for none.
INLINE float clamp_of(const Scene& scene, bool is_direct) {
    if (!uses(scene, FEATURE_CLAMP)) return 0.0f;
    return is_direct ? scene.frame.path_rules.clamp_direct : scene.frame.passes.clamp;
}

// Scales light down until its brightest channel, or by Cycles' rules its mean, is `most`, unless that is 0. What is not
// finite stays so, to be counted.
INLINE Vec3 limit_light(const Scene& scene, Vec3 light, float most) {
    const float size = follows_cycles(scene) ? average(absolute(light)) : largest(light);
    return uses(scene, FEATURE_CLAMP) && most > 0.0f && size > most ? light * (most / size) : light;
}
