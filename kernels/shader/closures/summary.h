// What guiding and the passes need to know of a shader's lobes. Transparency is no part of it.
#pragma once
#include "shader/closures/closures.h"
#include "shader/point.h"

// The lobes that reflect diffusely. It is cheap enough for every bounce.
struct DiffusePart {
    Vec3 albedo;
    // That `sample_lobes` chooses one of them.
    float chance;
};

INLINE DiffusePart diffuse_part(const Closures& closures) {
    DiffusePart part{{}, closures.count > 0 ? 1.0f : 0.0f};
    for (u32 index = 0; index < closures.count; ++index) part.albedo = part.albedo + closures.lobes[index].weight;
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

OUTLINED LobeSummary summarise_lobes(const Scene&, const ShadingPoint& point, const Closures& closures) {
    return {diffuse_part(closures).albedo, {}, {}, {}, 0.0f, point.normal, 1.0f};
}
