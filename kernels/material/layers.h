// Builds a `Bsdf` from a material's inputs: coat, then sheen, then metal beside a dielectric, under which lie glass and
// diffuse reflection and transmission. Each passes down what its albedo at wo leaves, so white loses no light.
#pragma once
#include "material/albedo.h"
#include "material/bsdf.h"
#include "material/inputs.h"
#include "material/iridescence.h"
#include "material/normals.h"

// Under this index a solid scatters too little to resolve, however rough it is.
constexpr float LEAST_ROUGH_ETA = 1.01f;

// Each `add_` function takes the share of the light that reaches its layer, and returns the share that passes it. It
// leaves its lobe's albedo in `Bsdf::chances`.

INLINE float add_coat(const Scene& scene, Bsdf& bsdf, const MaterialInputs& inputs, float side) {
    const float weight = inputs.coat;
    const float roughness = inputs.coat_roughness;
    const Vec3 normal = reflecting_normal(inputs.coat_normal * side, bsdf.geometric_normal, bsdf.wo);
    const Ggx ggx = make_ggx(bsdf.wo, normal, square(roughness));
    const DielectricAlbedo albedo = is_mirror(ggx) ? mirror_albedo(ggx.cos_o, COAT_ETA)
                                                   : rough_albedo(scene, ggx.cos_o, roughness, USUAL_ETA_SLICE, false);
    bsdf.coat = {ggx, weight};
    bsdf.chances.coat = weight * fmaf(COAT_HEAD_ON, albedo.reflected_head_on, albedo.reflected_rim);
    return greater(1.0f - bsdf.chances.coat, 0.0f);
}

INLINE float add_sheen(const Scene& scene, Bsdf& bsdf, const MaterialInputs& inputs, Vec3 normal, float light) {
    const Vec3 colour = inputs.sheen_colour;
    const float roughness = greater(inputs.sheen_roughness, LEAST_SHEEN_ROUGHNESS);
    const float cos_o = clamp(dot(bsdf.wo, normal), 1e-5f, 1.0f);
    const LobeAlbedo albedo = lobe_albedo(scene, cos_o, roughness);
    bsdf.sheen = {colour * light, roughness, cos_o, albedo.sheen_area};
    bsdf.sheen_normal = normal;
    bsdf.chances.sheen = average(colour) * albedo.sheen * light;
    return light * greater(1.0f - largest(colour) * albedo.sheen, 0.0f);
}

INLINE void add_metal(Bsdf& bsdf, Vec3 colour, float albedo, float mean_albedo, float light) {
    Specular& lobe = bsdf.specular;
    Vec3 scale = splat(light);
    if (!is_mirror(lobe.ggx))
        scale = all_bounces(mix(colour, splat(1.0f), MEAN_METAL_RISE), albedo, mean_albedo) * light;
    lobe.head_on = colour * scale;
    lobe.metal_rim = scale - lobe.head_on;
    const float rise = mix(metal_rise(lobe.ggx.cos_o), MEAN_METAL_RISE, lobe.ggx.alpha);
    bsdf.chances.specular = average(mad(lobe.metal_rim, rise, lobe.head_on)) * albedo;
}

