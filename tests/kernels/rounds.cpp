// A ray meets a strand or a sphere where a search over all its spheres finds it.
#include "harness.h"
#include "trace/round.h"

static Triangle leaf_of(Vec3 from, Vec3 to, Vec2 radii, u32 bits) {
    return {{from.x, to.x, radii.x}, 0, {from.y, to.y, radii.y}, 0, {from.z, to.z, 0}, LEAF_ROUND + bits};
}

// The least depth into any sphere along the piece, with every radius times `swell`. `way` is of unit length.
static double search(Vec3 origin, Vec3 way, const Round& round, double swell) {
    constexpr u32 STEPS = 4000;
    double least = FAR;
    for (u32 step = 0; step <= STEPS; ++step) {
        const double u = static_cast<double>(step) / STEPS;
        const auto part = [&](float from, float to, float start) { return from + (to - from) * u - start; };
        const double x = part(round.from.x, round.to.x, origin.x), y = part(round.from.y, round.to.y, origin.y),
                     z = part(round.from.z, round.to.z, origin.z);
        const double depth = (x * way.x + y * way.y + z * way.z) / dot(way, way);
        const double miss2 = pow(x - depth * way.x, 2) + pow(y - depth * way.y, 2) + pow(z - depth * way.z, 2);
        const double half_chord2 = pow(part(round.radii.x, round.radii.y, 0) * swell, 2) - miss2;
        if (half_chord2 > 0) least = fmin(least, depth - sqrt(half_chord2));
    }
    return least;
}

TEST(a_tube_is_hit_at_the_foremost_of_its_spheres) {
    Random random;
    u32 hits = 0, misses = 0;
    for (const float thickness : {2.0f, 0.3f, 0.01f}) {
        for (u32 trial = 0; trial < 1500; ++trial) {
            const Vec3 from = random.direction(), to = from + random.direction();
            const Vec2 radii = random.pair() * thickness;
            const float share = random.number();
            const Vec3 aim = mix(from, to, share) + random.direction() * (0.7f * thickness);
            // Every fifth ray runs nearly along the piece.
            const Vec3 way = normalize(trial % 5 ? random.direction() : mad(random.direction(), 0.02f, to - from));
            const Vec3 origin = mad(way, -8.0f, aim);
            const Triangle leaf = leaf_of(from, to, radii, ROUND_TUBE);
            Crossing crossing;
            const bool is_hit = cross_round(origin, way * 2.0f, leaf, crossing);
            const double depth = is_hit ? 2.0 * crossing.t : FAR;
            CASE("thickness %g, trial %u", thickness, trial);
            CHECK(depth >= search(origin, way, round_of(leaf), 1.01) - 1e-3 * thickness);
            CHECK(depth <= search(origin, way, round_of(leaf), 0.99) + 1e-3 * thickness);
            ++(is_hit ? hits : misses);
        }
    }
    CHECK(hits > 1000 && misses > 1000);
}

TEST(a_hair_is_as_wide_from_far_away_as_from_near) {
    constexpr float RADIUS = 5e-5f;
    for (const u32 form : {ROUND_RIBBON, ROUND_TUBE}) {
        const Triangle leaf = leaf_of({0, -0.01f, 0}, {0, 0.01f, 0}, {RADIUS, RADIUS}, form);
        for (const float distance : {0.1f, 1000.0f}) {
            Crossing crossing;
            CASE("form %u, distance %g", form, distance);
            CHECK(!cross_round({1.01f * RADIUS, 0, distance}, {0, 0, -1}, leaf, crossing));
            CHECK(cross_round({0.99f * RADIUS, 0, distance}, {0, 0, -1}, leaf, crossing));
            CHECK_NEAR(crossing.t, distance, RADIUS + 1e-7 * distance);
        }
    }
}

TEST(a_strand_is_square_at_its_tip_and_round_at_its_joints) {
    Crossing crossing;
    const auto is_hit_beyond_its_end = [&](u32 bits) {
        return cross_round({0, 1.05f, 3}, {0, 0, -1}, leaf_of({}, {0, 1, 0}, {0.1f, 0.1f}, bits), crossing);
    };
    for (const u32 form : {ROUND_RIBBON, ROUND_TUBE}) {
        CHECK(is_hit_beyond_its_end(form | ROUND_ROOT));
        CHECK(!is_hit_beyond_its_end(form | ROUND_TIP));
    }
}

TEST(a_sphere_is_hit_on_its_near_side) {
    Crossing crossing;
    const Triangle leaf = leaf_of({1, 2, 3}, {1, 2, 3}, {0.5f, 0.5f}, ROUND_SPHERE);
    CHECK(cross_round({1.3f, 2, 0}, {0, 0, 1}, leaf, crossing));
    CHECK_NEAR(crossing.t, 2.6, 1e-6);
    CHECK(!cross_round({1.51f, 2, 0}, {0, 0, 1}, leaf, crossing));
}
