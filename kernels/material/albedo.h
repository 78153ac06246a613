// How much light the lobes return in all, from tables. It sets what is left for the layers below, what must be given
// back for light that bounces among facets, and how often each lobe is sampled.
#pragma once
#include "layout/tables.h"
#include "material/fresnel.h"
#include "material/ggx.h"
#include "material/texture.h"

// A place on a table's axis: an entry, and the weight of the next.
struct TableStep {
    u32 index;
    float blend;
};

INLINE TableStep table_step(float coordinate, u32 steps) {
    const float place = clamp(coordinate, 0.0f, 1.0f) * static_cast<float>(steps - 1);
    const float whole = lesser(floorf(place), static_cast<float>(steps - 2));
    return {static_cast<u32>(whole), place - whole};
}

INLINE Vec4 look_up_plane(const TableEntry* plane, u32 width, TableStep x, TableStep y) {
    const TableEntry* corner = plane + (y.index * width + x.index);
    return mix(mix(load(corner).value, load(corner + 1).value, x.blend),
               mix(load(corner + width).value, load(corner + width + 1).value, x.blend), y.blend);
}

struct LobeAlbedo {
    float ggx;
    float mean_ggx;
    float sheen;
    float sheen_area;
};

INLINE LobeAlbedo lobe_albedo(const Scene& scene, float cosine, float roughness) {
    const Vec4 entry = look_up_plane(buffer<Tables>(scene, SLOT_TABLES)->lobes, LOBE_STEPS,
                                     table_step(square_root(cosine), LOBE_STEPS), table_step(roughness, LOBE_STEPS));
    return {entry.x, entry.y, entry.z, entry.w};
}

// The light that would leave after one bounce if every facet reflected, or if every facet refracted. Each is split by
// `dielectric_rise`, so that any reflectance head on and at the rim can weight the parts.
struct DielectricAlbedo {
    float reflected_head_on;
    float reflected_rim;
    float refracted_head_on;
    float refracted_rim;
};

INLINE DielectricAlbedo mirror_albedo(float cosine, float eta) {
    const float rise = dielectric_rise(cosine, eta);
    return {1.0f - rise, rise, 1.0f - rise, rise};
}

INLINE DielectricAlbedo rough_albedo(const Scene& scene, float cosine, float roughness, float eta_slice, bool inside) {
    constexpr u32 PLANE = DIELECTRIC_COSINES * DIELECTRIC_ROUGHNESSES;
    const TableStep x = table_step(square_root(cosine), DIELECTRIC_COSINES);
    const TableStep y = table_step(roughness, DIELECTRIC_ROUGHNESSES);
    const float slice = floorf(eta_slice);
    const TableEntry* plane =
        buffer<Tables>(scene, SLOT_TABLES)->dielectric + (static_cast<u32>(slice) + (inside ? ETA_SLICES : 0)) * PLANE;
    Vec4 entry = look_up_plane(plane, DIELECTRIC_COSINES, x, y);
    if (eta_slice > slice)
        entry = mix(entry, look_up_plane(plane + PLANE, DIELECTRIC_COSINES, x, y), eta_slice - slice);
    return {entry.x, entry.y, entry.z, entry.w};
}

// `DielectricAlbedo`'s two reflected parts, for anisotropic facets.
INLINE Vec2 anisotropic_albedo(const Scene& scene, const Ggx& ggx, Vec3 wo, float roughness, float strength,
                               float eta_slice) {
    constexpr u32 PLANE = ANISOTROPIC_COSINES * ANISOTROPIC_STEPS;
    const float azimuth =
        fabsf(dot(wo, ggx.tangent)) * reciprocal(square_root(greater(1.0f - square(ggx.cos_o), 1e-12f)));
    const TableStep x = table_step(square_root(ggx.cos_o), ANISOTROPIC_COSINES);
    const TableStep y = table_step(roughness, ANISOTROPIC_STEPS);
    const TableStep z = table_step(square_root(azimuth), ANISOTROPIC_STEPS);
    const TableStep w = table_step(strength, ANISOTROPIC_STEPS);
    const auto at_strength = [&](u32 index) {
        const TableEntry* plane =
            buffer<Tables>(scene, SLOT_TABLES)->anisotropic + (index * ANISOTROPIC_STEPS + z.index) * PLANE;
        return mix(look_up_plane(plane, ANISOTROPIC_COSINES, x, y),
                   look_up_plane(plane + PLANE, ANISOTROPIC_COSINES, x, y), z.blend);
    };
    const Vec4 entry = mix(at_strength(w.index), at_strength(w.index + 1), w.blend);
    // The cubic through slices 3, 6 and 10, and through 0 at slice 0.
    const float from_3 = eta_slice - 3.0f, from_6 = eta_slice - 6.0f, from_10 = eta_slice - 10.0f;
    const Vec3 weights{from_6 * from_10 * (1.0f / 63), from_3 * from_10 * (-1.0f / 72), from_3 * from_6 * (1.0f / 280)};
    const float rim = clamp(dot(weights, {entry.y, entry.z, entry.w}) * eta_slice, 0.0f, entry.x);
    return {entry.x - rim, rim};
}

// One division serves all three, which must be of moderate size.
INLINE Vec3 reciprocals(Vec3 a) { return Vec3{a.y * a.z, a.z * a.x, a.x * a.y} / (a.x * a.y * a.z); }

// What to multiply one bounce by so that it stands for all of them. The first lets out `albedo` of the light, each
// later one `mean_albedo` of what is left, and each tints it by `reflectance`.
// Turquin, "Practical multiple scattering compensation for microfacet models", 2019.
INLINE Vec3 all_bounces(Vec3 reflectance, float albedo, float mean_albedo) {
    const Vec3 later = reflectance * reciprocals(mad(reflectance, mean_albedo - 1.0f, splat(1.0f)) * albedo);
    return mad(later, mean_albedo * (1.0f - albedo), splat(1.0f));
}
