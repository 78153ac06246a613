// What must hold of every lobe: it keeps energy, it is sampled as it says, and it stays finite.
#include "swatch.h"

constexpr Vec3 ORANGE{0.9f, 0.5f, 0.1f};

TEST(a_white_surface_vanishes_in_a_white_furnace) {
    for (const float roughness : {0.0f, 0.04f, 0.15f, 0.35f, 0.62f, 1.0f}) {
        for (const auto& [name, swatch] : every_kind(roughness)) {
            for (const float cosine : {1.0f, 0.7f, 0.33f, 0.1f, -0.2f, -0.74f, -0.95f}) {
                CASE("%s, roughness %g, cosine %g", name, roughness, cosine);
                CHECK_NEAR(swatch.albedo(at_cosine(cosine)), splat(1), 0.015);
            }
        }
    }
}

TEST(a_coloured_surface_never_gains_energy) {
    for (const float roughness : {0.0f, 0.3f, 1.0f}) {
        auto kinds = every_kind(roughness, {1.0f, 0.5f, 0.0f});
        kinds.push_back({"tinted plastic", Swatch().glossy(roughness).tinted(ORANGE)});
        kinds.push_back({"tinted glass", Swatch().glass(roughness).tinted(ORANGE)});
        kinds.push_back({"oily plastic", Swatch().glossy(roughness).iridescent(250, 2)});
        kinds.push_back({"coated lens", Swatch().glass(roughness).iridescent(110, 1.22f)});
        kinds.push_back({"bubble", Swatch().glossy(roughness, 1).transmitting().iridescent(400)});
        kinds.push_back({"tinted velvet", Swatch().sheen(roughness, ORANGE)});
        for (const auto& [name, swatch] : kinds) {
            for (const float cosine : {0.9f, 0.3f, 0.01f, -0.6f}) {
                CASE("%s, roughness %g, cosine %g", name, roughness, cosine);
                CHECK_NEAR(largest(swatch.albedo(at_cosine(cosine))), 1, 0.03);
            }
        }
    }
}

static double sampling_score(const Swatch& swatch, Vec3 wo, float density_scale = 1) {
    const Bsdf bsdf = swatch.seen_from(wo);
    const auto draw = [&](Random& random) {
        const float u_lobe = random.number();
        const BsdfSample drawn = swatch.draw(bsdf, u_lobe, random.pair());
        return drawn.pdf > 0 ? drawn.wi : Vec3{};
    };
    return chi_square_on_sphere(draw, [&](Vec3 wi) { return swatch.towards(bsdf, wi).pdf * density_scale; });
}

TEST(directions_follow_their_stated_density) {
    const struct {
        float roughness;
        float cosine;
    } views[] = {{0.35f, 0.8f}, {0.6f, 0.25f}, {0.45f, -0.7f}, {1.0f, -0.4f}};
    for (const auto [roughness, cosine] : views) {
        for (const auto& [name, swatch] : every_kind(roughness, ORANGE)) {
            if (!swatch.seen_from(at_cosine(cosine)).has_non_specular) continue;
            CASE("%s, roughness %g, cosine %g", name, roughness, cosine);
            CHECK(sampling_score(swatch, at_cosine(cosine)) < CHI_SQUARE_LIMIT);
        }
    }
}

TEST(the_density_holds_beside_delta_lobes_and_under_tilted_normals) {
    CHECK(sampling_score(Swatch(ORANGE).glossy(0).coated(0), at_cosine(0.3f)) < CHI_SQUARE_LIMIT);
    for (auto& [name, swatch] : every_kind(0.6f, ORANGE)) {
        if (!swatch.tilted({-0.6f, 0.2f, 1}).seen_from(at_cosine(0.35f)).has_non_specular) continue;
        CASE("%s", name);
        CHECK(sampling_score(swatch, at_cosine(0.35f)) < CHI_SQUARE_LIMIT);
    }
}

TEST(the_chi_square_test_notices_a_density_that_is_a_tenth_out) {
    CHECK(sampling_score(Swatch().metal(0.5f), at_cosine(0.6f), 1.1f) > CHI_SQUARE_LIMIT);
}

