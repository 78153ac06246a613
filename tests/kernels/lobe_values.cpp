// The lobes of node graphs against closed forms, and the rules of Cycles that they keep.
#include <complex>

#include "scene.h"

// A GPU's kernels are compiled without the features that a scene lacks. The lobes consult this instead.
static Features variant = ~Features{0};
#define may_use(features) ((variant & (features)) != 0)

#include "shaded.h"

constexpr Vec3 ORANGE{0.9f, 0.5f, 0.1f};
static const BsdfNode MIRROR{"mirror", OP_GLOSSY, 0, {0}};
static const BsdfNode GLASS{"glass", OP_GLASS, 0, {0, 1.5f}};

// Airy's closed form for one wavelength. At a thickness of 0 it is Fresnel's equations.
static double airy(double cosine, double film, double nanometres, std::complex<double> base, double wavelength) {
    using Complex = std::complex<double>;
    const Complex inner = sqrt(Complex(film * film - 1 + cosine * cosine)),
                  last = sqrt(base * base - 1.0 + cosine * cosine);
    const Complex delay = exp(Complex(0, 4 * M_PI * nanometres / wavelength) * inner);
    const auto polarised = [&](Complex b, Complex c) {
        const Complex upper = (cosine - b) / (cosine + b), lower = (b - c) / (b + c) * delay;
        return std::norm((upper + lower) / (1.0 + upper * lower));
    };
    return 0.5 * (polarised(inner, last) + polarised(inner / (film * film), last / (base * base)));
}

TEST(smooth_glass_parts_light_by_fresnel_and_bends_it_by_snell) {
    for (const float cosine : {1.0f, 0.5f, 0.1f, -0.9f}) {
        const Shaded glass = Shaded(cosine).with(GLASS);
        const double eta = cosine > 0 ? 1.5 : 1 / 1.5, reflectance = airy(fabs(cosine), 1, 0, eta, 1);
        CASE("cosine %g", cosine);
        CHECK(glass.draw(reflectance - 1e-4, {}).sample.label == LABEL_SINGULAR);
        const Drawn through = glass.draw(reflectance + 1e-4, {});
        CHECK(through.sample.label == (LABEL_SINGULAR | LABEL_TRANSMIT));
        CHECK_NEAR(through.sample.wi.x * eta, -glass.point.wo.x, 1e-6);
        CHECK_NEAR(through.weight, splat(1), 1e-5);
    }
    CHECK(Shaded(-0.7f).with(GLASS).draw(0.99f, {}).sample.label == LABEL_SINGULAR);
    CHECK_NEAR(Shaded(-0.7f).with({"", OP_REFRACTION, 0, {0, 1.5f}}).albedo(), splat(0), 0);
}

TEST(a_conductor_reflects_by_its_complex_index_and_f82_by_its_two_colours) {
    for (const float cosine : {1.0f, 0.6f, 0.1f}) {
        const Vec3 gold = Shaded(cosine)
                              .with({"", OP_METALLIC, BSDF_CONDUCTOR, {0, 3.4f, 2.3f, 1.8f}}, {0.18f, 0.42f, 1.37f})
                              .albedo();
        CHECK_NEAR(gold.x, airy(cosine, 1, 0, {0.18, 3.4}, 1), 1e-4);
        CHECK_NEAR(gold.z, airy(cosine, 1, 0, {1.37, 1.8}, 1), 1e-4);
    }
    const BsdfNode tinted{"", OP_METALLIC, 0, {0, 0.5f, 0.5f, 0.5f}};
    CHECK_NEAR(Shaded(1).with(tinted, ORANGE).albedo(), ORANGE, 1e-4);
    CHECK_NEAR(Shaded(1.0f / 7).with(tinted, ORANGE).albedo(), mix(ORANGE, splat(1), powf(6.0f / 7, 5)) * 0.5f, 1e-4);
}

// A thin film's reflectance changes slowly over the spectrum, so green's is nearly that of one wavelength.
TEST(a_thin_film_follows_airys_formula_and_a_thick_one_is_grey) {
    const Scene scene = Shaded(1).scene;
    for (const Vec2 base : {Vec2{1.0f, 0}, Vec2{2.4f, 0}, Vec2{2.7f, 3.2f}}) {
        for (const float cosine : {1.0f, 0.6f}) {
            for (const float nanometres : {5.0f, 40.0f, 90.0f}) {
                CASE("base %g, cosine %g, %g nm", base.x, cosine, nanometres);
                const double expected = airy(cosine, 1.5, nanometres, {base.x, base.y}, 539);
                CHECK_NEAR(film_reflectance(scene, {nanometres, 1.5f}, base, -1, cosine, 1), expected,
                           0.03 * expected + 1e-3);
            }
        }
    }
    for (u32 channel = 0; channel < 3; ++channel)
        CHECK_NEAR(film_reflectance(scene, {5000, 1.5f}, {1, 0}, -1, 1, channel), 0.08 / 1.04, 1e-3);
}

TEST(a_coat_tints_and_dims_the_emission_under_it) {
    const BsdfNode coat{"", OP_COVERED_EMISSION, BSDF_COAT, {1, 1, 0.5f, 0.25f, 0, 1.5f}};
    const Shaded lamp = Shaded(1).with(coat, splat(10));
    CHECK_NEAR(lamp.closures.emission, (Vec3{9.6f, 4.8f, 2.4f}), 1e-3);
    CHECK(lamp.closures.count == 0);
}

