// Stacks a material's layers into a `Bsdf`: coat, then sheen, then metal beside a dielectric, under which lie glass and
// diffuse reflection and transmission. Each passes down what its albedo at wo leaves, so white loses no light.
#pragma once
#include "material/albedo.h"
#include "material/bsdf.h"
#include "material/parameters.h"

// Under this index a solid scatters too little to resolve, however rough it is.
constexpr float LEAST_ROUGH_ETA = 1.01f;

// Each `add_` function takes the share of the light that reaches its layer, and returns the share that passes it. It
// leaves its lobe's albedo in `Bsdf::chances`.

INLINE float add_coat(Bsdf& bsdf, const PaintedMaterial& at, const SurfacePoint& point, float side) {
    const float weight = load(&at.material->coat) * other_map(at, MAP_COAT).x;
    const float roughness = load(&at.material->coat_roughness) * other_map(at, MAP_COAT_ROUGHNESS).y;
    Vec3 normal = point.normal;
    if (has_other_map(at, MAP_COAT_NORMAL)) {
        const Vec3 texel = rgb(read_map(at, MAP_COAT_NORMAL, Encoding::LINEAR));
        normal = mapped_normal(point, texel, load(&at.material->coat_normal_scale));
    }
    const Ggx ggx =
        make_ggx(bsdf.wo, reflecting_normal(normal * side, bsdf.geometric_normal, bsdf.wo), square(roughness));
    const DielectricAlbedo albedo = is_mirror(ggx)
                                        ? mirror_albedo(ggx.cos_o, COAT_ETA)
                                        : rough_albedo(at.scene, ggx.cos_o, roughness, USUAL_ETA_SLICE, false);
    bsdf.coat = {ggx, weight};
    bsdf.chances.coat = weight * fmaf(COAT_HEAD_ON, albedo.reflected_head_on, albedo.reflected_rim);
    return greater(1.0f - bsdf.chances.coat, 0.0f);
}

