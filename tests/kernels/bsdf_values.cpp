// The lobes against their textbook formulae, written out here in double precision.
#include "swatch.h"

constexpr Vec3 ORANGE{0.9f, 0.5f, 0.1f};

static double fresnel(double cosine, double eta) {
    const double sine_squared = (1 - cosine * cosine) / (eta * eta);
    if (sine_squared >= 1) return 1;
    const double other = sqrt(1 - sine_squared);
    return (pow((cosine - eta * other) / (cosine + eta * other), 2) +
            pow((eta * cosine - other) / (eta * cosine + other), 2)) /
           2;
}

// D G / (4 cos_o): GGX reflection times the cosine, without Fresnel.
static double ggx(Vec3 wo, Vec3 wi, double alpha_x, double alpha_y) {
    const auto lambda = [&](Vec3 w) {
        return (sqrt(1 + (pow(alpha_x * w.x, 2) + pow(alpha_y * w.y, 2)) / pow(w.z, 2)) - 1) / 2;
    };
    const Vec3 h = normalize(wo + wi);
    const double d =
        1 / (M_PI * alpha_x * alpha_y * pow(pow(h.x / alpha_x, 2) + pow(h.y / alpha_y, 2) + pow(h.z, 2), 2));
    return d / (1 + lambda(wo) + lambda(wi)) / (4 * wo.z);
}

TEST(paint_is_exactly_lambertian_on_both_sides) {
    const Swatch paint(ORANGE);
    for (const float side : {1.0f, -1.0f}) {
        const Bsdf bsdf = paint.seen_from(at_cosine(0.05f * side));
        CHECK_NEAR(paint.towards(bsdf, at_cosine(0.6f * side)).value, ORANGE * (0.6f / PI), 1e-7);
        CHECK_NEAR(paint.draw(bsdf, 0.5f, {0.3f, 0.8f}).weight, ORANGE, 2e-7);
        CHECK(bsdf.normal.z == side && bsdf.has_non_specular && bsdf.chances.diffuse > 0.999f);
    }
}

TEST(a_smooth_dielectric_reflects_what_fresnel_says) {
    for (const float eta : {1.05f, 1.5f, 2.42f, 3.5f}) {
        for (const float cosine : {1.0f, 0.7f, 0.3f, 0.02f}) {
            CASE("eta %g, cosine %g", eta, cosine);
            CHECK_NEAR(Swatch(splat(0)).glossy(0, eta).albedo(at_cosine(cosine)).x, fresnel(cosine, eta), 2e-4);
            CHECK_NEAR(Swatch(splat(0)).glossy(0, eta, 0.5f).albedo(at_cosine(cosine)).x, fresnel(cosine, eta) / 2,
                       2e-4);
            CHECK_NEAR(Swatch(splat(0)).coated(0, 0.5f).albedo(at_cosine(cosine)).x, fresnel(cosine, 1.5) / 2, 2e-4);
            CHECK_NEAR(Swatch(splat(0)).glass(0, eta).albedo(at_cosine(-cosine)).x, fresnel(cosine, 1 / eta), 2e-4);
        }
    }
}

TEST(a_mirror_is_a_delta_with_schlicks_colour) {
    const Swatch mirror = Swatch(ORANGE).metal(0);
    const Vec3 wo = at_cosine(0.25f);
    const Bsdf bsdf = mirror.seen_from(wo);
    const BsdfSample drawn = mirror.draw(bsdf, 0.5f, {0.3f, 0.8f});
    CHECK(!bsdf.has_non_specular && drawn.pdf == 0 && drawn.eta == 1 && bsdf.chances.diffuse == 0);
    CHECK_NEAR(drawn.wi, (Vec3{-wo.x, -wo.y, wo.z}), 1e-6);
    CHECK_NEAR(drawn.weight, mix(ORANGE, splat(1), powf(0.75f, 5)), 1e-6);
}

