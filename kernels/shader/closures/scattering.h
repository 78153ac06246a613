// Evaluating and sampling the sum of a shader's lobes. Transparency is no part of it.
//
// Paths carry radiance over the square of the index, so refraction scales nothing.
#pragma once
#include "layout/geometry.h"
#include "lobes/bumps.h"
#include "lobes/cloth.h"
#include "lobes/hair.h"
#include "lobes/oren_nayar.h"
#include "lobes/simple_hair.h"
#include "lobes/toon.h"
#include "material/ggx.h"
#include "shader/closures/closures.h"
#include "shader/point.h"

// The BSDF times |cos|, without its delta lobes, split as Cycles' passes are: translucency counts as diffuse.
struct Scattering {
    Vec3 diffuse;
    Vec3 glossy;
    Vec3 transmission;
    // The density with which `sample_lobes` tries this direction, whatever is hidden.
    float pdf;
    // The part of that from lobes with LABEL_DIFFUSE.
    float diffuse_pdf;
};

INLINE Vec3 total(const Scattering& value) { return value.diffuse + value.glossy + value.transmission; }

// A path's next ray must be on the right side of the triangle. A light sample need not, so that the terminator of a
// smooth mesh shows no facets.
enum class Towards : u32 { LIGHT, NEXT_RAY };

INLINE bool is_toon(const Lobe& lobe) {
    return may_use(FEATURE_RARE_LOBES) &&
           (lobe.model == LobeModel::DIFFUSE_TOON || lobe.model == LobeModel::GLOSSY_TOON);
}

// wi is on a side that the lobe scatters to.
INLINE LobeValue evaluate_lobe(const Scene& scene, const Lobe& lobe, Vec3 wo, Vec3 wi, float cos_i) {
    if (has_facets(lobe)) return evaluate_facets(scene, lobe, wo, wi, cos_i);
    if (is_model(lobe, LobeModel::OREN_NAYAR, FEATURE_OREN_NAYAR_LOBES))
        return evaluate_oren_nayar(lobe, wo, wi, cos_i);
    if (is_model(lobe, LobeModel::MICROFIBRES, FEATURE_COVER_LOBES)) return evaluate_microfibres(lobe, wi);
    if (is_model(lobe, LobeModel::VELVET, FEATURE_RARE_LOBES)) return evaluate_velvet(lobe, wo, wi, cos_i);
    if (is_toon(lobe)) return evaluate_toon(lobe, wo, wi);
    return {splat(fabsf(cos_i) * INV_PI), fabsf(cos_i) * INV_PI};
}

// Glass is glossy and transmissive at once, and Cycles hides a light from it only if that is hidden from both.
INLINE bool is_hidden(const Lobe& lobe, u32 hidden_from) {
    u32 kinds = is_diffuse(lobe) ? RAY_DIFFUSE : RAY_GLOSSY;
    if (has_facets(lobe) && refracts(lobe))
        kinds = lobe.fresnel == FresnelModel::NONE ? RAY_TRANSMISSION : RAY_GLOSSY | RAY_TRANSMISSION;
    return (hidden_from & kinds) == kinds;
}

// `hidden_from` has the RAY_ bits of a light that some lobes must not see.
OUTLINED Scattering evaluate_lobes(const Scene& scene, const ShadingPoint& point, const Closures& closures, Vec3 wi,
                                   Towards towards, u32 hidden_from = 0) {
    const Vec3 wo = point.wo;
    const float elevation = dot(wi, point.geometric_normal);
    Scattering sum{};
    for (u32 index = 0; index < closures.count; ++index) {
        const Lobe& lobe = closures.lobes[index];
        if (is_hair(lobe)) {
            const LobeValue own = lobe.model == LobeModel::HAIR
                                      ? evaluate_hair(lobe, wo, wi)
                                      : evaluate_simple_hair(lobe, wo, wi, towards == Towards::LIGHT);
            const bool passes = lobe.model == LobeModel::HAIR_TRANSMISSION;
            Vec3& part = passes ? sum.transmission : sum.glossy;
            if (!(hidden_from & (passes ? RAY_TRANSMISSION : RAY_GLOSSY))) part = part + own.value * lobe.weight;
            sum.pdf = fmaf(own.pdf, lobe.importance, sum.pdf);
            continue;
        }
        const float cos_i = dot(wi, lobe.normal);
        const bool is_reflected = cos_i > 0.0f;
        if (!(fabsf(cos_i) > 0.0f && lobe.flags & (is_reflected ? LOBE_REFLECTS : LOBE_TRANSMITS))) continue;
        if (towards == Towards::NEXT_RAY && !(cos_i * elevation > 0.0f)) continue;
        const LobeValue own = evaluate_lobe(scene, lobe, wo, wi, cos_i);
        sum.pdf = fmaf(own.pdf, lobe.importance, sum.pdf);
        if (is_labelled_diffuse(lobe)) sum.diffuse_pdf = fmaf(own.pdf, lobe.importance, sum.diffuse_pdf);
        if (hidden_from != 0 && is_hidden(lobe, hidden_from)) continue;

        Vec3 value = own.value * lobe.weight;
        // Of a path's own rays, Cycles lets bumps shade only those that are reflected diffusely.
        if (lobe.flags & LOBE_BUMPED && (towards == Towards::LIGHT || (is_reflected && is_diffuse(lobe))))
            value = value * past_bumps(lobe, point.normal, wi, cos_i);
        if (is_diffuse(lobe)) {
            sum.diffuse = sum.diffuse + value;
        } else if (is_reflected) {
            sum.glossy = sum.glossy + value;
        } else {
            sum.transmission = sum.transmission + value;
        }
    }
    const float scale = sum.pdf > 0.0f ? reciprocal(closures.importance) : 0.0f;
    sum.pdf *= scale;
    sum.diffuse_pdf *= scale;
    return sum;
}

