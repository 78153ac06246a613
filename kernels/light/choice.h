// The first choice of a light sample: one of the suns, the environment, or the tree of all the rest.
#pragma once
#include "light/lamp/lamp.h"
#include "light/tree.h"
#include "light/world.h"

// The part of the chances that is shared out evenly.
constexpr float EVEN_SHARE = 0.25f;

// An environment's map does not say how bright it is, so beside one all have equal chances.
INLINE bool weighs_choices(const Scene& scene) {
    return uses(scene, FEATURE_LAMPS | FEATURE_WORLD_GRAPH) && !uses(scene, FEATURE_SKY_MAP) &&
           scene.frame.lighting.choices > 1.0f;
}

// The root of the irradiance that it would give, since nothing here knows of walls: the brightest may be outdoors.
INLINE float weight_of_choice(const Scene& scene, const Receiver& receiver, u32 choice) {
    const u32 suns = scene.frame.lighting.suns;
    float irradiance;
    if (choice < suns) {
        const Light sun = fetch<Light>(scene, SLOT_LIGHTS, choice);
        const bool is_lit = !is_lamp(scene, sun) || is_lit_by(scene, receiver.light_set, lamp_at(scene, choice).link);
        irradiance = is_lit ? average(sun.colour) : 0.0f;
    } else {
        const bool is_world = choice == suns && is_world_sampled(scene);
        irradiance = is_world ? scene.frame.world.irradiance : tree_importance(scene, receiver);
    }
    return square_root(clamp(irradiance, 1e-20f, 1e30f));
}

// The last choice's weight is kept, since the tree's is dear.
struct ChoiceWeights {
    u32 last;
    float of_last;
    float total;
};

INLINE ChoiceWeights weigh_choices(const Scene& scene, const Receiver& receiver) {
    ChoiceWeights weights = {static_cast<u32>(scene.frame.lighting.choices) - 1, 0.0f, 0.0f};
    for (u32 choice = 0; choice <= weights.last; ++choice) {
        weights.of_last = weight_of_choice(scene, receiver, choice);
        weights.total += weights.of_last;
    }
    return weights;
}

INLINE float chance_among(const Scene& scene, const Receiver& receiver, const ChoiceWeights& weights, u32 choice) {
    const float weight = choice == weights.last ? weights.of_last : weight_of_choice(scene, receiver, choice);
    return mix(weight * reciprocal(weights.total), scene.frame.lighting.chance, EVEN_SHARE);
}

INLINE float chance_of_choice(const Scene& scene, const Receiver& receiver, u32 choice) {
    if (!weighs_choices(scene)) return scene.frame.lighting.chance;
    return chance_among(scene, receiver, weigh_choices(scene, receiver), choice);
}

// That `sample_light` comes to a light of the tree.
INLINE float chance_of_light(const Scene& scene, const Receiver& receiver, u32 light) {
    const u32 tree = static_cast<u32>(scene.frame.lighting.choices) - 1;
    return chance_of_choice(scene, receiver, tree) * chance_in_tree(scene, receiver, light);
}

struct FirstChoice {
    u32 index;
    float chance;
    // What is left of the number that chose it, from 0 to 1.
    float u;
};

INLINE FirstChoice choose_first(const Scene& scene, const Receiver& receiver, float u) {
    if (!weighs_choices(scene)) {
        const float scaled = u * scene.frame.lighting.choices;
        const float choice = floorf(scaled);
        return {static_cast<u32>(choice), scene.frame.lighting.chance, scaled - choice};
    }
    const ChoiceWeights weights = weigh_choices(scene, receiver);
    for (u32 choice = 0;; ++choice) {
        const float chance = chance_among(scene, receiver, weights, choice);
        if (u < chance || choice == weights.last) return {choice, chance, lesser(u * reciprocal(chance), BELOW_ONE)};
        u -= chance;
    }
}