TEST(a_ray_through_a_slab_obeys_snell_and_takes_the_base_colour_once) {
    const Swatch glass = Swatch(ORANGE).glass(0);
    const Vec3 wo = at_cosine(0.6f, 0);
    const Bsdf outside = glass.seen_from(wo);
    const BsdfSample in = glass.draw(outside, 0.99f, {});
    CHECK(outside.is_solid && !outside.has_non_specular && in.eta == 1.5f && in.wi.z < 0);
    CHECK_NEAR(in.wi.x, -0.8 / 1.5, 1e-6);
    // The far face points the other way, so by symmetry the ray meets this one from behind.
    const BsdfSample out = glass.draw(glass.seen_from(in.wi), 0.99f, {});
    CHECK_NEAR(out.wi, wo, 1e-6);
    CHECK_NEAR(in.eta * out.eta, 1, 1e-6);
    const Vec3 both = in.weight * out.weight;
    CHECK_NEAR(both / both.x, ORANGE / ORANGE.x, 1e-6);
    CHECK_NEAR(Swatch().glass(0).draw(Swatch().glass(0).seen_from(wo), 0.99f, {}).weight.x, 1, 1e-6);
}

TEST(a_thin_wall_tints_light_without_bending_it) {
    const Swatch pane = Swatch(ORANGE).glossy(0).transmitting();
    for (const float cosine : {0.5f, -0.5f}) {
        const Bsdf bsdf = pane.seen_from(at_cosine(cosine));
        const BsdfSample drawn = pane.draw(bsdf, 0.99f, {});
        CHECK_NEAR(drawn.wi, -at_cosine(cosine), 1e-6);
        CHECK(drawn.eta == 1 && !bsdf.is_solid);
        CHECK_NEAR(pane.albedo(at_cosine(cosine)), mix(ORANGE, splat(1), fresnel(0.5, 1.5)), 1e-3);
    }
}

TEST(a_rough_coat_is_ggx_times_fresnel_down_to_the_sharpest_highlight) {
    Random random;
    for (const float roughness : {0.035f, 0.2f, 0.9f}) {
        CASE("roughness %g", roughness);
        const Swatch coat = Swatch(splat(0)).coated(roughness);
        for (u32 i = 0; i < 200; ++i) {
            const Vec3 wo = at_cosine(mix(0.05f, 1.0f, random.number()));
            const Vec3 wi = coat.draw(coat.seen_from(wo), 0.5f, random.pair()).wi;
            if (wi.z < 0.01f) continue;
            const double expected =
                ggx(wo, wi, square(roughness), square(roughness)) * fresnel(dot(wo, normalize(wo + wi)), 1.5);
            CHECK_NEAR(coat.value(wo, wi).x / expected, 1, 2e-3);
        }
    }
}

TEST(brushed_metal_is_rougher_along_its_turned_tangent) {
    const Vec3 wo = at_cosine(0.7f);
    const double alpha = 0.09, along = alpha + (1 - alpha) * 0.25;
    for (const bool turned : {false, true}) {
        const Swatch metal = Swatch().metal(0.3f).brushed(0.5f, turned ? 0.25f : 0);
        const double restored = metal.seen_from(wo).specular.head_on.x;
        CHECK(restored > 1 && restored < 1.2);
        for (const Vec3 wi : {at_cosine(0.7f, 0.5f), at_cosine(0.4f, 0.6f), at_cosine(0.9f, 0.2f)}) {
            CHECK_NEAR(metal.value(wo, wi).x / ggx(wo, wi, turned ? alpha : along, turned ? along : alpha), restored,
                       1e-4);
        }
    }
}

TEST(rough_metal_grows_more_saturated_with_its_later_bounces) {
    const Vec3 albedo = Swatch({1.0f, 0.5f, 0.1f}).metal(1).albedo(at_cosine(1));
    // One bounce off white GGX with alpha 1 returns 1 - ln 2 head on.
    CHECK(albedo.y > 0.5 * (1 - log(2)) * 1.3 && albedo.y < 0.4f);
    CHECK_NEAR(lobe_albedo(Swatch().scene(), 1, 1).ggx, 1 - log(2), 1e-3);
}

