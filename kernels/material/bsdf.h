// The material at one point, seen from one direction: a sum of lobes, to be evaluated and sampled.
//
// Directions are unit vectors in the world that point away from the surface. Paths carry radiance over the square of
// the index, as in Cycles. Refraction keeps that, so a solid that is not closed neither gains nor loses light.
#pragma once
#include "material/coat.h"
#include "material/sheen.h"
#include "material/specular.h"

// The chance of sampling each lobe. One that is absent has none.
struct LobeChances {
    float diffuse;
    float translucent;
    float sheen;
    float coat;
    float specular;
};

struct Bsdf {
    Vec3 wo;
    // The true normal and the shading normal, both turned to the side of the triangle that wo is on.
    Vec3 geometric_normal;
    Vec3 normal;
    // Albedos, less what the layers above take.
    Vec3 diffuse;
    Vec3 translucent;
    Specular specular;
    Coat coat;
    Sheen sheen;
    // `normal`, bent until wo is above it.
    Vec3 sheen_normal;
    LobeChances chances;
    // Some lobe is not a delta.
    bool has_non_specular;
    // Passing through enters or leaves a volume.
    bool is_solid;
};

struct DirectionSample {
    Vec3 wi;
    bool valid;
    bool delta;
    // For a delta lobe, what it carries over the chance of choosing it.
    Vec3 delta_weight;
    // The index beyond the surface over the index before it where wi is refracted, else 1.
    float eta;
};

INLINE bool has_translucency(const Bsdf& bsdf) { return may_use(FEATURE_TRANSLUCENCY) && bsdf.chances.translucent > 0; }
INLINE bool has_sheen(const Bsdf& bsdf) { return may_use(FEATURE_SHEEN) && bsdf.chances.sheen > 0; }
INLINE bool has_coat(const Bsdf& bsdf) { return may_use(FEATURE_COAT) && bsdf.chances.coat > 0; }
INLINE bool has_specular(const Bsdf& bsdf) { return may_use(FEATURE_SPECULAR) && bsdf.chances.specular > 0; }
INLINE bool has_rough_coat(const Bsdf& bsdf) { return has_coat(bsdf) && !is_mirror(bsdf.coat.ggx); }
INLINE bool has_rough_specular(const Bsdf& bsdf) { return has_specular(bsdf) && !is_mirror(bsdf.specular.ggx); }

INLINE BsdfValue with_lobe(BsdfValue sum, BsdfValue lobe, float chance) {
    return {sum.value + lobe.value, fmaf(lobe.pdf, chance, sum.pdf)};
}

INLINE BsdfValue lambertian(Vec3 albedo, float cosine, float chance) {
    const float density = greater(cosine, 0.0f) * INV_PI;
    return {albedo * density, density * chance};
}

// As reflection if `side` is positive, and as transmission if it is negative.
INLINE BsdfValue evaluate_on_side(const Scene& scene, const Bsdf& bsdf, Vec3 wi, float side) {
    const LobeChances& chances = bsdf.chances;
    BsdfValue sum{};
    if (side > 0.0f) {
        sum = lambertian(bsdf.diffuse, dot(wi, bsdf.normal), chances.diffuse);
        if (has_rough_specular(bsdf)) {
            sum = with_lobe(sum, evaluate_reflection(bsdf.specular, bsdf.wo, wi), chances.specular);
        }
        if (has_rough_coat(bsdf)) sum = with_lobe(sum, evaluate_coat(bsdf.coat, bsdf.wo, wi), chances.coat);
        if (has_sheen(bsdf)) {
            sum = with_lobe(sum, evaluate_sheen(scene, bsdf.sheen, bsdf.sheen_normal, bsdf.wo, wi), chances.sheen);
        }
    } else if (side < 0.0f) {
        if (has_translucency(bsdf)) sum = lambertian(bsdf.translucent, -dot(wi, bsdf.normal), chances.translucent);
        if (has_specular(bsdf) && has_rough_glass(bsdf.specular)) {
            sum = with_lobe(sum, evaluate_transmission(bsdf.specular, bsdf.wo, wi), chances.specular);
        }
    }
    return sum;
}

// The true surface decides whether wi is reflected or transmitted, so no light leaks through it.
INLINE BsdfValue evaluate(const Scene& scene, const Bsdf& bsdf, Vec3 wi) {
    return evaluate_on_side(scene, bsdf, wi, dot(wi, bsdf.geometric_normal));
}

// The part of a reflection's value that counts as diffuse. The rest is glossy.
INLINE Vec3 diffuse_reflection(const Scene& scene, const Bsdf& bsdf, Vec3 wi) {
    const Vec3 value = lambertian(bsdf.diffuse, dot(wi, bsdf.normal), 0.0f).value;
    return has_sheen(bsdf) ? value + evaluate_sheen(scene, bsdf.sheen, bsdf.sheen_normal, bsdf.wo, wi).value : value;
}

