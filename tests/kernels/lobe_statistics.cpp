// What must hold of every lobe of a node graph: it keeps energy, it is sampled as it says, and it stays finite.
#include "shaded.h"

constexpr Vec3 ORANGE{0.9f, 0.5f, 0.1f};

// As in Cycles, a layer's albedo is only an estimate, and the tables know nothing of films.
TEST(a_white_surface_nearly_vanishes_in_a_white_furnace) {
    for (const float roughness : {0.0f, 0.02f, 0.3f, 0.6f, 1.0f}) {
        for (const BsdfNode& node : lossless_nodes(roughness)) {
            for (const float cosine : {1.0f, 0.7f, 0.35f, -0.8f}) {
                CASE("%s, roughness %g, cosine %g", node.name, roughness, cosine);
                CHECK_NEAR(Shaded(cosine).with(node).albedo(), splat(1),
                           node.opcode == OP_PRINCIPLED || node.options & BSDF_FILM ? 0.03 : 0.012);
            }
        }
    }
}

TEST(no_lobe_gains_energy) {
    for (const float roughness : {0.0f, 0.3f, 1.0f}) {
        for (const BsdfNode& node : every_node(roughness)) {
            for (const float cosine : {0.9f, 0.3f, -0.6f}) {
                CASE("%s, roughness %g, cosine %g", node.name, roughness, cosine);
                CHECK(largest(Shaded(cosine).with(node, {1.0f, 0.5f, 0.0f}).albedo()) < 1.03f);
            }
        }
    }
}

static double sampling_score(const Shaded& shaded, float density_scale = 1) {
    const auto draw = [&](Random& random) {
        const float u_lobe = random.number();
        const LobeSample sample = sample_lobes(shaded.scene, shaded.point, shaded.closures, u_lobe, random.pair());
        return sample.label & (LABEL_DIFFUSE | LABEL_GLOSSY) ? sample.wi : Vec3{};
    };
    return chi_square_on_sphere(draw, [&](Vec3 wi) { return shaded.towards(wi).pdf * density_scale; }, 50000);
}

TEST(directions_follow_their_stated_density) {
    const struct {
        float roughness;
        float cosine;
        Vec3 normal;
    } views[] = {{0.4f, 0.8f, {0, 0, 1}}, {0.6f, 0.25f, {-0.5f, 0.2f, 1}}, {0.9f, -0.6f, {0, 0, 1}}};
    for (const auto [roughness, cosine, normal] : views) {
        for (const BsdfNode& node : every_node(roughness)) {
            CASE("%s, roughness %g, cosine %g", node.name, roughness, cosine);
            // The score needs some directions to count, and equal indices scatter none.
            CHECK(sampling_score(Shaded(cosine).with(node, ORANGE, 1, normal).with(LAMBERT, splat(0.2f))) <
                  CHI_SQUARE_LIMIT);
        }
    }
}

TEST(the_chi_square_test_notices_a_density_that_is_a_tenth_out) {
    CHECK(sampling_score(Shaded(0.6f).with({"", OP_GLOSSY, BSDF_BECKMANN, {0.5f}}), 1.1f) > CHI_SQUARE_LIMIT);
}

TEST(samples_carry_the_light_that_evaluating_every_direction_finds) {
    constexpr u32 ROWS = 150, COLUMNS = 200;
    for (const BsdfNode& node : every_node(0.6f)) {
        const Shaded shaded = Shaded(0.55f).with(node, ORANGE);
        if (shaded.closures.labels & LABEL_SINGULAR) continue;
        Vec3 sum{};
        for (u32 row = 0; row < ROWS; ++row) {
            for (u32 column = 0; column < COLUMNS; ++column) {
                const Vec3 wi = at_cosine((2 * row + 1.0f) / ROWS - 1, (column + 0.5f) / COLUMNS);
                sum = sum + total(shaded.towards(wi, Towards::LIGHT));
            }
        }
        CASE("%s", node.name);
        CHECK_NEAR(shaded.albedo(), sum * (4 * PI / (ROWS * COLUMNS)), 0.01);
    }
}

TEST(a_lobe_just_too_rough_to_be_a_mirror_is_as_bright_as_one) {
    const auto mirrors = every_node(0), polished = every_node(0.011f), sharpest = every_node(0.004f);
    for (u32 index = 0; index < mirrors.size(); ++index) {
        const Shaded mirror = Shaded(0.8f).with(mirrors[index], ORANGE);
        // Ashikhmin and Shirley's lobe does not become a perfect mirror.
        if (!(mirror.closures.labels & LABEL_SINGULAR) || mirrors[index].options & BSDF_ASHIKHMIN) continue;
        CASE("%s", mirrors[index].name);
        CHECK_NEAR(Shaded(0.8f).with(polished[index], ORANGE).albedo(), mirror.albedo(), 0.004);
        CHECK_NEAR(Shaded(0.8f).with(sharpest[index], ORANGE).albedo(), mirror.albedo(), 0.004);
    }
}

TEST(any_operands_give_finite_light_that_is_not_negative) {
    const float extremes[] = {0, 1, -1, 0.5f, 1e-7f, 0.005f, 1.0001f, 7, 1e30f, -1e30f, INFINITY, NAN};
    const auto is_light = [](Vec3 v) { return is_finite(average(v)) && v.x >= 0 && v.y >= 0 && v.z >= 0; };
    Random random;
    for (const BsdfNode& usual : every_node(0.5f)) {
        CASE("%s", usual.name);
        for (u32 trial = 0; trial < 3000; ++trial) {
            const auto spoilt = [&](float value) { return random.bits() % 3 ? value : extremes[random.bits() % 12]; };
            BsdfNode node = usual;
            for (float& operand : node.operands) operand = spoilt(operand);
            const Vec3 colour{spoilt(0.5f), spoilt(0.5f), spoilt(0.5f)}, normal{spoilt(0), spoilt(0), spoilt(1)};
            const float cosines[] = {1, 0.5f, 1e-3f, 1e-7f, -0.3f, -1};
            const Shaded shaded = Shaded(cosines[trial % 6]).with(node, colour, 1, normal);
            const Scattering value = shaded.towards(random.direction(), Towards::LIGHT);
            const float u_lobe = random.number();
            const Drawn drawn = shaded.draw(u_lobe, random.pair());
            CHECK(is_light(total(value)) && is_light(splat(value.pdf)) && is_light(drawn.weight));
            CHECK(drawn.sample.label == 0 || fabsf(length(drawn.sample.wi) - 1) < 1e-4f);
            CHECK((drawn.sample.label & ~shaded.closures.labels) == 0);
        }
    }
}

TEST(a_list_that_overflows_keeps_the_whole_bsdf_on_average) {
    constexpr u32 TRIALS = 20000;
    const std::vector<BsdfNode> nodes = every_node(0.7f);
    const Vec3 wi = at_cosine(0.5f, 0.5f);
    Vec3 whole{}, kept{};
    for (const BsdfNode& node : nodes) whole = whole + total(Shaded(0.6f).with(node, ORANGE).towards(wi));
    for (u32 trial = 0; trial < TRIALS; ++trial) {
        Shaded shaded(0.6f);
        shaded.point.sampler = make_sampler(1, 2, 3, trial);
        for (const BsdfNode& node : nodes) shaded.with(node, ORANGE);
        CHECK(shaded.closures.count == MAX_LOBES);
        kept = kept + total(shaded.towards(wi));
    }
    CHECK_NEAR(kept / TRIALS, whole, 0.01 * largest(whole));
}
