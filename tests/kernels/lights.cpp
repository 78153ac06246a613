// Each way of drawing a direction towards light follows the density that it reports.
#include "light/lights.h"

#include "guide/training.h"
#include "swatch.h"

template <typename T>
static u64 address(const std::vector<T>& items) {
    return reinterpret_cast<u64>(items.data());
}

// Appends a table as src/pack/lights/sky.rs would make it.
static void add_table(std::vector<CdfEntry>& tables, const std::vector<float>& chances) {
    const size_t start = tables.size(), bins = chances.size();
    float before = 0;
    for (size_t bin = 0; bin <= bins; before += chances[bin++ % bins]) tables.push_back({bin < bins ? before : 1, 0});
    for (size_t k = 0; k <= bins; ++k) {
        for (u32 bin = 0; bin < bins; ++bin) {
            if (tables[start + bin].before <= static_cast<float>(k) / bins) tables[start + k].shortcut = bin;
        }
    }
}

TEST(sky_samples_follow_their_density) {
    const std::vector<float> rows = {0.1f, 0.6f, 0.0f, 0.3f},
                             columns = {0.5f, 0.01f, 0.02f, 0.0f, 0.03f, 0.04f, 0.3f, 0.1f};
    std::vector<CdfEntry> tables;
    std::vector<SkyTexel> texels;
    for (float row : rows) {
        add_table(tables, columns);
        for (float column : columns) texels.push_back({{row, column, 1}, row * column * 32});
    }
    add_table(tables, rows);
    Scene scene{};
    scene.frame.features = FEATURE_SKY_MAP;
    scene.frame.sky = {splat(1), 0.3f, 8, 4, 0};
    scene.buffers[SLOT_SKY] = address(texels);
    scene.buffers[SLOT_SKY_CDF] = address(tables);
    const auto draw = [&](Random& random) {
        const SkySample sample = sample_sky(scene, random.pair());
        CHECK_NEAR(sample.value.radiance, sky_towards(scene, sample.direction).radiance, 2e-3);
        return sample.direction;
    };
    CHECK(chi_square_on_sphere(draw, [&](Vec3 w) { return sky_towards(scene, w).pdf; }) < CHI_SQUARE_LIMIT);
}

// Where a ray from the origin meets a light, as the integrator would find it.
static bool meet(const Light& light, Vec3 direction, Surface& surface) {
    const Triangle triangle = {{light.a.x, light.b.x, light.c.x}, 0, {light.a.y, light.b.y, light.c.y}, 0,
                               {light.a.z, light.b.z, light.c.z}, 0};
    Crossing crossing;
    const ShearedRay ray = shear_ray({}, direction, {1 / direction.x, 1 / direction.y, 1 / direction.z});
    if (!cross_triangle(ray, &triangle, crossing) || !(crossing.t > 0)) return false;
    const Vec3 twice_area = cross(light.b - light.a, light.c - light.a);
    surface.position = direction * crossing.t;
    surface.area = length(twice_area) / 2;
    surface.point.geometric_normal = normalize(twice_area);
    return true;
}

TEST(triangles_chosen_by_the_tree_follow_their_density) {
    const auto light = [](Vec3 a, Vec3 b, Vec3 c, u32 trail) {
        return Light{a, LIGHT_TRIANGLE, b, 0, c, trail, {}, 0};
    };
    const std::vector<Light> lights = {light({-1, -1.1f, 1}, {0.1f, 1, 1.2f}, {1, -0.9f, 1}, 0b0),
                                       light({3, -2, -1}, {3.2f, 0.3f, 2}, {2.7f, 2, -1}, 0b01),
                                       light({-2, -2.2f, -2}, {2, -1.8f, -2.3f}, {0.2f, 2, -1.5f}, 0b11)};
    const std::vector<LightCluster> tree = {{{0, 0, 1}, 0.9f, {0, 0, -1}, 1, 2, LIGHT_LEAF | 0, 0, 0, 0, 0},
                                            {{1, 0, -1}, 4, {0, 0, 1}, -1, 20, 2, 0, 0, 0, 0},
                                            {{3, 0, 0}, 2, {-0.6f, 0.8f, 0}, 0.8f, 9, LIGHT_LEAF | 1, 0.6f, 0, 0, 0},
                                            {{0, 0, -2}, 1, {0, 0, 1}, 1, 11, LIGHT_LEAF | 2, 0, 0, 0, 0}};
    const Swatch lamp;
    Scene scene = lamp.scene();
    scene.frame.features = FEATURE_TRIANGLE_LIGHTS;
    scene.frame.lighting = {0, 0, 0, 1, 1};
    scene.buffers[SLOT_LIGHTS] = address(lights);
    scene.buffers[SLOT_LIGHT_TREE] = address(tree);
    const auto density = [&](Vec3 w) {
        float sum = 0;
        Surface surface{};
        for (surface.light = 0; surface.light < lights.size(); ++surface.light) {
            if (meet(lights[surface.light], w, surface)) sum += light_pdf(scene, Receiver{}, w, surface);
        }
        return sum;
    };
    u32 agreeing = 0;
    const auto draw = [&](Random& random) {
        const float u_choice = random.number();
        const LightSample sample = sample_light(scene, Receiver{}, u_choice, random.pair());
        agreeing += fabsf(sample.pdf / density(sample.wi) - 1) < 1e-3f;
        return sample.wi;
    };
    CHECK(chi_square_on_sphere(draw, density, 30000) < CHI_SQUARE_LIMIT);
    CHECK(agreeing > 29990);
}

