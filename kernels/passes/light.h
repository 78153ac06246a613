// What lies between the integrator and the film: holdouts, the clamp, and the passes that share out the image's light.
#pragma once
#include "integrator.h"
#include "passes/parts.h"
#include "passes/samples.h"

// It keeps the hue. What is not finite stays so, to be counted.
INLINE Vec3 limit_light(Vec3 light, float most) {
    return largest(light) > most ? light * (most / largest(light)) : light;
}

INLINE Bounce shade_for_film(const Scene& scene, Path& path, const Hit& hit) {
    const u32 depth = path.depth;
    if (uses(scene, FEATURE_TRANSPARENCY) && depth == 0 && is_transparent(scene, part_of(scene, hit))) return {};
    const bool seen_directly = path.pdf == SEEN_DIRECTLY;
    Bounce bounce = shade_path(scene, path, hit);
    if (uses(scene, FEATURE_CLAMP)) {
        // A lamp behind glass is no firefly.
        if (depth >= 2 && !seen_directly) bounce.found = limit_light(bounce.found, scene.frame.passes.clamp);
        if (depth >= 1) bounce.unshadowed = limit_light(bounce.unshadowed, scene.frame.passes.clamp);
    }
    return bounce;
}

INLINE u32 group_of_hit(const Scene& scene, const Hit& hit) {
    if (!scene.frame.passes.first_light_group) return 0;
    const u32 part = part_of(scene, hit);
    return part == NONE ? scene.frame.passes.sky_group : load(&part_at(scene, part).light_group);
}

// `light` is as `LightSample::index`.
INLINE u32 group_of_light(const Scene& scene, u32 light) {
    if (!uses(scene, FEATURE_LIGHT_PASSES) || !scene.frame.passes.first_light_group) return 0;
    return light == NONE ? scene.frame.passes.sky_group : fetch<u8>(scene, SLOT_LIGHT_GROUPS, light);
}

INLINE void record_light(const Scene& scene, PassSamples pass_samples, Vec3 light, u32 group, u32 scatterings) {
    const Passes& passes = scene.frame.passes;
    const auto add_to = [&](u32 number) {
        pass_sample(pass_samples, number) = {pass_sample(pass_samples, number).colour + light, 0};
    };
    if (passes.direct && scatterings <= 1) add_to(passes.direct);
    if (passes.first_light_group) add_to(passes.first_light_group + group);
}

// These two go with each addition to a sample's radiance.

INLINE void record_found_light(const Scene& scene, PassSamples pass_samples, Vec3 light, const Hit& hit, u32 depth) {
    if (uses(scene, FEATURE_LIGHT_PASSES)) record_light(scene, pass_samples, light, group_of_hit(scene, hit), depth);
}

INLINE void record_sampled_light(const Scene& scene, PassSamples pass_samples, Vec3 light, u32 group, u32 depth) {
    if (uses(scene, FEATURE_LIGHT_PASSES)) record_light(scene, pass_samples, light, group, depth + 1);
}
