// Each shape of lamp gives the light of its closed form, and rays find it with the density that its samples have.
#include "harness.h"
#include "light/lamp/lamp.h"

// Every lamp has an intensity of 1 and shines down on the origin, if it is above that.
static Lamp point_lamp(u32 shape, Vec3 centre, float radius) {
    const LampCone all_round = {-2, 1, 0, 2};
    return {centre, shape, {0, 0, -1}, radius, splat(1), NONE, all_round, {}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
            0,      1,     0,          {}};
}

static Lamp spot_lamp(u32 shape, Vec3 centre, float radius, float half_angle, float blend) {
    Lamp lamp = point_lamp(shape, centre, radius);
    const float versine = 1 - cosf(half_angle);
    lamp.cone = {1 - versine, 1 / (versine * blend), 0.5f / tanf(half_angle), versine};
    return lamp;
}

static Lamp area_lamp(u32 shape, Vec3 centre, Vec2 half_size, double half_spread = PI / 2) {
    Lamp lamp = point_lamp(shape, centre, 0);
    const double tangent = half_spread < 1.57 ? tan(half_spread) : 1e18;
    lamp.area = {{1, 0, 0}, {0, 1, 0}, half_size, float(tangent), float(tangent / (tangent - half_spread))};
    return lamp;
}

static LampSight along(const Lamp& lamp, Vec3 wi) {
    if (lamp.shape == LAMP_SUN) return sun_lamp_along(lamp, wi);
    return is_area(lamp) ? area_lamp_along(lamp, {}, wi) : point_lamp_along(lamp, {}, wi);
}

// On a surface at the origin that faces up, from the lamp's own samples.
static double irradiance(const Lamp& lamp) {
    constexpr u32 SIDE = 200;
    Random random;
    double sum = 0;
    for (u32 cell = 0; cell < SIDE * SIDE; ++cell) {
        const Vec2 u = (Vec2{float(cell % SIDE), float(cell / SIDE)} + random.pair() * 0.999f) * (1.0f / SIDE);
        const LampSight sight = sample_lamp_shape(lamp, {}, u);
        if (sight.pdf > 0) sum += sight.gain * cone_falloff(lamp, {}, sight.wi) * greater(sight.wi.z, 0.0f) / sight.pdf;
    }
    return sum / (SIDE * SIDE);
}

// Of a rectangle of radiance 1 that has a corner straight above the point, at a height of 1.
static double under_corner(double x, double y) {
    const auto side = [](double a, double b) { return a / sqrt(1 + a * a) * atan(b / sqrt(1 + a * a)); };
    return (side(x, y) + side(y, x)) / 2;
}

TEST(a_sun_gives_its_irradiance_at_any_angle) {
    for (const float versine : {0.0f, 1e-12f, 1e-5f, 0.3f, 1.0f}) {
        CASE("versine %g", versine);
        CHECK_NEAR(irradiance(point_lamp(LAMP_SUN, {}, versine)), 1, 1e-3);
    }
}

TEST(a_sphere_lights_as_a_point_does_and_a_soft_one_more_gently) {
    for (const float radius : {0.0f, 1e-5f, 0.1f, 1.9f}) {
        CASE("radius %g", radius);
        CHECK_NEAR(irradiance(point_lamp(LAMP_SPHERE, {0, 0, 2}, radius)) * 4, 1, 1e-3);
        CHECK_NEAR(irradiance(point_lamp(LAMP_SOFT_POINT, {0, 0, 2}, radius)) * (4 + radius * radius), 1, 1e-3);
    }
    CASE("from within");
    CHECK_NEAR(irradiance(point_lamp(LAMP_SPHERE, {1, 0, -1}, 3)) * 9, 1, 2e-3);
    CHECK_NEAR(irradiance(spot_lamp(LAMP_SPHERE, {1, 0, -1}, 3, 0.1f, 0.5f)) * 9, 1, 2e-3);
    CHECK_NEAR(irradiance(point_lamp(LAMP_SOFT_POINT, {0, 0, 1}, 3)) * 10, 1, 1e-3);
}

TEST(a_spot_fades_smoothly_to_its_edge_and_is_stretched_by_its_scale) {
    const auto share = [](Lamp lamp, float tangent) {
        lamp.centre = {tangent, 0, 1};
        return irradiance(lamp) * pow(1 + tangent * tangent, 1.5);
    };
    Lamp lamp = spot_lamp(LAMP_SPHERE, {}, 0, acosf(0.6f), 0.5f);
    const float halfway = tanf(acosf(0.7f)), quarter = tanf(acosf(0.65f));
    CHECK_NEAR(share(lamp, 0.7f), 1, 1e-4);
    CHECK_NEAR(share(lamp, halfway), 0.5, 1e-4);
    CHECK_NEAR(share(lamp, quarter), 5.0 / 32, 1e-4);
    CHECK(share(lamp, 1.34f) == 0);
    lamp.to_own[0].x = 2;
    CHECK_NEAR(share(lamp, halfway / 2), 0.5, 1e-4);
}

TEST(under_a_large_spot_only_its_beam_counts) {
    for (const u32 shape : {LAMP_SPHERE, LAMP_SOFT_POINT}) {
        CHECK_NEAR(irradiance(spot_lamp(shape, {0, 0, 2}, 1, 0.1f, 1e-6f)) / square(sinf(0.1f)), 1, 1e-3);
    }
}

