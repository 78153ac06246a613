// The one layered material, as the integrator sees it: these, `make_bsdf` from layers.h, and `evaluate`, `sample` and
// `sample_direction` from bsdf.h.
#pragma once
#include "material/layers.h"
#include "transcendental.h"

// An unlit material shows its base colour, on both sides.
INLINE Vec3 emission(const Scene& scene, u32 material, const Paint& paint, bool front) {
    const PaintedMaterial at = painted(scene, material, paint);
    if (!(at.base.flags & (front ? MATERIAL_EMITS_FRONT : MATERIAL_EMITS_BACK))) return {};
    if (has_feature(at, FEATURE_UNLIT)) return base_colour(at);
    const Vec3 radiance = load(&at.material->emission).colour;
    return has_feature(at, FEATURE_EMISSION_MAP) ? radiance * rgb(read_map(at, MAP_EMISSION, Encoding::SRGB))
                                                 : radiance;
}

// Whether its emission is only to be looked at, and must light nothing.
INLINE bool is_unlit(const Scene& scene, u32 material) {
    return has_feature(painted(scene, material, {}), FEATURE_UNLIT);
}

// The chance that a ray stops at a cutout.
INLINE float opacity(const Scene& scene, u32 material, const Paint& paint) {
    const PaintedMaterial at = painted(scene, material, paint);
    float alpha = load(&at.material->alpha) * paint.colour.w;
    if (has_feature(at, FEATURE_COLOUR_MAP)) alpha *= read_map(at, MAP_COLOUR, Encoding::LINEAR).w;
    if (at.base.flags & MATERIAL_MASKED) return alpha >= load(&at.material->alpha_cutoff) ? 1.0f : 0.0f;
    return alpha;
}

// What is left of light after this distance inside the material's volume. The distance may be infinite.
INLINE Vec3 transmittance(const Scene& scene, u32 material, float distance) {
    const Vec3 absorption = load(&buffer<Material>(scene, SLOT_MATERIALS)[material].glass).colour;
    const Vec3 stops = absorption * -lesser(distance, 1e30f);
    return {power_of_two(stops.x), power_of_two(stops.y), power_of_two(stops.z)};
}