// One bounce among facets is reciprocal. The factor that restores the later bounces depends on wo alone, so it cancels
// around a loop of three directions.
TEST(each_reflection_is_reciprocal_but_for_its_energy_factor) {
    const NamedSwatch kinds[] = {
        {"paint", Swatch(ORANGE)},
        {"metal", Swatch(ORANGE).metal(0.5f)},
        {"brushed metal", Swatch(ORANGE).metal(0.4f).brushed(0.7f, 0.1f)},
        {"dielectric", Swatch(splat(0)).glossy(0.5f)},
        {"glass", Swatch().glass(0.5f)},
        {"coat", Swatch(splat(0)).coated(0.5f)},
        {"sheen", Swatch(splat(0)).sheen(0.7f)},
    };
    Random random;
    for (const auto& [name, swatch] : kinds) {
        CASE("%s", name);
        for (u32 i = 0; i < 200; ++i) {
            const auto above = [&] {
                const Vec2 u = random.pair();
                return at_cosine(mix(0.05f, 0.95f, u.x), u.y);
            };
            const Vec3 a = above(), b = above(), c = above();
            const auto f = [&, &swatch = swatch](Vec3 wo, Vec3 wi) { return double(swatch.value(wo, wi).y); };
            CHECK_NEAR(f(a, b) * f(b, c) * f(c, a) / (f(b, a) * f(c, b) * f(a, c)), 1, 1e-3);
        }
    }
}

TEST(refraction_is_reciprocal_with_eta_squared) {
    const Swatch glass = Swatch().glass(0.5f);
    Random random;
    for (u32 i = 0; i < 500; ++i) {
        const Vec3 outside = at_cosine(mix(0.1f, 1.0f, random.number()));
        const Bsdf entering = glass.seen_from(outside);
        const Vec3 inside = glass.draw(entering, 0.99f, random.pair()).wi;
        const float forwards = glass.towards(entering, inside).value.x / entering.specular.tint.x / -inside.z;
        if (!(inside.z < -0.05f && forwards > 0.01f)) continue;
        const Bsdf leaving = glass.seen_from(inside);
        const float backwards = glass.towards(leaving, outside).value.x / leaving.specular.tint.x / outside.z;
        CHECK_NEAR(forwards / backwards, 2.25, 0.01);
    }
}

TEST(a_normal_that_faces_away_leaves_no_black_patch) {
    for (const float roughness : {0.0f, 0.3f, 1.0f}) {
        for (auto& [name, swatch] : every_kind(roughness)) {
            for (const float side : {1.0f, -1.0f}) {
                CASE("%s, roughness %g, side %g", name, roughness, side);
                const float albedo = swatch.tilted({-0.5f, 0, 1}).albedo(at_cosine(0.2f, 0) * side).x;
                CHECK(albedo > 0.45f && albedo < 1.02f);
            }
        }
    }
}

TEST(no_direction_or_normal_gives_nan_a_negative_value_or_a_leak) {
    Random random;
    const auto extreme = [&] {
        const u32 pick = random.bits() % 8;
        return pick == 0 ? 0.0f : pick == 1 ? BELOW_ONE : random.number();
    };
    const auto is_sound = [](Vec3 value, float pdf) {
        return is_finite(value.x + value.y + value.z + pdf) &&
               lesser(lesser(value.x, value.y), lesser(value.z, pdf)) >= 0;
    };
    const float cosines[] = {1, -1, 0, 1e-7f, -1e-7f, 1e-3f, -0.745356f};
    for (const float roughness : {0.0f, 0.0317f, 0.3f, 1.0f}) {
        for (const Vec3 colour : {splat(0), ORANGE}) {
            for (auto& [name, swatch] : every_kind(roughness, colour)) {
                CASE("%s, roughness %g, red %g", name, roughness, colour.x);
                const bool is_opaque = !(swatch.material.base.flags & (FEATURE_TRANSMISSION | FEATURE_TRANSLUCENCY));
                for (u32 i = 0; i < 3000; ++i) {
                    swatch.tilted(i % 3 ? Vec3{0, 0, 1} : random.direction());
                    const Vec3 wo = i % 2 ? random.direction() : at_cosine(cosines[i / 2 % 7]);
                    const Bsdf bsdf = swatch.seen_from(wo);
                    const float u_lobe = extreme();
                    const BsdfSample drawn = swatch.draw(bsdf, u_lobe, {extreme(), extreme()});
                    CHECK(is_sound(drawn.weight, drawn.pdf) && largest(drawn.weight) < 100);
                    CHECK_NEAR(length(drawn.wi), 1, 1e-3);
                    CHECK(bsdf.chances.diffuse >= 0 && bsdf.chances.diffuse <= 1);
                    if (is_opaque && largest(drawn.weight) > 0) CHECK(dot(drawn.wi, bsdf.geometric_normal) > 0);
                    for (const Vec3 wi : {random.direction(), wo, -wo, Vec3{-wo.x, -wo.y, wo.z}}) {
                        const BsdfValue lobes = swatch.towards(bsdf, wi);
                        CHECK(is_sound(lobes.value, lobes.pdf));
                        const bool is_behind = dot(wi, bsdf.geometric_normal) < 0;
                        const bool transmits = has_translucency(bsdf) || has_rough_glass(bsdf.specular);
                        if (!bsdf.has_non_specular || (is_behind && !transmits)) CHECK(largest(lobes.value) == 0);
                    }
                }
            }
        }
    }
}
