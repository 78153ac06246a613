// Ray footprints, and the nodes that bend normals.
#include <initializer_list>

#include "harness.h"
#include "shader/normals/run.h"
#include "shader/surface_point.h"

// The first three results of an instruction whose operands are constants.
static Vec3 run(const ShadingPoint& point, u32 opcode, std::initializer_list<float> operands) {
    std::vector<u32> words;
    for (const float operand : operands) words.push_back(bits_of(operand));
    float stack[4] = {};
    run_normal({}, point, {opcode, words.data(), 0x030201, stack});
    return {stack[1], stack[2], stack[3]};
}

// On a triangle of any shape, facing the ray or not.
static ShadingPoint any_point(Random& random, bool is_backfacing, float footprint) {
    Surface surface = {};
    const Basis basis = basis_around(random.direction());
    surface.edges[0] = basis.x * (0.5f + random.number());
    surface.edges[1] = mad(basis.x, random.number(), basis.y);
    surface.point.normal = surface.point.geometric_normal = basis.z;
    PathView path = {};
    path.footprint = footprint;
    return shading_point_at({}, surface, is_backfacing ? basis.z : -basis.z, path, {});
}

TEST(a_footprint_is_a_square_on_the_triangle_and_its_weights_lead_along_its_sides) {
    Random random;
    for (u32 i = 0; i < 200; ++i) {
        const ShadingPoint point = any_point(random, i % 2, 0.25f);
        CHECK_NEAR(cross(point.dp_dx, point.dp_dy), point.geometric_normal / 16.0f, 1e-5);
        CHECK_NEAR(length(point.dp_dx) - length(point.dp_dy), 0, 1e-5);
        const auto along = [&](Vec2 uv) { return mad(point.dp_du, uv.x, point.dp_dv * uv.y) * (i % 2 ? -1.0f : 1.0f); };
        CHECK_NEAR(along(point.duv_dx), point.dp_dx, 1e-5);
        CHECK_NEAR(along(point.duv_dy), point.dp_dy, 1e-5);
    }
}

TEST(a_bump_gives_the_normal_of_a_slope_whatever_the_size_of_the_footprint) {
    Random random;
    for (const float footprint : {1e-12f, 1e-3f, 1.0f, 1e9f}) {
        CASE("a footprint of %g", footprint);
        const ShadingPoint point = any_point(random, false, footprint);
        const Vec3 n = point.normal, slope = cross(n, random.direction());
        const float step = 0.1f, along_x = step * dot(slope, point.dp_dx), along_y = step * dot(slope, point.dp_dy);
        const auto bump = [&](float strength, float distance) {
            return run(point, OP_BUMP, {n.x, n.y, n.z, strength, distance, step, 0.0f, along_x, along_y});
        };
        CHECK_NEAR(bump(1.0f, 2.0f), normalize(mad(slope, -2.0f, n)), 1e-5);
        CHECK_NEAR(bump(0.5f, -1.0f), normalize(n + normalize(n + slope)), 1e-5);
    }
}

TEST(a_bump_without_a_footprint_or_a_finite_height_leaves_the_normal_alone) {
    Random random;
    for (const Vec2 bad : {Vec2{0.0f, 1.0f}, Vec2{1.0f, INFINITY}}) {
        const ShadingPoint point = any_point(random, false, bad.x);
        const Vec3 n = point.normal;
        CHECK_NEAR(run(point, OP_BUMP, {n.x, n.y, n.z, 1.0f, 1.0f, 0.1f, 0.0f, bad.y, 0.0f}), n, 1e-6);
    }
}

TEST(fresnel_reflects_four_percent_head_on_and_all_beyond_the_critical_angle) {
    ShadingPoint point = {};
    point.wo = {0.0f, 0.0f, 1.0f};
    CHECK_NEAR(run(point, OP_FRESNEL, {1.5f, 0.0f, 0.0f, 1.0f}).x, 0.04, 1e-6);
    CHECK_NEAR(run(point, OP_FRESNEL, {1.5f, 0.8f, 0.0f, 0.6f}).x, 0.0645, 1e-3);
    point.is_backfacing = true;
    CHECK(run(point, OP_FRESNEL, {1.5f, 0.8f, 0.0f, 0.6f}).x == 1.0f);
}

TEST(a_bevel_draws_distances_by_its_falloff) {
    constexpr u32 STEPS = 1000;
    double within = 0;
    for (u32 step = 0; step < STEPS * 9 / 10; ++step) {
        const double middle = (step + 0.5) / STEPS;
        within += 20 * middle * pow(1 - middle, 3) / STEPS;
        CHECK_NEAR(sample_bevel_distance(within), (step + 1.0) / STEPS, 5e-3);
    }
    CHECK(sample_bevel_distance(0.0f) >= 0.0f && sample_bevel_distance(BELOW_ONE) < 1.0f);
}