TEST(the_caustics_switches_leave_out_reflection_or_refraction) {
    const auto summary = [](u32 flags) {
        Shaded shaded(1);
        shaded.point.path.flags = flags;
        shaded.with(GLASS).with(MIRROR).with(LAMBERT);
        const LobeSummary lobes = summarise_lobes(shaded.scene, shaded.point, shaded.closures);
        CHECK_NEAR(shaded.albedo(), lobes.diffuse + lobes.glossy + lobes.transmission, 2e-3);
        return Vec3{lobes.diffuse.x, lobes.glossy.x, lobes.transmission.x};
    };
    CHECK_NEAR(summary(0), (Vec3{1, 1.04f, 0.96f}), 1e-4);
    CHECK_NEAR(summary(PATH_NO_REFLECTIVE_CAUSTICS), (Vec3{1, 0, 0.96f}), 1e-4);
    CHECK_NEAR(summary(PATH_NO_REFRACTIVE_CAUSTICS), (Vec3{1, 1.04f, 0}), 1e-4);
}

TEST(a_blurred_mirror_is_a_rough_one) {
    Shaded blurred = Shaded(0.7f).with(MIRROR);
    CHECK(!has_non_specular(blurred.closures));
    blur_lobes(blurred.closures, 0.25f);
    const Vec3 wi = at_cosine(0.6f, 0.55f);
    CHECK(has_non_specular(blurred.closures));
    CHECK_NEAR(blurred.towards(wi).glossy, Shaded(0.7f).with({"", OP_GLOSSY, 0, {0.5f}}).towards(wi).glossy, 1e-6);
}

TEST(a_light_that_is_hidden_from_a_lobe_keeps_its_density) {
    const Shaded both = Shaded(0.7f).with(LAMBERT).with({"", OP_GLOSSY, 0, {0.5f}});
    const Vec3 wi = at_cosine(0.6f, 0.55f);
    const Scattering all = both.towards(wi, Towards::LIGHT), some = both.towards(wi, Towards::LIGHT, RAY_GLOSSY);
    CHECK(all.glossy.x > 0 && some.pdf == all.pdf);
    CHECK_NEAR(total(some), all.diffuse, 0);
}

TEST(a_leaning_mirror_still_reflects_outwards_unless_correction_is_off) {
    const Vec3 away{-1, 0, 1};
    CHECK_NEAR(Shaded(0.5f).with(MIRROR, splat(1), 1, away).draw(0, {}).sample.wi.z, 0.01, 1e-5);
    CHECK_NEAR(Shaded(0.5f).with({"", OP_GLOSSY, BSDF_UNCORRECTED, {0}}, splat(1), 1, away).albedo(), splat(0), 0);
}

TEST(light_on_a_bump_fades_out_at_the_smooth_surfaces_terminator) {
    const Shaded bumped = Shaded(1).with(LAMBERT, splat(1), 1, {1, 0, 1});
    const auto share = [&](float cosine) {
        const Vec3 wi = at_cosine(cosine, 0);
        return bumped.towards(wi, Towards::LIGHT).diffuse.x * PI / dot(wi, normalize({1, 0, 1}));
    };
    CHECK_NEAR((Vec3{share(1), share(1e-4f), share(-0.1f)}), (Vec3{1, 0, 0}), 1e-3);
    CHECK_NEAR(share(0.5f), 2 / (1 + sqrt(1 + 0.125 * 3)), 1e-5);
}

// As src/shader/blender/closures asks for them.
static Features features_of(const BsdfNode& node) {
    const auto where = [&](u32 options, bool also, Features feature) {
        return node.options & options || also ? feature : 0;
    };
    const bool is_rare = node.opcode == OP_PORTAL || node.opcode == OP_VELVET || node.opcode == OP_DIFFUSE_TOON ||
                         node.opcode == OP_GLOSSY_TOON;
    return FEATURE_GRAPHS |
           where(BSDF_TRANSMISSION, node.opcode == OP_GLASS || node.opcode == OP_REFRACTION, FEATURE_GLASS_LOBES) |
           where(BSDF_SHEEN | BSDF_COAT, node.opcode == OP_SHEEN, FEATURE_COVER_LOBES) |
           where(BSDF_ANISOTROPY, false, FEATURE_ANISOTROPIC_LOBES) |
           where(BSDF_DIFFUSE_ROUGHNESS, false, FEATURE_OREN_NAYAR_LOBES) |
           where(BSDF_BECKMANN, false, FEATURE_BECKMANN_LOBES) | where(BSDF_FILM, false, FEATURE_FILM_LOBES) |
           where(BSDF_ASHIKHMIN | BSDF_CONDUCTOR, is_rare, FEATURE_RARE_LOBES);
}

static std::vector<u32> results(const BsdfNode& node, Features features) {
    variant = features;
    std::vector<u32> bits;
    Random random;
    for (u32 i = 0; i < 200; ++i) {
        const Shaded shaded = Shaded(random.direction().z).with(node, ORANGE, 1, {0.2f, 0.1f, 1});
        const Scattering value = shaded.towards(random.direction(), Towards::LIGHT);
        const float u_lobe = random.number();
        const Drawn drawn = shaded.draw(u_lobe, random.pair());
        for (const Vec3 v : {total(value), drawn.sample.wi, drawn.weight, splat(value.pdf)})
            bits.insert(bits.end(), {bits_of(v.x), bits_of(v.y), bits_of(v.z)});
    }
    variant = ~Features{0};
    return bits;
}

TEST(leaving_out_unused_features_changes_no_bit) {
    for (const float roughness : {0.0f, 0.4f}) {
        for (const BsdfNode& node : every_node(roughness)) {
            CASE("%s, roughness %g", node.name, roughness);
            CHECK(results(node, features_of(node)) == results(node, ~Features{0}));
        }
    }
    CHECK(results(GLASS, FEATURE_GRAPHS) != results(GLASS, ~Features{0}));
}