TEST(a_rectangle_gives_its_form_factor_from_near_and_far) {
    const struct {
        Vec3 centre;
        Vec2 half;
    } cases[] = {{{0, 0, 1}, {1, 0.5f}},       {{2, -1, 0.5f}, {1, 3}}, {{0.3f, 0.1f, 1e-3f}, {1, 1}},
                 {{5, 0, 30}, {0.01f, 0.02f}}, {{0, 3, 0.01f}, {1, 1}}, {{1, 0, 1}, {20, 0.002f}}};
    for (const auto& [centre, half] : cases) {
        CASE("at %g, %g, %g", centre.x, centre.y, centre.z);
        double expected = 0;
        for (const double x : {-1, 1}) {
            for (const double y : {-1, 1})
                expected +=
                    x * y * under_corner((centre.x + x * half.x) / centre.z, (centre.y + y * half.y) / centre.z);
        }
        CHECK_NEAR(irradiance(area_lamp(LAMP_RECTANGLE, centre, half)) / expected, 1, 2e-3);
    }
    CHECK(irradiance(area_lamp(LAMP_RECTANGLE, {0, 0, -1}, {1, 1})) == 0);
}

TEST(an_ellipse_gives_its_form_factor_from_near_and_far) {
    for (const float height : {0.01f, 1.0f, 100.0f}) {
        CASE("height %g", height);
        const double expected = PI * 2 * 0.5 / sqrt((4 + height * height) * (0.25 + height * height));
        CHECK_NEAR(irradiance(area_lamp(LAMP_ELLIPSE, {0, 0, height}, {2, 0.5f})) / expected, 1, 2e-3);
    }
}

TEST(a_narrower_spread_keeps_a_lamps_power) {
    for (const u32 shape : {LAMP_RECTANGLE, LAMP_ELLIPSE}) {
        for (const double half_spread : {0.0, 2e-4, 0.05, 0.8, 1.4}) {
            CASE("shape %u, half spread %g", shape, half_spread);
            CHECK_NEAR(irradiance(area_lamp(shape, {3, 1, 1}, {20, 20}, half_spread)) / PI, 1, 3e-3);
            CHECK(irradiance(area_lamp(shape, {27, 0, 1}, {20, 20}, half_spread)) == 0);
        }
    }
}

TEST(rays_find_each_lamp_with_the_density_of_its_samples) {
    const Lamp lamps[] = {point_lamp(LAMP_SUN, {}, 0.3f),
                          point_lamp(LAMP_SPHERE, {1, 0.3f, 1}, 1.1f),
                          point_lamp(LAMP_SPHERE, {1, 0.3f, 1}, 2),
                          point_lamp(LAMP_SOFT_POINT, {1, 0.3f, 1}, 2),
                          spot_lamp(LAMP_SPHERE, {0.6f, 0, 1}, 1.1f, 0.7f, 0.2f),
                          spot_lamp(LAMP_SOFT_POINT, {0.6f, 0, 1}, 2, 0.7f, 0.2f),
                          area_lamp(LAMP_RECTANGLE, {0.7f, -0.2f, 0.6f}, {1, 2}),
                          area_lamp(LAMP_RECTANGLE, {0.7f, -0.2f, 0.6f}, {1, 2}, 1),
                          area_lamp(LAMP_ELLIPSE, {0.7f, -0.2f, 0.6f}, {1, 2}),
                          area_lamp(LAMP_ELLIPSE, {0.7f, -0.2f, 0.6f}, {1, 2}, 1)};
    for (const Lamp& lamp : lamps) {
        CASE("lamp %d", int(&lamp - lamps));
        // Where only the beam or the spread is sampled, the lamp is there all round it, and dark.
        const auto shines = [&](const LampSight& sight) { return sight.gain * cone_falloff(lamp, {}, sight.wi) > 0; };
        u32 disagreeing = 0;
        const auto draw = [&](Random& random) {
            const LampSight drawn = sample_lamp_shape(lamp, {}, random.pair());
            if (!(drawn.pdf > 0) || !shines(drawn)) return Vec3{};
            const LampSight found = along(lamp, drawn.wi);
            disagreeing += !(fabsf(found.pdf / drawn.pdf - 1) < 1e-3f && fabsf(found.gain - drawn.gain) < 1e-3f &&
                             fabsf(found.distance / drawn.distance - 1) < 1e-3f);
            return drawn.wi;
        };
        const auto density = [&](Vec3 wi) { return shines(along(lamp, wi)) ? along(lamp, wi).pdf : 0; };
        CHECK(chi_square_on_sphere(draw, density, 20000) < CHI_SQUARE_LIMIT);
        CHECK(disagreeing < 10);
    }
}

TEST(rays_find_a_far_area_with_the_density_of_its_samples) {
    Random random;
    for (const u32 shape : {LAMP_RECTANGLE, LAMP_ELLIPSE}) {
        const Lamp lamp = area_lamp(shape, {9, 4, 30}, {1, 0.5f});
        for (u32 draw = 0; draw < 100; ++draw) {
            const LampSight drawn = sample_lamp_shape(lamp, {}, random.pair());
            CHECK_NEAR(along(lamp, drawn.wi).pdf / drawn.pdf, 1, 1e-4);
        }
    }
}
