// Adding lobes to a shader's result.
#pragma once
#include "layout/shader/closures.h"
#include "lobes/bumps.h"
#include "lobes/cloth.h"
#include "lobes/oren_nayar.h"
#include "shader/closures/closures.h"
#include "shader/point.h"

// Cycles' cutoff: a layer of less weight is not there.
constexpr float LEAST_WEIGHT = 1e-5f;

// What every BSDF node has.
struct Setting {
    const Scene& scene;
    const ShadingPoint& point;
    // Null if only the light that passes the lobes is wanted.
    Closures* closures;
    // BSDF_ bits.
    u32 options;
    Vec3 normal;
};

INLINE bool has_option(const Setting& at, u32 option, Features feature = FEATURE_GRAPHS) {
    return may_use(feature) && at.options & option;
}

INLINE bool is_same(Vec3 a, Vec3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

// The normal of a lobe that depends on where wo is reflected.
INLINE Vec3 specular_normal(const Setting& at, Vec3 normal) {
    return at.options & BSDF_UNCORRECTED ? normal : raised_normal(normal, at.point.geometric_normal, at.point.wo);
}

struct Room {
    // Null if the newcomer is not to be kept.
    Lobe* lobe;
    float boost;
};

// In a full list, a newcomer and the weakest lobe draw lots by their importance. The winner stands for both, so the
// expected BSDF is the whole one.
OUTLINED Room make_room(const ShadingPoint& point, Closures& closures, float importance) {
    Lobe* weakest = closures.lobes;
    for (Lobe& lobe : closures.lobes) weakest = lobe.importance < weakest->importance ? &lobe : weakest;
    const float both = weakest->importance + importance;
    const u32 lot = hash(hash(hash(point.sampler.seed, point.sampler.reversed_index), point.path.depth),
                         bits_of(closures.importance));
    if (unit_float(lot) * both < importance) return {weakest, both / importance};
    weakest->weight = weakest->weight * (both / weakest->importance);
    weakest->importance = both;
    return {nullptr, 0.0f};
}

// Gives the lobe, for its model's own fields to be filled in, or null if it is not kept.
INLINE Lobe* add_lobe(const Setting& at, LobeModel model, Vec3 normal, Vec3 weight, float importance, u32 label) {
    if (!at.closures || !(importance > 0.1f * LEAST_WEIGHT && importance < 1e20f)) return nullptr;
    Closures& closures = *at.closures;
    closures.importance += importance;
    closures.labels |= label;
    const Room room = closures.count < MAX_LOBES ? Room{closures.lobes + closures.count++, 1.0f}
                                                 : make_room(at.point, closures, importance);
    if (!room.lobe) return nullptr;
    Lobe& lobe = *room.lobe;
    lobe.weight = weight * room.boost;
    lobe.importance = importance * room.boost;
    lobe.normal = normal;
    lobe.model = model;
    lobe.fresnel = FresnelModel::NONE;
    lobe.flags = (label & LABEL_TRANSMIT ? LOBE_TRANSMITS : LOBE_REFLECTS) |
                 (is_same(normal, at.point.normal) ? 0 : LOBE_BUMPED) |
                 (at.options & BSDF_UNCORRECTED ? LOBE_UNCORRECTED : 0);
    return &lobe;
}

// For a lobe whose weight is its albedo.
INLINE Lobe* add_lobe(const Setting& at, LobeModel model, Vec3 normal, Vec3 albedo, u32 label = LABEL_DIFFUSE) {
    return add_lobe(at, model, normal, albedo, average(albedo), label);
}

// Mixed shaders mostly share one normal, and then share one Lambertian lobe.
INLINE bool join_lambertian(const Setting& at, Vec3 albedo) {
    Closures& closures = *at.closures;
    for (u32 index = 0; index < closures.count; ++index) {
        Lobe& lobe = closures.lobes[index];
        if (lobe.model != LobeModel::LAMBERT || !is_same(lobe.normal, at.normal)) continue;
        lobe.weight = lobe.weight + albedo;
        lobe.importance += average(albedo);
        closures.importance += average(albedo);
        return true;
    }
    return false;
}

INLINE void add_diffuse_lobe(const Setting& at, Vec3 colour, Vec3 light, float roughness) {
    const Vec3 albedo = colour * light;
    const bool is_rough = may_use(FEATURE_OREN_NAYAR_LOBES) && roughness >= LEAST_WEIGHT;
    if (!is_rough && join_lambertian(at, albedo)) return;
    Lobe* lobe = add_lobe(at, is_rough ? LobeModel::OREN_NAYAR : LobeModel::LAMBERT, at.normal, albedo);
    if (lobe && is_rough) lobe->oren_nayar = make_oren_nayar(roughness, colour, dot(at.point.wo, at.normal));
}

// Gives their albedo, before `light`.
INLINE float add_microfibres(const Setting& at, Vec3 normal, Vec3 light, float roughness) {
    const FittedFibres fibres = fit_microfibres(at.scene, normal, at.point.wo, roughness);
    if (Lobe* lobe = add_lobe(at, LobeModel::MICROFIBRES, normal, light * fibres.albedo))
        lobe->microfibres = fibres.shape;
    return fibres.albedo;
}

// The caustics switches leave a lobe with these of its LOBE_ bits.
INLINE u16 allowed_sides(const Setting& at) {
    return (at.point.path.flags & PATH_NO_REFLECTIVE_CAUSTICS ? 0 : LOBE_REFLECTS) |
           (at.point.path.flags & PATH_NO_REFRACTIVE_CAUSTICS ? 0 : LOBE_TRANSMITS);
}

// Gives their albedo before `light`, or zero if they are left out. `sides` has LOBE_REFLECTS, LOBE_TRANSMITS or both.
// `colour` is a factor of `light` that every later bounce takes on too.
INLINE Vec3 add_facets(const Setting& at, Vec3 normal, Vec3 light, FresnelModel fresnel, u16 sides,
                       const Facets& facets, bool multiscatter, Vec3 colour = splat(1.0f)) {
    Lobe made;
    made.fresnel = fresnel;
    made.flags = sides & allowed_sides(at);
    made.facets = facets;
    if (made.flags == 0) return {};

    const float cos_o = dot(at.point.wo, normal);
    const Parting parts = facets_albedo(at.scene, made, cos_o);
    Vec3 albedo = parts.reflected + parts.transmitted, weight = light;
    if (multiscatter && !is_sharp(facets)) {
        const OneBounce first = sides & LOBE_TRANSMITS ? glass_bounce(at.scene, roughness_of(facets), cos_o, facets.eta)
                                                       : ggx_bounce(at.scene, roughness_of(facets), cos_o);
        const Vec3 bounces = all_bounces(saturate(mean_reflectance(made) * colour), first.albedo, first.mean_albedo);
        weight = weight * bounces;
        albedo = albedo * bounces * first.albedo;
    }
    // Seen from below they reflect nothing, but still shade what lies under them.
    if (!(cos_o > 0.0f)) return albedo;

    LobeModel model = LobeModel::GGX;
    if (has_option(at, BSDF_BECKMANN, FEATURE_BECKMANN_LOBES)) model = LobeModel::BECKMANN;
    if (has_option(at, BSDF_ASHIKHMIN, FEATURE_RARE_LOBES)) model = LobeModel::ASHIKHMIN_SHIRLEY;
    u32 labels = is_sharp(facets) ? LABEL_SINGULAR : LABEL_GLOSSY;
    if (refracts(made)) labels |= LABEL_TRANSMIT | (bends_nothing(facets) ? LABEL_SINGULAR : 0);
    if (Lobe* lobe = add_lobe(at, model, normal, weight, average(light * albedo), labels)) {
        lobe->fresnel = fresnel;
        lobe->flags |= made.flags;
        lobe->facets = facets;
    }
    return albedo;
}
