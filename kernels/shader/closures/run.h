// The nodes that add to a shader's result.
#pragma once
#include "lobes/toon.h"
#include "shader/closures/bare_facets.h"
#include "shader/closures/fibres.h"
#include "shader/closures/principled.h"

// The Glossy and Metallic nodes.
INLINE void add_reflector(Instruction& in, const Setting& at, Vec3 colour, float weight) {
    const Vec3 normal = specular_normal(at, at.normal);
    Facets facets = take_roughness(in);
    take_anisotropy(in, at, normal, facets);
    FresnelModel fresnel = FresnelModel::NONE;
    Vec3 factor = splat(1.0f);
    if (in.opcode == OP_GLOSSY) {
        factor = colour;
        if (has_option(at, BSDF_ASHIKHMIN, FEATURE_RARE_LOBES)) {
            const Vec2 alpha{greater(facets.alpha.x, 1e-4f), greater(facets.alpha.y, 1e-4f)};
            facets.alpha = greater(alpha.x, alpha.y) > 1e-4f ? alpha : Vec2{};
        }
    } else if (has_option(at, BSDF_CONDUCTOR, FEATURE_RARE_LOBES)) {
        const auto bounded = [](float part) { return clamp(part, 0.0f, GREATEST_INDEX); };
        fresnel = FresnelModel::CONDUCTOR;
        facets.head_on = each(colour, bounded);
        facets.tint = each(take_vector(in), bounded);
    } else {
        fresnel = FresnelModel::F82;
        facets = metal_facets(facets, colour, take_vector(in));
    }
    facets.film = take_film(in, at);
    add_facets(at, normal, factor * weight, fresnel, LOBE_REFLECTS, facets, at.options & BSDF_MULTISCATTER, factor);
}

// The Glass and Refraction nodes.
INLINE void add_refractor(Instruction& in, const Setting& at, Vec3 colour, float weight) {
    const bool is_glass = in.opcode == OP_GLASS;
    // Refraction squares a negative roughness, where every other node takes it as 0.
    const float roughness = take_float(in);
    const float alpha = square(saturate(is_glass ? roughness : fabsf(roughness)));
    const float ior = take_index(in);
    const Facets facets = glass_facets(at, alpha, ior, take_film(in, at), splat(is_glass ? 1.0f : 0.0f), splat(1.0f));
    add_facets(
        at, specular_normal(at, at.normal), colour * weight, is_glass ? FresnelModel::DIELECTRIC : FresnelModel::NONE,
        is_glass ? LOBE_REFLECTS | LOBE_TRANSMITS : LOBE_TRANSMITS, facets, at.options & BSDF_MULTISCATTER, colour);
}

INLINE void add_portal(Instruction& in, const Setting& at, Vec3 weight) {
    const Portal portal{take_vector(in), take_direction(in, -at.point.wo)};
    if (!(largest(absolute(portal.origin)) < 1e15f && is_finite(average(portal.origin)))) return;
    if (Lobe* lobe = add_lobe(at, LobeModel::PORTAL, at.normal, weight, LABEL_SINGULAR | LABEL_PORTAL)) {
        lobe->flags = 0;
        lobe->portal = portal;
    }
}

INLINE void add_rare_lobe(Instruction& in, const Setting& at, Vec3 albedo) {
    if (in.opcode == OP_PORTAL) return add_portal(in, at, albedo);
    const float size = take_float(in);
    if (in.opcode == OP_VELVET) {
        if (Lobe* lobe = add_lobe(at, LobeModel::VELVET, at.normal, albedo))
            lobe->sharpness = reciprocal(square(clamp(size, 0.01f, 1.0f)));
        return;
    }
    const bool is_glossy = in.opcode == OP_GLOSSY_TOON;
    if (is_glossy && !(allowed_sides(at) & LOBE_REFLECTS)) return;
    if (Lobe* lobe = add_lobe(at, is_glossy ? LobeModel::GLOSSY_TOON : LobeModel::DIFFUSE_TOON, at.normal, albedo,
                              is_glossy ? LABEL_GLOSSY : LABEL_DIFFUSE))
        lobe->toon = make_toon(size, take_float(in));
}