TEST(a_cluster_is_never_ruled_out_for_a_point_that_it_can_light) {
    Random random;
    Scene scene{};
    scene.frame.features = FEATURE_LAMPS;
    for (u32 i = 0; i < 40000; ++i) {
        const u8 beam = i % 2 ? random.bits() % BEAM_STEPS : 0;
        const Vec3 axis = random.direction(), facing = random.direction();
        const float spread = lesser(dot(axis, facing), 2 * random.number() - 1);
        const LightCluster cluster = {{}, 1, axis, spread, 1, 0, safe_sqrt(1 - square(spread)), 0, beam, 0};
        const Vec3 light = random.direction() * 0.99f;
        const Vec3 point = random.direction() * (1 + i % 20);
        if (dot(normalize(point - light), facing) > 1e-3f + 1.0f * beam / BEAM_STEPS)
            CHECK(importance(scene, cluster, {point, 0, 0, {}}) > 0);
    }
}

TEST(world_samples_follow_their_density_with_and_without_a_sun) {
    const std::vector<float> rows = {0.1f, 0.5f, 0.1f, 0.3f},
                             columns = {0.5f, 0.01f, 0.02f, 0.0f, 0.03f, 0.04f, 0.3f, 0.1f};
    std::vector<CdfEntry> tables;
    for (size_t row = 0; row < rows.size(); ++row) add_table(tables, columns);
    add_table(tables, rows);
    Scene scene{};
    scene.frame.features = FEATURE_WORLD_GRAPH;
    scene.buffers[SLOT_SKY_CDF] = address(tables);
    for (const float sun_chance : {0.0f, 0.4f}) {
        CASE("a sun's chance of %g", sun_chance);
        scene.frame.world = {0, 8, 4, 0, {0.6f, 0, 0.8f}, 0.2f, sun_chance, 1, {}};
        u32 agreeing = 0;
        const auto draw = [&](Random& random) {
            const float u_part = random.number();
            const WorldSample sample = sample_world_direction(scene, u_part, random.pair());
            agreeing += fabsf(sample.pdf / world_pdf(scene, sample.direction) - 1) < 1e-3f;
            return sample.direction;
        };
        CHECK(chi_square_on_sphere(draw, [&](Vec3 w) { return world_pdf(scene, w); }, 40000) < CHI_SQUARE_LIMIT);
        CHECK(agreeing > 39990);
    }
}

TEST(suns_the_world_and_the_tree_are_chosen_as_often_as_is_reported) {
    const auto sun = [](float irradiance) { return Light{{}, LIGHT_SUN, {0, 0, -1}, 0, {}, 0, splat(irradiance), 0}; };
    const std::vector<Light> lights = {sun(9), sun(0.01f)};
    const std::vector<LightCluster> tree = {{{0, 0, 2}, 0, {0, 0, 1}, -1, 4, LIGHT_LEAF | 2, 0, 0, 0, 0}};
    Scene scene{};
    scene.frame.features = FEATURE_WORLD_GRAPH | FEATURE_PUNCTUAL_LIGHTS;
    scene.frame.lighting = {2, 3, LIGHT_LEAF | 2, 4, 0.25f};
    scene.frame.world.width = 8;
    scene.frame.world.irradiance = 4;
    scene.buffers[SLOT_LIGHTS] = address(lights);
    scene.buffers[SLOT_LIGHT_TREE] = address(tree);
    constexpr u32 DRAWS = 10000;
    double counts[4] = {}, left_over[4] = {};
    for (u32 draw = 0; draw < DRAWS; ++draw) {
        const FirstChoice choice = choose_first(scene, Receiver{}, (draw + 0.5f) / DRAWS);
        CHECK(choice.chance == chance_of_choice(scene, Receiver{}, choice.index));
        counts[choice.index] += 1;
        left_over[choice.index] += choice.u;
    }
    const double roots[4] = {3, 0.1, 2, 1};
    for (u32 choice = 0; choice < 4; ++choice) {
        CHECK_NEAR(counts[choice] / DRAWS, (1 - EVEN_SHARE) * roots[choice] / 6.1 + EVEN_SHARE / 4, 1e-3);
        CHECK_NEAR(left_over[choice] / counts[choice], 0.5, 1e-2);
    }
}

TEST(guided_directions_follow_their_density_around_every_axis) {
    constexpr u32 SLOTS = SLOTS_PER_CELL;
    std::vector<Vec4> memory((sizeof(GuideHeader) + sizeof(GuideCell) + sizeof(GuideMoments)) / 16 + 2 * SLOTS);
    Scene scene{};
    scene.frame.guiding = {SLOTS, 1024, 1, 1};
    scene.guide = address(memory);
    const GuideMemory guide = guide_memory(scene);
    guide.header->cells = 1;
    guide.moments->count = 1 << 20;
    Random weights;
    for (u64& bin : guide.moments->bins) bin = u64{1} << weights.bits() % 8;
    tabulate_cell(scene, 0);
    for (u32 side = 0; side < 6; ++side) {
        CASE("side %u", side);
        const GuidePlace place = {{}, {1, CHANCE_STEPS, CHANCE_STEPS, 1}, side / 2, side % 2 ? -1.0f : 1.0f};
        const auto draw = [&](Random& random) { return sample_guide(scene, place, random.pair()); };
        const auto density = [&](Vec3 w) { return guide_pdf(scene, place, bin_of(place, w)); };
        CHECK(chi_square_on_sphere(draw, density, 40000) < CHI_SQUARE_LIMIT);
    }
}
