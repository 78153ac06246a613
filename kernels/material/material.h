// The one layered material, as the integrator sees it: these, `material_inputs` from maps.h, `make_bsdf` from
// layers.h, and `evaluate` and `sample_direction` from bsdf.h.
#pragma once
#include "material/layers.h"
#include "material/maps.h"
#include "transcendental.h"

// Towards a direction at this cosine to the normal. An unlit material shows its base colour, on both sides.
INLINE Vec3 emission(const Scene& scene, u32 material, const ShadingAttributes& attributes, bool front, float cosine) {
    const MaterialLookup at = look_up_material(scene, material, attributes);
    if (!(at.base.flags & (front ? MATERIAL_EMITS_FRONT : MATERIAL_EMITS_BACK))) return {};
    if (has_feature(at, FEATURE_UNLIT)) return base_colour(at);
    Vec3 radiance = load(&at.material->emission).colour;
    if (has_feature(at, FEATURE_EMISSION_MAP)) radiance = radiance * rgb(read_map(at, MAP_EMISSION, Encoding::SRGB));
    if (!has_feature(at, FEATURE_COAT) || (!front && at.base.flags & MATERIAL_SOLID)) return radiance;
    // The coat lies over the emission, and reflects some of it back (KHR_materials_clearcoat).
    const Coat coat = {{}, load(&at.material->coat) * other_map(at, MAP_COAT).x};
    return radiance * (1.0f - coat_reflectance(coat, clamp(cosine, 0.0f, 1.0f)));
}

// Whether its emission is only to be looked at, and must light nothing.
INLINE bool is_unlit(const Scene& scene, u32 material) {
    return has_feature(look_up_material(scene, material, {}), FEATURE_UNLIT);
}

INLINE bool is_glass(const Scene& scene, u32 material) {
    return has_feature(look_up_material(scene, material, {}), FEATURE_TRANSMISSION);
}

// The chance that a ray stops at a cutout.
INLINE float opacity(const Scene& scene, u32 material, const ShadingAttributes& attributes) {
    const MaterialLookup at = look_up_material(scene, material, attributes);
    float alpha = load(&at.material->alpha) * attributes.colour.w;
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