INLINE void run_bsdf(const Scene& scene, const ShadingPoint& point, Instruction& in, Closures& closures, float weight) {
    const u32 options = take_word(in);
    const Vec3 normal = options & BSDF_NORMAL ? take_direction(in, point.normal) : point.normal;
    const Vec3 given = take_vector(in);
    if (may_use(FEATURE_COVER_LOBES) && in.opcode == OP_COVERED_EMISSION) {
        const Vec3 light = take_cover(in, {scene, point, nullptr, options, normal}, splat(weight));
        closures.emission = closures.emission + given * light;
        return;
    }
    // As in Cycles, a lamp and the sky have emission alone.
    const bool is_only_albedo = may_use(FEATURE_BARE_FACETS) && options & BSDF_ONLY_ALBEDO;
    if (point.kind != PointKind::SURFACE && !is_only_albedo) return;
    const Setting at{scene, point, is_only_albedo ? nullptr : &closures, options, normal};
    const Vec3 colour = each(given, [](float channel) { return clamp(channel, 0.0f, 1e15f); });
    switch (in.opcode) {
        case OP_PRINCIPLED:
            return add_principled(in, at, colour, weight);
        case OP_DIFFUSE:
            return add_diffuse_lobe(at, colour, splat(weight), take_diffuse_roughness(in, at));
        case OP_TRANSLUCENT:
            add_lobe(at, LobeModel::TRANSLUCENT, specular_normal(at, normal), colour * weight,
                     LABEL_DIFFUSE | LABEL_TRANSMIT);
            return;
        case OP_GLOSSY:
        case OP_METALLIC:
            return add_reflector(in, at, colour, weight);
        case OP_GLASS:
        case OP_REFRACTION:
            if (may_use(FEATURE_GLASS_LOBES)) add_refractor(in, at, colour, weight);
            return;
        case OP_SHEEN:
            if (may_use(FEATURE_COVER_LOBES)) {
                const float albedo = add_microfibres(at, normal, colour * weight, take_float(in));
                if (is_only_albedo) put(in, splat(saturate(albedo)));
            }
            return;
        case OP_FACETS:
            if (may_use(FEATURE_BARE_FACETS)) {
                const Vec3 albedo = add_bare_facets(in, at, colour * weight);
                if (is_only_albedo) put(in, saturate(albedo));
            }
            return;
        case OP_SUBSURFACE:
            if (may_use(FEATURE_SUBSURFACE)) {
                const Vec3 filter = options & BSDF_FILTERED ? saturate(take_vector(in)) : splat(1.0f);
                const float alpha = saturate(take_float(in)), eta = take_float(in);
                add_subsurface(in, at, saturate(colour), filter * weight, eta, alpha);
            }
            return;
        case OP_HAIR:
            if (may_use(FEATURE_HAIR_LOBES)) add_hair(in, at, colour, weight);
            return;
        case OP_HAIR_REFLECTION:
        case OP_HAIR_TRANSMISSION:
            if (may_use(FEATURE_HAIR_LOBES)) add_simple_hair(in, at, colour * weight);
            return;
        default:
            if (may_use(FEATURE_RARE_LOBES)) add_rare_lobe(in, at, colour * weight);
    }
}

FAMILY void run_closure(const Scene& scene, const ShadingPoint& point, Instruction in, Closures& closures) {
    const float weight = take_float(in);
    switch (in.opcode) {
        case OP_EMISSION:
            closures.emission = mad(take_vector(in), weight, closures.emission);
            break;
        case OP_TRANSPARENT:
            closures.transparency = mad(take_vector(in), weight, closures.transparency);
            break;
        case OP_HOLDOUT:
            closures.holdout += weight;
            break;
        case OP_EXTINCTION:
            if (may_use(FEATURE_VOLUMES)) closures.extinction = closures.extinction + take_coefficient(in, weight);
            break;
        case OP_PHASE:
            if (may_use(FEATURE_VOLUMES)) add_phase(in, closures, weight);
            break;
        default:
            run_bsdf(scene, point, in, closures, weight);
    }
}
