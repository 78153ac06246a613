// Choosing one of many lights by what it is likely to give a point.
// Conty Estevez and Kulla, "Importance Sampling of Many Lights with Adaptive Tree Splitting", 2018.
#pragma once
#include "layout/light.h"
#include "light/receiver.h"
#include "sobol.h"

// Power over squared distance, times the best cosine that any of the cluster's lights can have towards the point.
INLINE float importance(const Scene& scene, const LightCluster& cluster, const Receiver& receiver) {
    if (!is_lit_by(scene, receiver.light_set, cluster.link)) return 0.0f;
    const Vec3 offset = receiver.position - cluster.centre;
    const float distance2 = dot(offset, offset);
    const float radius2 = square(cluster.radius);
    if (distance2 <= radius2) return cluster.power * reciprocal(greater(radius2, 1e-20f));
    const float inverse_distance = reciprocal(square_root(distance2));
    const float cos_point = dot(offset, cluster.axis) * inverse_distance;
    float cosine = 1.0f;
    if (cos_point < cluster.spread) {
        const float sin_point = safe_sqrt(fmaf(-cos_point, cos_point, 1.0f));
        const float cos_outside = fmaf(cos_point, cluster.spread, sin_point * cluster.spread_sine);
        const float sin_outside = fmaf(sin_point, cluster.spread, -cos_point * cluster.spread_sine);
        const float sin_size = cluster.radius * inverse_distance;
        const float cos_size = safe_sqrt(fmaf(-sin_size, sin_size, 1.0f));
        if (cos_outside < cos_size) cosine = greater(fmaf(cos_outside, cos_size, sin_outside * sin_size), 0.0f);
    }
    if (uses(scene, FEATURE_LAMPS) && cosine * BEAM_STEPS < cluster.beam) return 0.0f;
    return cluster.power * cosine * square(inverse_distance);
}

// Of all the tree's lights.
INLINE float tree_importance(const Scene& scene, const Receiver& receiver) {
    const u32 clusters = scene.frame.lighting.tree_root & LIGHT_LEAF ? 1 : 2;
    float sum = 0.0f;
    for (u32 index = 0; index < clusters; ++index)
        sum += importance(scene, fetch<LightCluster>(scene, SLOT_LIGHT_TREE, index), receiver);
    return sum;
}

struct Fork {
    float first_chance;
    u32 first;
    u32 second;
};

INLINE Fork fork_at(const Scene& scene, u32 index, const Receiver& receiver) {
    const LightCluster first = fetch<LightCluster>(scene, SLOT_LIGHT_TREE, index);
    const LightCluster second = fetch<LightCluster>(scene, SLOT_LIGHT_TREE, index + 1);
    const float weight = importance(scene, first, receiver);
    const float total = weight + importance(scene, second, receiver);
    return {total > 0.0f && is_finite(total) ? weight * reciprocal(total) : 0.5f, first.next, second.next};
}

struct LightChoice {
    u32 light;
    float chance;
};

// `spare` renews `u` once the choices have used up its bits.
INLINE LightChoice choose_from_tree(const Scene& scene, const Receiver& receiver, float u, u32 spare) {
    u32 next = scene.frame.lighting.tree_root;
    float chance = 1.0f;
    float renew_below = 0x1p-10f;
    while (!(next & LIGHT_LEAF)) {
        const Fork fork = fork_at(scene, next, receiver);
        const bool first = u < fork.first_chance;
        const float share = first ? fork.first_chance : 1.0f - fork.first_chance;
        next = first ? fork.first : fork.second;
        chance *= share;
        if (next & LIGHT_LEAF) break;
        u = lesser((first ? u : u - fork.first_chance) * reciprocal(share), BELOW_ONE);
        if (chance < renew_below) {
            u = unit_float(hash(spare, next));
            renew_below = chance * 0x1p-10f;
        }
    }
    return {next & ~LIGHT_LEAF, chance};
}

INLINE float chance_in_tree(const Scene& scene, const Receiver& receiver, u32 light) {
    u32 trail = load(&buffer<Light>(scene, SLOT_LIGHTS)[light].trail);
    float chance = 1.0f;
    for (u32 next = scene.frame.lighting.tree_root; !(next & LIGHT_LEAF); trail >>= 1) {
        const Fork fork = fork_at(scene, next, receiver);
        chance *= trail & 1 ? 1.0f - fork.first_chance : fork.first_chance;
        next = trail & 1 ? fork.second : fork.first;
    }
    return chance;
}