// `glass` and `opaque` are the light that reaches the dielectric over each. From inside a solid, what is opaque has
// no dielectric over it.
INLINE float add_dielectric(Bsdf& bsdf, const MaterialInputs& inputs, Reflectance reflectance, DielectricAlbedo albedo,
                            float glass, float opaque, bool inside) {
    Specular& lobe = bsdf.specular;
    const Vec3 colour = inputs.base_colour;
    // Nothing can switch off total internal reflection.
    if (inside) reflectance.rim = splat(1.0f);
    const Vec3 once = mad(reflectance.head_on, albedo.reflected_head_on, reflectance.rim * albedo.reflected_rim);
    Vec3 scale{};
    if (!inside) {
        // `all_bounces`, where every bounce lets out as much as the first.
        const float white = albedo.reflected_head_on + albedo.reflected_rim;
        const Vec3 bounces = reciprocals(mad(once, white - 1.0f, splat(white))) * white;
        scale = bounces * opaque;
        opaque *= greater(1.0f - largest(once * bounces), 0.0f);
    }
    if (has_glass(lobe)) {
        lobe.clear_head_on = 1.0f - largest(reflectance.head_on);
        lobe.clear_rim = 1.0f - largest(reflectance.rim);
        const float through =
            lobe.is_thin ? fmaf(lobe.clear_head_on, albedo.reflected_head_on, lobe.clear_rim * albedo.reflected_rim)
                         : fmaf(lobe.clear_head_on, albedo.refracted_head_on, lobe.clear_rim * albedo.refracted_rim);
        const float restored = glass * reciprocal(largest(once) + through);
        // Light crosses a solid's surface twice, and should come out with the base colour.
        lobe.tint =
            (lobe.is_thin ? colour : Vec3{square_root(colour.x), square_root(colour.y), square_root(colour.z)}) *
            restored;
        scale = scale + splat(restored);
        bsdf.chances.specular += average(lobe.tint) * through;
    }
    lobe.has_dielectric = true;
    lobe.head_on = lobe.head_on + reflectance.head_on * scale;
    lobe.dielectric_rim = (reflectance.rim - reflectance.head_on) * scale;
    bsdf.chances.specular += average(once * scale);
    return opaque;
}

INLINE float add_specular(const Scene& scene, Bsdf& bsdf, const MaterialInputs& inputs, Vec3 normal, float light,
                          bool back) {
    Specular& lobe = bsdf.specular;
    float transmission = 0.0f;
    if (has_feature(inputs.flags, FEATURE_TRANSMISSION) && inputs.metallic < 1.0f) {
        transmission = inputs.transmission;
        lobe.has_glass = transmission > 0.0f;
        lobe.is_thin = !bsdf.is_solid;
    }
    const bool refracts = has_glass(lobe) && !lobe.is_thin;
    // Whether the ray comes from the denser side.
    const bool inside = refracts && back != (may_use(FEATURE_NESTING) && inputs.is_less_dense);
    lobe.eta = inside ? reciprocal(inputs.eta) : inputs.eta;

    float roughness = inputs.roughness;
    float anisotropy = 0.0f;
    Vec3 tangent{};
    if (has_feature(inputs.flags, FEATURE_ANISOTROPY)) {
        tangent = across_normal(inputs.anisotropy_direction, normal);
        if (!(dot(tangent, tangent) > 0.0f)) tangent = basis_around(normal).x;
        // The tables hold no anisotropic refraction.
        anisotropy = inputs.anisotropy * (1.0f - transmission);
    }
    if (refracts && inputs.eta < LEAST_ROUGH_ETA) roughness = anisotropy = 0.0f;
    const float alpha = square(roughness);
    lobe.ggx = make_ggx(bsdf.wo, normal, alpha, tangent, mix(alpha, 1.0f, square(anisotropy)));
    const Ggx& ggx = lobe.ggx;

    Vec2 anisotropic{};
    if (is_anisotropic(ggx))
        anisotropic = anisotropic_albedo(scene, ggx, bsdf.wo, roughness, anisotropy, inputs.eta_slice);
    if (inputs.metallic > 0.0f) {
        LobeAlbedo albedo{1.0f, 1.0f, 0.0f, 0.0f};
        if (is_anisotropic(ggx)) {
            albedo.ggx = albedo.mean_ggx = anisotropic.x + anisotropic.y;
        } else if (!is_mirror(ggx)) {
            albedo = lobe_albedo(scene, ggx.cos_o, roughness);
        }
        const Vec3 colour = is_iridescent(inputs) ? filmed_metal(scene, inputs, ggx.cos_o) : inputs.base_colour;
        add_metal(bsdf, colour, albedo.ggx, albedo.mean_ggx, light * inputs.metallic);
    }
    if (!(inputs.metallic < 1.0f)) return 0.0f;

    DielectricAlbedo albedo = is_mirror(ggx) ? mirror_albedo(ggx.cos_o, lobe.eta)
                                             : rough_albedo(scene, ggx.cos_o, roughness, inputs.eta_slice, inside);
    if (is_anisotropic(ggx) && !inside) {
        albedo.reflected_head_on = anisotropic.x;
        albedo.reflected_rim = anisotropic.y;
    }
    light *= 1.0f - inputs.metallic;
    const Reflectance reflectance =
        is_iridescent(inputs) ? filmed_dielectric(scene, inputs, lobe, refracts && back, inside) : inputs.dielectric;
    return add_dielectric(bsdf, inputs, reflectance, albedo, light * transmission, light * (1.0f - transmission),
                          inside);
}