// At roughness 1 the fibres' density is 3 sin / (2 pi), whose projected area at the horizon is 2 / pi.
TEST(sheen_has_the_projected_area_of_its_fibres) {
    const Scene scene = Swatch().scene();
    CHECK_NEAR(fibre_density(0.25f, 1), 3 * 0.5 / (2 * M_PI), 1e-6);
    CHECK_NEAR(lobe_albedo(scene, 0, 1).sheen_area, 2 / M_PI, 2e-3);
    CHECK_NEAR(lobe_albedo(scene, 1, 0.5f).sheen_area, 1, 2e-3);
    const Swatch velvet = Swatch(splat(0)).sheen(0.5f);
    CHECK(velvet.albedo(at_cosine(0.1f)).x > 4 * velvet.albedo(at_cosine(1)).x);
}

TEST(translucency_splits_diffuse_light_between_the_sides) {
    const Swatch paper = Swatch(splat(0.8f)).translucent(0.25f, ORANGE);
    CHECK_NEAR(paper.value(at_cosine(0.5f), at_cosine(0.6f)), splat(0.8f * 0.75f * 0.6f / PI), 1e-7);
    CHECK_NEAR(paper.value(at_cosine(0.5f), at_cosine(-0.6f)), ORANGE * (0.25f * 0.6f / PI), 1e-7);
}

TEST(a_volume_absorbs_by_beer_and_lambert) {
    Swatch glass = Swatch().glass(0);
    glass.material.glass.colour = {0, 1, 3};
    CHECK_NEAR(transmittance(glass.scene(), 0, 0), splat(1), 0);
    CHECK_NEAR(transmittance(glass.scene(), 0, 0.5f), (Vec3{1, powf(2, -0.5f), powf(2, -1.5f)}), 1e-6);
    CHECK_NEAR(transmittance(glass.scene(), 0, INFINITY), (Vec3{1, 0, 0}), 0);
}

TEST(only_a_double_sided_surface_emits_from_its_back) {
    Swatch lamp = Swatch().with(MATERIAL_EMITS_FRONT).mapped(MAP_EMISSION, {0xffff00ff});
    lamp.material.emission.colour = {3, 4, 5};
    CHECK_NEAR(emission(lamp.scene(), 0, lamp.point.attributes, true, 1), (Vec3{3, 0, 5}), 0);
    CHECK_NEAR(emission(lamp.scene(), 0, lamp.point.attributes, false, 1), splat(0), 0);
    CHECK_NEAR(emission(lamp.with(MATERIAL_EMITS_BACK).scene(), 0, lamp.point.attributes, false, 1), (Vec3{3, 0, 5}),
               0);
}

TEST(an_unlit_surface_shows_its_colour_and_scatters_nothing) {
    Swatch sign = Swatch(ORANGE).with(FEATURE_UNLIT | MATERIAL_EMITS_FRONT);
    sign.point.attributes.colour = {0.5f, 0.5f, 0.5f, 1};
    CHECK(is_unlit(sign.scene(), 0) && !sign.seen_from(at_cosine(1)).has_non_specular);
    CHECK_NEAR(emission(sign.scene(), 0, sign.point.attributes, true, 1), ORANGE * 0.5f, 0);
    CHECK_NEAR(sign.albedo(at_cosine(1)), splat(0), 0);
}

TEST(a_quarter_wave_film_cancels_green_and_a_half_wave_film_leaves_it) {
    const auto green = [](float nanometres, float weight) {
        return Swatch(splat(0)).glossy(0).iridescent(nanometres, sqrtf(1.5f), weight).albedo(at_cosine(1)).y;
    };
    const float quarter = 540 / (4 * sqrtf(1.5f));
    CHECK_NEAR(green(quarter, 1), 0, 1e-3);
    CHECK_NEAR(green(quarter, 0.5f), 0.02, 1e-3);
    CHECK_NEAR(green(2 * quarter, 1), 0.04, 1e-3);
}
