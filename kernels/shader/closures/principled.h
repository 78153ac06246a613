// The Principled BSDF. From the top: sheen, a coat, emission, and then metal beside glass beside a dielectric, under
// which are diffuse reflection and subsurface scattering. Each layer passes down what its albedo at wo leaves.
#pragma once
#include "shader/closures/beneath.h"

// What is left of `light` under a layer. The most that the layer takes of any channel is taken of all, so that it does
// not colour what lies below.
INLINE Vec3 under_layer(Vec3 light, Vec3 albedo) {
    const Vec3 taken = each(light, albedo, [](float arriving, float share) { return arriving > 0.0f ? share : 0.0f; });
    return light * saturate(1.0f - largest(taken));
}

struct CoverLayer {
    float weight;
    Vec3 tint;
    float roughness;
};

struct Cover {
    CoverLayer sheen;
    CoverLayer coat;
    float coat_eta;
    Vec3 coat_normal;
};

INLINE CoverLayer take_cover_layer(Instruction& in) {
    return {greater(take_float(in), 0.0f), not_negative(take_vector(in)), saturate(take_float(in))};
}

// Gives the light that passes it.
OUTLINED Vec3 add_cover(const Setting& at, const Cover& cover, Vec3 light) {
    const CoverLayer &sheen = cover.sheen, &coat = cover.coat;
    // Cycles makes no lobes for a light sample, so only the coat's tint dims that.
    const bool has_lobes = !(at.point.path.flags & PATH_EMISSION);
    if (has_lobes && sheen.weight > LEAST_WEIGHT) {
        const Vec3 between = mix(at.normal, cover.coat_normal, lesser(coat.weight, 1.0f));
        const Vec3 normal = dot(between, between) > 1e-12f ? normalize(between) : at.normal;
        const Vec3 colour = sheen.tint * sheen.weight;
        light = under_layer(light, colour * add_microfibres(at, normal, colour * light, sheen.roughness));
    }
    if (!(coat.weight > LEAST_WEIGHT)) return light;

    const Vec3 normal = specular_normal(at, cover.coat_normal);
    const float alpha = square(coat.roughness), eta = cover.coat_eta;
    if (has_lobes) {
        const Facets facets{{alpha, alpha}, eta, splat(head_on_reflectance(eta)), {}, {}, {}};
        const Vec3 albedo =
            add_facets(at, normal, light * coat.weight, FresnelModel::DIELECTRIC, LOBE_REFLECTS, facets, true);
        light = under_layer(light, albedo * coat.weight);
    }
    if (is_same(coat.tint, splat(1.0f))) return light;
    // The tint is what is left straight down through the coat, and a slanting ray has further to go.
    const float depth = eta * reciprocal(square_root(greater(refracted_square(dot(at.point.wo, normal), eta), 1e-12f)));
    const Vec3 left = each(coat.tint, [&](float tint) { return safe_power(tint, depth); });
    return light * not_negative(mix(splat(1.0f), left, coat.weight));
}

INLINE Vec3 take_cover(Instruction& in, const Setting& at, Vec3 light) {
    if (!has_option(at, BSDF_SHEEN | BSDF_COAT, FEATURE_COVER_LOBES)) return light;
    // An unlinked coat normal is the surface's own, and not the base's.
    Cover cover{{}, {}, 1.0f, at.point.normal};
    if (at.options & BSDF_SHEEN) cover.sheen = take_cover_layer(in);
    if (at.options & BSDF_COAT) {
        cover.coat = take_cover_layer(in);
        cover.coat_eta = greater(take_index(in), 1.0f);
        if (at.options & BSDF_COAT_NORMAL) cover.coat_normal = take_direction(in, at.point.normal);
    }
    // A copy, so that the caller's may stay in registers.
    return add_cover(Setting{at}, cover, light);
}

// The index that reflects `2 * level` times as much head on as `ior` does, and what it reflects.
struct Levelled {
    float eta;
    float head_on;
};

INLINE Levelled levelled(float ior, float level) {
    const float head_on = head_on_reflectance(ior) * (2.0f * level);
    if (level == 0.5f) return {ior, head_on};
    const float amplitude = copysignf(square_root(lesser(head_on, 0.99f)), ior - 1.0f);
    return {(1.0f + amplitude) / (1.0f - amplitude), head_on};
}

INLINE void add_principled(Instruction& in, const Setting& at, Vec3 colour, float weight) {
    Vec3 light = take_cover(in, at, splat(weight));
    const Vec3 normal = specular_normal(at, at.normal);
    const bool multiscatter = at.options & BSDF_MULTISCATTER;
    Facets facets = take_roughness(in);
    const float alpha = facets.alpha.x;
    take_anisotropy(in, at, normal, facets);
    const Vec3 tint = not_negative(take_vector(in));
    facets.film = take_film(in, at);

    const float metallic = at.options & BSDF_METAL ? saturate(take_float(in)) : 0.0f;
    if (metallic > LEAST_WEIGHT) {
        Facets metal = metal_facets(facets, colour, tint);
        if (at.options & BSDF_BARE_METAL) metal.film = {};
        add_facets(at, normal, light * metallic, FresnelModel::F82, LOBE_REFLECTS, metal, multiscatter);
        if (metallic == 1.0f) return;
        light = light * (1.0f - metallic);
    }

    const float ior = take_index(in);
    const float transmission = has_option(at, BSDF_TRANSMISSION, FEATURE_GLASS_LOBES) ? saturate(take_float(in)) : 0.0f;
    if (transmission > LEAST_WEIGHT) {
        // Light crosses a solid's surface twice, and should come out with the base colour.
        const Vec3 passed = each(saturate(colour), [](float channel) { return square_root(channel); });
        add_facets(at, normal, light * transmission, FresnelModel::DIELECTRIC, LOBE_REFLECTS | LOBE_TRANSMITS,
                   glass_facets(at, alpha, ior, facets.film, tint, passed), multiscatter);
        if (transmission == 1.0f) return;
        light = light * (1.0f - transmission);
    }

    const Levelled specular = levelled(ior, greater(take_float(in), 0.0f));
    if (specular.eta != 1.0f || has_film(facets)) {
        facets.eta = specular.eta;
        facets.head_on = saturate(tint * specular.head_on);
        light = under_layer(
            light, add_facets(at, normal, light, FresnelModel::DIELECTRIC, LOBE_REFLECTS, facets, multiscatter));
    }
    if (has_option(at, BSDF_SUBSURFACE, FEATURE_SUBSURFACE)) {
        const float share = saturate(take_float(in)), own_eta = take_float(in);
        add_subsurface(in, at, saturate(colour), light * share, own_eta > 0.0f ? own_eta : specular.eta, alpha);
        light = light * (1.0f - share);
    }
    add_diffuse_lobe(at, colour, light, take_diffuse_roughness(in, at));
}