INLINE LobeSample sample_lobe(const Scene& scene, const Lobe& lobe, Vec3 wo, float u_part, Vec2 u) {
    const Vec2 circle = unit_circle(u.x);
    if (has_facets(lobe)) return sample_facets(scene, lobe, wo, u_part, circle, u);
    LobeSample sample{{}, LABEL_DIFFUSE, {}, 1.0f, 1.0f};
    if (is_model(lobe, LobeModel::MICROFIBRES, FEATURE_COVER_LOBES)) {
        sample.wi = sample_microfibres(lobe, circle, u.y);
    } else if (is_toon(lobe)) {
        sample.wi = sample_toon(lobe, wo, circle, u.y);
        if (!is_diffuse(lobe)) sample.label = LABEL_GLOSSY;
    } else {
        const bool is_velvet = is_model(lobe, LobeModel::VELVET, FEATURE_RARE_LOBES);
        sample.wi =
            to_world(basis_around(lobe.normal), is_velvet ? in_cap(1.0f, circle, u.y) : cosine_weighted(circle, u.y));
        if (lobe.model == LobeModel::TRANSLUCENT) sample = {-sample.wi, LABEL_DIFFUSE | LABEL_TRANSMIT, {}, 1.0f, 1.0f};
    }
    return sample;
}

// The direction in which a walk starts: through a rough boundary, or for skin half of the time a diffuse one.
INLINE Vec3 sample_entry(const Lobe& lobe, Vec3 wo, float u_part, Vec2 u) {
    const Subsurface& inside = lobe.subsurface;
    if (inside.method == SubsurfaceMethod::BURLEY) return -wo;
    if (inside.method == SubsurfaceMethod::SKIN && u_part < 0.5f)
        return to_world(basis_around(-lobe.normal), cosine_weighted(unit_circle(u.x), u.y));
    if (!(dot(wo, lobe.normal) > 0.0f)) return wo;
    const Vec3 facet = sample_facet(make_ggx(wo, lobe.normal, inside.alpha), wo, unit_circle(u.x), u.y);
    return normalize(refracted(wo, facet, dot(wo, facet), inside.eta));
}

// Unless its label is 0, singular or LABEL_SUBSURFACE, `evaluate_lobes` gives the sample's value and density.
OUTLINED LobeSample sample_lobes(const Scene& scene, const ShadingPoint& point, const Closures& closures, float u_lobe,
                                 Vec2 u) {
    if (closures.count == 0) return {};
    u32 index = 0;
    for (u_lobe *= closures.importance; index + 1 < closures.count && u_lobe >= closures.lobes[index].importance;)
        u_lobe -= closures.lobes[index++].importance;
    const Lobe& lobe = closures.lobes[index];
    const float rarity = reciprocal(lobe.importance);

    if (is_portal(lobe)) {
        const Vec3 weight = lobe.weight * (closures.importance * rarity);
        return {lobe.portal.direction, LABEL_SINGULAR | LABEL_PORTAL, weight, 1.0f, 0.0f, lobe.portal.origin};
    }
    const float u_part = lesser(u_lobe * rarity, BELOW_ONE);
    if (is_subsurface(lobe)) {
        const Vec3 wi = sample_entry(lobe, point.wo, u_part, u), weight = lobe.weight * (closures.importance * rarity);
        return {wi, dot(wi, point.geometric_normal) < 0.0f ? LABEL_SUBSURFACE : 0, weight, 1.0f, 1.0f, {}, index};
    }
    if (is_hair(lobe))
        return lobe.model == LobeModel::HAIR ? sample_hair(lobe, point.wo, u_part, u)
                                             : sample_simple_hair(lobe, point.wo, u);
    LobeSample sample = sample_lobe(scene, lobe, point.wo, u_part, u);
    const float side = sample.label & LABEL_TRANSMIT ? -1.0f : 1.0f;
    if (!(dot(sample.wi, lobe.normal) * side > 0.0f && dot(sample.wi, point.geometric_normal) * side > 0.0f)) return {};
    sample.delta_weight = sample.delta_weight * lobe.weight * (closures.importance * rarity);
    return sample;
}
