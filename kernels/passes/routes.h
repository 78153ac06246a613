// Which blocks of the film some light goes to.
#pragma once
#include "integrator/path.h"
#include "passes/parts.h"
#include "passes/samples.h"

enum class Route : u8 {
    // The camera sees it itself.
    EMISSION,
    ENVIRONMENT,
    // A surface scattered it last, from the path's next ray or from the first shadow ray.
    FIRST_RAY,
    FIRST_SHADOW,
    VOLUME,
    // From here on it is in no pass of the image's light.
    CATCHER,
    // And from here on it is not in the image.
    BARE_CATCHER,
    NOWHERE,
};

struct LightDestination {
    u8 group;
    Route route;
    // How many times it has scattered on its way to the camera.
    u16 scatterings;
};

INLINE bool reaches_image(const Scene& scene, LightDestination destination) {
    return !uses(scene, FEATURE_SHADOW_CATCHERS) || destination.route <= Route::CATCHER;
}

// Whether lights and parts have groups and LIGHT_TRAIT_ bits.
INLINE bool has_light_traits(const Scene& scene) {
    return uses(scene, FEATURE_SHADOW_CATCHERS | FEATURE_VOLUMES) ||
           (uses(scene, FEATURE_LIGHT_PASSES) && scene.frame.passes.first_light_group);
}

INLINE u32 traits_of_hit(const Scene& scene, const Hit& hit) {
    if (!has_light_traits(scene)) return 0;
    const u32 part = part_of(scene, hit);
    return part == NONE ? scene.frame.passes.sky_group : load(&part_at(scene, part).light_group);
}

// `light` is as `LightSample::index`.
INLINE u32 traits_of_light(const Scene& scene, u32 light) {
    if (!has_light_traits(scene)) return 0;
    return light == NONE ? scene.frame.passes.sky_group : fetch<u8>(scene, SLOT_LIGHT_GROUPS, light);
}

// What decides where a path's light goes.
struct Routing {
    // MARK_ bits.
    u32 marks;
    u16 depth;
    // Whether it was a volume that took the light.
    bool is_in_volume;
};

INLINE bool is_bare(const Scene& scene, u32 marks) {
    return uses(scene, FEATURE_SHADOW_CATCHERS) && marks & MARK_CAUGHT && marks & MARK_SECOND;
}

// Whether a light with these traits is there for the path.
INLINE bool shines_on(const Scene& scene, const Routing& routing, u32 traits) {
    return !(is_bare(scene, routing.marks) && traits & LIGHT_TRAIT_SYNTHETIC) &&
           !(uses(scene, FEATURE_VOLUMES) && routing.is_in_volume && traits & LIGHT_TRAIT_HIDDEN_FROM_VOLUMES);
}

// `unscattered` is its route if the path has yet to bounce.
INLINE LightDestination destination_of(const Scene& scene, const Routing& routing, u32 traits, Route unscattered,
                                       bool is_sampled) {
    Route route = routing.marks & MARK_VOLUME_FIRST ? Route::VOLUME : Route::FIRST_RAY;
    if (routing.depth == 0) route = unscattered;
    if (uses(scene, FEATURE_SHADOW_CATCHERS) && routing.marks & (MARK_CAUGHT | MARK_SECOND)) {
        route = !(routing.marks & MARK_CAUGHT) ? Route::NOWHERE
                                               : (routing.marks & MARK_SECOND ? Route::BARE_CATCHER : Route::CATCHER);
    }
    return {static_cast<u8>(traits & LIGHT_GROUP_MASK), route, static_cast<u16>(routing.depth + is_sampled)};
}

INLINE void add_to_block(PassSamples samples, u32 block, Vec3 light) {
    if (block) pass_sample(samples, block) = {pass_sample(samples, block).colour + light, 0};
}

// The first of the two places where a sample keeps the shares of a route.
INLINE u32 place_of_shares(const Scene& scene, Route route) {
    return scene.frame.passes.colour_blocks + (route == Route::FIRST_RAY ? 1 : 3);
}

INLINE void keep_shares(const Scene& scene, PassSamples samples, Route route, const LobeShares& shares) {
    pass_sample(samples, place_of_shares(scene, route)) = {shares.diffuse, 0};
    pass_sample(samples, place_of_shares(scene, route) + 1) = {shares.glossy, 0};
}

INLINE void record_by_lobe(const Scene& scene, PassSamples samples, Vec3 light, LightDestination destination) {
    const Passes& passes = scene.frame.passes;
    const auto add_to_lobe = [&](u32 lobe, Vec3 share) {
        add_to_block(samples, destination.scatterings > 1 ? passes.indirect_lobes[lobe] : passes.direct_lobes[lobe],
                     light * share);
    };
    if (destination.route == Route::EMISSION) return add_to_block(samples, passes.emission, light);
    if (destination.route == Route::ENVIRONMENT) return add_to_block(samples, passes.environment, light);
    if (destination.route == Route::VOLUME) return add_to_lobe(LOBE_PASS_VOLUME, splat(1.0f));
    const u32 place = place_of_shares(scene, destination.route);
    const Vec3 diffuse = pass_sample(samples, place).colour, glossy = pass_sample(samples, place + 1).colour;
    add_to_lobe(LOBE_PASS_DIFFUSE, diffuse);
    add_to_lobe(LOBE_PASS_GLOSSY, glossy);
    // Rounding must leave nothing in a pass that has no colour to be divided by.
    add_to_lobe(LOBE_PASS_TRANSMISSION,
                each(splat(1.0f) - diffuse - glossy, [](float rest) { return rest > 1e-5f ? rest : 0.0f; }));
}

// Goes with each addition to a sample's radiance.
INLINE void record_light(const Scene& scene, PassSamples samples, Vec3 light, LightDestination destination) {
    if (!uses(scene, FEATURE_LIGHT_PASSES)) return;
    const Passes& passes = scene.frame.passes;
    if (uses(scene, FEATURE_SHADOW_CATCHERS) && destination.route >= Route::CATCHER) {
        const u32 block = passes.first_catcher + (destination.route == Route::CATCHER ? CATCHER_LIT : CATCHER_BARE);
        if (destination.route != Route::NOWHERE) add_to_block(samples, block, light);
        return;
    }
    if (destination.scatterings <= 1) add_to_block(samples, passes.direct, light);
    if (passes.first_light_group) add_to_block(samples, passes.first_light_group + destination.group, light);
    if (uses(scene, FEATURE_LOBE_PASSES)) record_by_lobe(scene, samples, light, destination);
}
