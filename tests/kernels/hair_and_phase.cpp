// Hair and phase functions keep energy and are sampled as they say.
#include "lobes/phase.h"
#include "shaded.h"

// `offset` is where across the fibre the ray meets it, from -1 to 1.
static Shaded fibre(const BsdfNode& node, Vec3 colour, float sine, float offset) {
    Shaded shaded(1);
    shaded.point.shape = PointShape::STRAND;
    shaded.point.dp_du = {1, 0, 0};
    shaded.point.wo = {sine, 0, safe_sqrt(1 - square(sine))};
    shaded.point.normal = shaded.point.geometric_normal = {0, offset, safe_sqrt(1 - square(offset))};
    return shaded.with(node, colour, 1, shaded.point.normal);
}

static BsdfNode hair(float along, float round) { return {"hair", OP_HAIR, 0, {along, round, along, 0.035f, 1.55f}}; }

TEST(hair_that_absorbs_nothing_vanishes_in_a_white_furnace) {
    for (const float along : {0.05f, 0.3f, 1.0f}) {
        for (const float round : {0.05f, 0.4f, 1.0f}) {
            for (const Vec2 view : {Vec2{0, 0}, {0.6f, 0.7f}, {-0.9f, -0.95f}}) {
                CASE("roughness %g and %g, sine %g, offset %g", along, round, view.x, view.y);
                CHECK_NEAR(fibre(hair(along, round), {}, view.x, view.y).albedo(), splat(1), 0.01);
            }
        }
    }
}

TEST(hair_sends_out_all_that_it_takes_in_when_every_direction_is_evaluated) {
    constexpr u32 ROWS = 200, COLUMNS = 200;
    for (const float roughness : {0.3f, 0.8f}) {
        const Shaded shaded = fibre(hair(roughness, roughness), {}, 0.4f, -0.5f);
        Vec3 sum{};
        for (u32 cell = 0; cell < ROWS * COLUMNS; ++cell) {
            const Vec3 wi = at_cosine((2 * (cell / COLUMNS) + 1.0f) / ROWS - 1, (cell % COLUMNS + 0.5f) / COLUMNS);
            sum = sum + total(shaded.towards(wi, Towards::LIGHT));
        }
        CASE("roughness %g", roughness);
        CHECK_NEAR(sum * (4 * PI / (ROWS * COLUMNS)), splat(1), 0.02);
    }
}

TEST(black_hair_keeps_only_what_its_surface_reflects) {
    CHECK_NEAR(fibre(hair(0.3f, 0.3f), splat(100), 0, 0).albedo(), splat(square(0.55f / 2.55f)), 0.001);
}

TEST(hair_is_sampled_by_its_stated_density) {
    const BsdfNode nodes[] = {hair(0.35f, 0.4f),
                              hair(0.8f, 0.9f),
                              {"reflection", OP_HAIR_REFLECTION, 0, {0.3f, 0.6f, 0.1f, 0, 0, 0}},
                              {"transmission", OP_HAIR_TRANSMISSION, 0, {0.3f, 0.6f, 0.1f, 0, 0, 0}}};
    for (const BsdfNode& node : nodes) {
        for (const Vec2 view : {Vec2{0.1f, 0.2f}, {-0.6f, -0.8f}}) {
            const Shaded shaded = fibre(node, {0.2f, 0.5f, 0.9f}, view.x, view.y);
            const auto draw = [&](Random& random) {
                const float u_lobe = random.number();
                const LobeSample sample = shaded.draw(u_lobe, random.pair()).sample;
                return sample.label ? sample.wi : Vec3{};
            };
            CASE("%s, sine %g", node.name, view.x);
            CHECK(chi_square_on_sphere(draw, [&](Vec3 wi) { return shaded.towards(wi).pdf; }) < CHI_SQUARE_LIMIT);
        }
    }
}

TEST(a_phase_function_is_sampled_by_its_stated_density) {
    const Vec3 direction = normalize(Vec3{0.3f, -0.8f, 0.4f});
    for (const float anisotropy : {-0.8f, -1e-5f, 0.0f, 0.3f, 0.85f}) {
        const auto draw = [&](Random& random) {
            return sample_henyey_greenstein(direction, anisotropy, random.pair());
        };
        const auto density = [&](Vec3 wi) { return henyey_greenstein(dot(wi, direction), anisotropy); };
        CASE("anisotropy %g", anisotropy);
        CHECK(chi_square_on_sphere(draw, density) < CHI_SQUARE_LIMIT);
    }
}

TEST(a_phase_function_loses_no_light) {
    constexpr u32 STEPS = 20000;
    for (const Phase phase : {Phase{0, 0}, {0.8f, 0}, {0, 1}, {-0.5f, 30}, {0.6f, 250}}) {
        double sum = 0;
        for (u32 step = 0; step < STEPS; ++step) {
            const float cosine = (2 * step + 1.0f) / STEPS - 1;
            sum += henyey_greenstein(cosine, phase.anisotropy) * draine_factor(phase, cosine);
        }
        CASE("anisotropy %g, alpha %g", phase.anisotropy, phase.alpha);
        CHECK_NEAR(sum * 4 * PI / STEPS, 1, 0.001);
    }
}