INLINE float add_sheen(Bsdf& bsdf, const PaintedMaterial& at, Vec3 normal, float light) {
    const MaterialLayer layer = load(&at.material->sheen);
    const Vec3 colour = layer.colour * rgb(other_map(at, MAP_SHEEN_COLOUR, Encoding::SRGB));
    const float roughness = greater(layer.amount * other_map(at, MAP_SHEEN_ROUGHNESS).w, LEAST_SHEEN_ROUGHNESS);
    const float cos_o = clamp(dot(bsdf.wo, normal), 1e-5f, 1.0f);
    const LobeAlbedo albedo = lobe_albedo(at.scene, cos_o, roughness);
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
INLINE float add_dielectric(Bsdf& bsdf, const PaintedMaterial& at, Vec3 colour, DielectricAlbedo albedo, float glass,
                            float opaque, bool inside) {
    Specular& lobe = bsdf.specular;
    Reflectance reflectance = dielectric_reflectance(at);
    // Nothing can switch off total internal reflection.
    if (inside) reflectance.rim = 1.0f;
    const Vec3 once = mad(reflectance.head_on, albedo.reflected_head_on, splat(reflectance.rim * albedo.reflected_rim));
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
        lobe.clear_rim = 1.0f - reflectance.rim;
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
    lobe.dielectric_rim = (splat(reflectance.rim) - reflectance.head_on) * scale;
    bsdf.chances.specular += average(once * scale);
    return opaque;
}

INLINE float add_specular(Bsdf& bsdf, const PaintedMaterial& at, const SurfacePoint& point, Vec3 normal, Vec3 colour,
                          float light, bool back) {
    Specular& lobe = bsdf.specular;
    MaterialFinish finish = finish_of(at);
    float transmission = 0.0f;
    if (has_feature(at, FEATURE_TRANSMISSION) && finish.metallic < 1.0f) {
        transmission = load(&at.material->glass.amount) * other_map(at, MAP_TRANSMISSION).x;
        lobe.has_glass = transmission > 0.0f;
        lobe.is_thin = !bsdf.is_solid;
    }
    const bool refracts = has_glass(lobe) && !lobe.is_thin;
    const bool inside = refracts && back;
    lobe.eta = inside ? reciprocal(finish.eta) : finish.eta;

    Brushing brushing{};
    if (has_feature(at, FEATURE_ANISOTROPY)) {
        brushing = brushing_of(at, point, normal);
        // The tables hold no anisotropic refraction.
        brushing.strength *= 1.0f - transmission;
    }
    if (refracts && finish.eta < LEAST_ROUGH_ETA) finish.roughness = brushing.strength = 0.0f;
    const float alpha = square(finish.roughness);
    lobe.ggx = make_ggx(bsdf.wo, normal, alpha, brushing.tangent, mix(alpha, 1.0f, square(brushing.strength)));
    const Ggx& ggx = lobe.ggx;

    Vec2 brushed{};
    if (is_brushed(ggx)) {
        brushed = brushed_albedo(at.scene, ggx, bsdf.wo, finish.roughness, brushing.strength, finish.eta_slice);
    }
    if (finish.metallic > 0.0f) {
        LobeAlbedo albedo{1.0f, 1.0f, 0.0f, 0.0f};
        if (is_brushed(ggx)) {
            albedo.ggx = albedo.mean_ggx = brushed.x + brushed.y;
        } else if (!is_mirror(ggx)) {
            albedo = lobe_albedo(at.scene, ggx.cos_o, finish.roughness);
        }
        add_metal(bsdf, colour, albedo.ggx, albedo.mean_ggx, light * finish.metallic);
    }
    if (!(finish.metallic < 1.0f)) return 0.0f;

    DielectricAlbedo albedo = is_mirror(ggx)
                                  ? mirror_albedo(ggx.cos_o, lobe.eta)
                                  : rough_albedo(at.scene, ggx.cos_o, finish.roughness, finish.eta_slice, inside);
    if (is_brushed(ggx) && !inside) {
        albedo.reflected_head_on = brushed.x;
        albedo.reflected_rim = brushed.y;
    }
    light *= 1.0f - finish.metallic;
    return add_dielectric(bsdf, at, colour, albedo, light * transmission, light * (1.0f - transmission), inside);
}

INLINE void add_diffuse(Bsdf& bsdf, const PaintedMaterial& at, Vec3 colour, float light) {
    if (has_feature(at, FEATURE_TRANSLUCENCY)) {
        const MaterialLayer layer = load(&at.material->translucency);
        const float weight = layer.amount * other_map(at, MAP_TRANSLUCENCY).w;
        bsdf.translucent =
            layer.colour * rgb(other_map(at, MAP_TRANSLUCENCY_COLOUR, Encoding::SRGB)) * (light * weight);
        bsdf.chances.translucent = average(bsdf.translucent);
        light *= 1.0f - weight;
    }
    bsdf.diffuse = colour * light;
    bsdf.chances.diffuse = average(bsdf.diffuse);
}

// Turns the lobes' albedos into chances, and sums them up for the integrator.
INLINE void share_out_chances(Bsdf& bsdf) {
    LobeChances& chances = bsdf.chances;
    const float total = chances.diffuse + chances.translucent + chances.sheen + chances.coat + chances.specular;
    const float scale = total > 1e-20f ? reciprocal(total) : 0.0f;
    chances = {chances.diffuse * scale, chances.translucent * scale, chances.sheen * scale, chances.coat * scale,
               chances.specular * scale};
    bsdf.has_smooth = chances.diffuse > 0.0f || has_rough_specular(bsdf) || has_rough_coat(bsdf) || has_sheen(bsdf) ||
                      has_translucency(bsdf);
}

INLINE Bsdf make_bsdf(const Scene& scene, const SurfacePoint& point, Vec3 wo) {
    const PaintedMaterial at = painted(scene, point.material, point.paint);
    const bool back = dot(wo, point.geometric_normal) < 0.0f;
    const float side = back ? -1.0f : 1.0f;
    Bsdf bsdf{};
    bsdf.wo = wo;
    bsdf.geometric_normal = point.geometric_normal * side;
    bsdf.normal = point.normal;
    if (has_feature(at, FEATURE_NORMAL_MAP)) {
        const Vec3 texel = rgb(read_map(at, MAP_NORMAL, Encoding::LINEAR));
        bsdf.normal = mapped_normal(point, texel, load(&at.material->normal_scale));
    }
    bsdf.normal = bsdf.normal * side;
    if (has_feature(at, FEATURE_UNLIT)) return bsdf;

    const Vec3 colour = base_colour(at);
    if (!has_feature(at, FEATURE_SPECULAR | FEATURE_TRANSLUCENCY | FEATURE_COAT | FEATURE_SHEEN)) {
        bsdf.diffuse = colour;
        bsdf.has_smooth = largest(colour) > 0.0f;
        bsdf.chances.diffuse = bsdf.has_smooth ? 1.0f : 0.0f;
        return bsdf;
    }

    bsdf.is_solid = may_use(FEATURE_TRANSMISSION | FEATURE_TRANSLUCENCY) && (at.base.flags & MATERIAL_SOLID);
    // Diffuse light does not depend on wo, so it keeps the normal as it is.
    const Vec3 bent = reflecting_normal(bsdf.normal, bsdf.geometric_normal, wo);
    float light = 1.0f;
    if (!(back && bsdf.is_solid)) {
        if (has_feature(at, FEATURE_COAT)) light = add_coat(bsdf, at, point, side);
        if (has_feature(at, FEATURE_SHEEN)) light = add_sheen(bsdf, at, bent, light);
    }
    if (has_feature(at, FEATURE_SPECULAR)) light = add_specular(bsdf, at, point, bent, colour, light, back);
    add_diffuse(bsdf, at, colour, light);
    share_out_chances(bsdf);
    return bsdf;
}
