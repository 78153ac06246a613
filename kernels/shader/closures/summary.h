// What guiding and the passes need to know of a shader's lobes. Transparency is no part of it.
#pragma once
#include "lobes/hair.h"
#include "shader/closures/closures.h"
#include "shader/point.h"

// The lobes that reflect diffusely. It is cheap enough for every bounce.
struct DiffusePart {
    Vec3 albedo;
    // That `sample_lobes` chooses one of them.
    float chance;
};

INLINE DiffusePart diffuse_part(const Closures& closures) {
    DiffusePart part{};
    for (u32 index = 0; index < closures.count; ++index) {
        const Lobe& lobe = closures.lobes[index];
        if (!is_diffuse(lobe) || lobe.flags & LOBE_TRANSMITS) continue;
        part = {part.albedo + lobe.weight, part.chance + lobe.importance};
    }
    if (part.chance > 0.0f) part.chance = lesser(part.chance / closures.importance, 1.0f);
    return part;
}

struct LobeSummary {
    // Albedos, split as `Scattering` is.
    Vec3 diffuse;
    Vec3 glossy;
    Vec3 transmission;
    // The part of their sum that a denoiser can see through, as it can a mirror, and that part of `importance`.
    Vec3 sharp;
    float sharp_importance;
    // Means, as Cycles' passes have them. The normal is a unit vector on wo's side.
    Vec3 normal;
    float roughness;
};

// A denoiser's guides look through facets whose alpha is below this.
constexpr float SEE_THROUGH_ALPHA = 0.075f;

INLINE Parting albedo_of(const Scene& scene, const Lobe& lobe, Vec3 wo) {
    if (is_portal(lobe) || is_model(lobe, LobeModel::HAIR_TRANSMISSION, FEATURE_HAIR_LOBES)) return {{}, lobe.weight};
    if (is_model(lobe, LobeModel::HAIR, FEATURE_HAIR_LOBES)) return {lobe.weight * hair_albedo(lobe.hair, wo), {}};
    if (!has_facets(lobe)) return {lobe.weight, {}};
    const Parting parts = facets_albedo(scene, lobe, dot(wo, lobe.normal));
    // The weight also makes up for light lost among the facets, and `importance` does not.
    const float unscaled = average(lobe.weight * (parts.reflected + parts.transmitted));
    const Vec3 weight = lobe.weight * safe_divide(lobe.importance, unscaled);
    return {parts.reflected * weight, parts.transmitted * weight};
}

OUTLINED LobeSummary summarise_lobes(const Scene& scene, const ShadingPoint& point, const Closures& closures) {
    LobeSummary sum{};
    float rough_weight = 0.0f;
    for (u32 index = 0; index < closures.count; ++index) {
        const Lobe& lobe = closures.lobes[index];
        const Parting albedo = albedo_of(scene, lobe, point.wo);
        const bool is_matte = is_diffuse(lobe) || is_subsurface(lobe);
        sum.diffuse = sum.diffuse + (is_matte ? albedo.reflected : Vec3{});
        sum.glossy = sum.glossy + (is_matte ? Vec3{} : albedo.reflected);
        sum.transmission = sum.transmission + albedo.transmitted;
        sum.normal = mad(is_hair(lobe) ? point.normal : lobe.normal, lobe.importance, sum.normal);

        float roughness = has_facets(lobe) ? roughness_of(lobe.facets) : (is_portal(lobe) ? 0.0f : 1.0f);
        if (square(roughness) <= SEE_THROUGH_ALPHA) {
            sum.sharp = sum.sharp + albedo.reflected + albedo.transmitted;
            sum.sharp_importance += lobe.importance;
        }
        // The pass should show a node's own setting, and the other diffuse lobes have none.
        const bool is_oren_nayar = lobe.model == LobeModel::OREN_NAYAR;
        if (is_diffuse(lobe) && !is_oren_nayar) continue;
        if (is_oren_nayar) roughness = lobe.oren_nayar.roughness;
        sum.roughness = fmaf(roughness, average(lobe.weight), sum.roughness);
        rough_weight += average(lobe.weight);
    }
    sum.normal = dot(sum.normal, sum.normal) > 1e-20f ? normalize(sum.normal) : point.normal;
    sum.roughness = rough_weight > 0.0f ? sum.roughness / rough_weight : 1.0f;
    return sum;
}