INLINE bool transmits(const Bsdf& bsdf) {
    return has_translucency(bsdf) || (has_specular(bsdf) && has_glass(bsdf.specular));
}

// Whether its glass lets light through unbent: a smooth thin wall, or a boundary between equal indices.
INLINE bool is_see_through(const Bsdf& bsdf) {
    const Specular& lobe = bsdf.specular;
    return has_specular(bsdf) && has_glass(lobe) && is_mirror(lobe.ggx) && (lobe.is_thin || lobe.eta == 1.0f);
}

// The share of the light from straight behind that reaches wo.
INLINE Vec3 straight_transmittance(const Bsdf& bsdf) {
    if (!is_see_through(bsdf)) return {};
    return split_at_facet(bsdf.specular, dot(bsdf.wo, bsdf.specular.ggx.normal), true).transmitted;
}

INLINE Vec3 on_hemisphere(Vec3 pole, Vec2 circle, float radius, float height) {
    return to_world(basis_around(pole), {circle.x * radius, circle.y * radius, height});
}

// Whether wi is on the side that a lobe meant it for, both by that lobe's normal and by the true one.
INLINE bool stays_on_side(const Bsdf& bsdf, Vec3 normal, Vec3 wi, float side) {
    return dot(wi, normal) * side > 0.0f && dot(wi, bsdf.geometric_normal) * side > 0.0f;
}

INLINE DirectionSample sample_coat(const Bsdf& bsdf, Vec2 circle, float u) {
    const Ggx& ggx = bsdf.coat.ggx;
    const Vec3 facet = sample_facet(ggx, bsdf.wo, circle, u);
    const Vec3 wi = reflected(bsdf.wo, facet, dot(bsdf.wo, facet));
    const float weight = is_mirror(ggx) ? coat_reflectance(bsdf.coat, ggx.cos_o) * reciprocal(bsdf.chances.coat) : 0.0f;
    return {wi, stays_on_side(bsdf, ggx.normal, wi, 1.0f), is_mirror(ggx), splat(weight), 1.0f};
}

// The facet's own reflectance chooses between reflection and transmission. `u_split` is below the lobe's chance.
INLINE DirectionSample sample_specular(const Bsdf& bsdf, float u_split, Vec2 circle, float u) {
    const Specular& lobe = bsdf.specular;
    const Vec3 facet = sample_facet(lobe.ggx, bsdf.wo, circle, u);
    const float cosine = dot(bsdf.wo, facet);
    DirectionSample result{reflected(bsdf.wo, facet, cosine), false, is_mirror(lobe.ggx), {}, 1.0f};
    float side = 1.0f;
    if (result.delta || has_rough_glass(lobe)) {
        const FacetSplit split = split_at_facet(lobe, cosine, has_glass(lobe));
        Vec3 carried = split.reflected;
        float chance = bsdf.chances.specular * split.reflection_chance;
        if (has_glass(lobe) && u_split >= chance && chance < bsdf.chances.specular) {
            side = -1.0f;
            carried = split.transmitted;
            chance = bsdf.chances.specular - chance;
            result.wi =
                lobe.is_thin ? mirror_image(result.wi, lobe.ggx.normal) : refracted(bsdf.wo, facet, cosine, lobe.eta);
            result.eta = lobe.is_thin ? 1.0f : lobe.eta;
        }
        if (result.delta && chance > 0.0f) result.delta_weight = carried / chance;
    }
    result.valid = stays_on_side(bsdf, lobe.ggx.normal, result.wi, side);
    return result;
}

// The diffuse lobe has the top of `u_lobe`'s range, and whatever rounding leaves over.
INLINE DirectionSample sample_direction(const Scene&, const Bsdf& bsdf, float u_lobe, Vec2 u) {
    const LobeChances& chances = bsdf.chances;
    const Vec2 circle = unit_circle(u.x);
    if (has_specular(bsdf)) {
        if (u_lobe < chances.specular) return sample_specular(bsdf, u_lobe, circle, u.y);
        u_lobe -= chances.specular;
    }
    if (has_coat(bsdf)) {
        if (u_lobe < chances.coat) return sample_coat(bsdf, circle, u.y);
        u_lobe -= chances.coat;
    }
    if (has_sheen(bsdf)) {
        if (u_lobe < chances.sheen) {
            const Vec3 wi = on_hemisphere(bsdf.sheen_normal, circle, square_root(u.y * (2.0f - u.y)), 1.0f - u.y);
            return {wi, stays_on_side(bsdf, bsdf.sheen_normal, wi, 1.0f), false, {}, 1.0f};
        }
        u_lobe -= chances.sheen;
    }
    const bool through = has_translucency(bsdf) && u_lobe < chances.translucent;
    const float side = through ? -1.0f : 1.0f;
    const Vec3 wi = on_hemisphere(bsdf.normal, circle, square_root(u.y), square_root(1.0f - u.y) * side);
    return {wi, (through || chances.diffuse > 0.0f) && dot(wi, bsdf.geometric_normal) * side > 0.0f, false, {}, 1.0f};
}