INLINE void add_diffuse(Bsdf& bsdf, const MaterialInputs& inputs, float light) {
    if (has_feature(inputs.flags, FEATURE_TRANSLUCENCY)) {
        bsdf.translucent = inputs.translucency_colour * (light * inputs.translucency);
        bsdf.chances.translucent = average(bsdf.translucent);
        light *= 1.0f - inputs.translucency;
    }
    bsdf.diffuse = inputs.base_colour * light;
    bsdf.chances.diffuse = average(bsdf.diffuse);
}

// Turns the lobes' albedos into chances, and sums them up for the integrator.
INLINE void share_out_chances(Bsdf& bsdf) {
    LobeChances& chances = bsdf.chances;
    const float total = chances.diffuse + chances.translucent + chances.sheen + chances.coat + chances.specular;
    const float scale = total > 1e-20f ? reciprocal(total) : 0.0f;
    chances = {chances.diffuse * scale, chances.translucent * scale, chances.sheen * scale, chances.coat * scale,
               chances.specular * scale};
    bsdf.has_non_specular = chances.diffuse > 0.0f || has_rough_specular(bsdf) || has_rough_coat(bsdf) ||
                            has_sheen(bsdf) || has_translucency(bsdf);
}

// `geometric_normal` is on the triangle's front side.
INLINE Bsdf make_bsdf(const Scene& scene, const MaterialInputs& inputs, Vec3 geometric_normal, Vec3 wo) {
    const bool back = dot(wo, geometric_normal) < 0.0f;
    const float side = back ? -1.0f : 1.0f;
    const u32 flags = inputs.flags;
    Bsdf bsdf{};
    bsdf.wo = wo;
    bsdf.geometric_normal = geometric_normal * side;
    bsdf.normal = inputs.normal * side;
    if (has_feature(flags, FEATURE_UNLIT)) return bsdf;

    if (!has_feature(flags, FEATURE_SPECULAR | FEATURE_TRANSLUCENCY | FEATURE_COAT | FEATURE_SHEEN)) {
        bsdf.diffuse = inputs.base_colour;
        bsdf.has_non_specular = largest(inputs.base_colour) > 0.0f;
        bsdf.chances.diffuse = bsdf.has_non_specular ? 1.0f : 0.0f;
        return bsdf;
    }

    bsdf.is_solid = may_use(FEATURE_TRANSMISSION | FEATURE_TRANSLUCENCY) && (flags & MATERIAL_SOLID);
    // Diffuse light does not depend on wo, so it keeps the normal as it is.
    const Vec3 bent = reflecting_normal(bsdf.normal, bsdf.geometric_normal, wo);
    float light = 1.0f;
    if (!(back && bsdf.is_solid)) {
        if (has_feature(flags, FEATURE_COAT)) light = add_coat(scene, bsdf, inputs, side);
        if (has_feature(flags, FEATURE_SHEEN)) light = add_sheen(scene, bsdf, inputs, bent, light);
    }
    if (has_feature(flags, FEATURE_SPECULAR)) light = add_specular(scene, bsdf, inputs, bent, light, back);
    add_diffuse(bsdf, inputs, light);
    share_out_chances(bsdf);
    return bsdf;
}
