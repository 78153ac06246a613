// A point on a surface that faces +z, and the BSDF nodes that are run there, for the tests of kernels/lobes.
#pragma once
#include "harness.h"
#include "shader/closures/run.h"
#include "shader/closures/scattering.h"
#include "shader/closures/summary.h"
#include "tables.h"

// One instruction, with operands as kernels/layout/shader/closures.h lists them, less the normal and the colour.
struct BsdfNode {
    const char* name;
    u32 opcode;
    u32 options;
    std::vector<float> operands;
};

inline Vec3 at_cosine(float cosine, float turns = 0.07f) {
    const Vec2 around = unit_circle(turns) * safe_sqrt(1 - square(cosine));
    return {around.x, around.y, cosine};
}

struct Drawn {
    LobeSample sample;
    // Value over density, or zero if there is no sample.
    Vec3 weight;
};

struct Shaded {
    Scene scene{};
    ShadingPoint point{};
    Closures closures{};

    // A negative cosine is on the back.
    explicit Shaded(float cosine) {
        scene.buffers[SLOT_TABLES] = reinterpret_cast<u64>(&shipped_tables());
        point.normal = point.geometric_normal = {0, 0, 1};
        point.wo = at_cosine(fabsf(cosine));
        point.is_backfacing = cosine < 0;
    }

    Shaded& with(const BsdfNode& node, Vec3 colour = splat(1), float weight = 1, Vec3 normal = {0, 0, 1}) {
        std::vector<u32> words{bits_of(weight), node.options | BSDF_NORMAL};
        for (const float part : {normal.x, normal.y, normal.z, colour.x, colour.y, colour.z})
            words.push_back(bits_of(part));
        for (const float operand : node.operands) words.push_back(bits_of(operand));
        run_closure(scene, point, {node.opcode, words.data(), 0, nullptr}, closures);
        return *this;
    }

    Scattering towards(Vec3 wi, Towards purpose = Towards::NEXT_RAY, u32 hidden_from = 0) const {
        return evaluate_lobes(scene, point, closures, wi, purpose, hidden_from);
    }

    Drawn draw(float u_lobe, Vec2 u) const {
        const LobeSample sample = sample_lobes(scene, point, closures, u_lobe, u);
        if (sample.label == 0 || sample.label & LABEL_SINGULAR) return {sample, sample.delta_weight};
        const Scattering value = towards(sample.wi);
        return {sample, value.pdf > 1e-30f ? total(value) / value.pdf : Vec3{}};
    }

    // The share of the energy that leaves in any direction, from a lattice of samples.
    Vec3 albedo() const {
        constexpr u32 SAMPLES = 4096;
        Vec3 sum{};
        for (u32 i = 0; i < SAMPLES; ++i) {
            const auto spread = [&](u32 step) { return static_cast<float>((i * step + 0x80000000) >> 8) * 0x1p-24f; };
            sum = sum + draw((i + 0.5f) / SAMPLES, {spread(0xc13fa9a9), spread(0x91e10da5)}).weight;
        }
        return sum / SAMPLES;
    }
};

inline const BsdfNode LAMBERT{"Lambert", OP_DIFFUSE, 0, {}};

// The nodes that lose no light if their colour is white.
inline std::vector<BsdfNode> lossless_nodes(float r) {
    constexpr u32 ALL = BSDF_MULTISCATTER;
    return {
        LAMBERT,
        {"Oren-Nayar", OP_DIFFUSE, BSDF_DIFFUSE_ROUGHNESS, {r}},
        {"translucent", OP_TRANSLUCENT, 0, {}},
        {"multiscatter glossy", OP_GLOSSY, ALL, {r}},
        {"multiscatter metallic", OP_METALLIC, ALL, {r, 1, 1, 1}},
        {"multiscatter glass", OP_GLASS, ALL, {r, 1.5f}},
        {"multiscatter bubble", OP_GLASS, ALL | BSDF_FILM, {r, 1.33f, 300, 1.4f}},
        {"plastic", OP_PRINCIPLED, ALL, {r, 1, 1, 1, 1.5f, 0.5f}},
        {"half metal", OP_PRINCIPLED, ALL | BSDF_METAL, {r, 1, 1, 1, 0.5f, 1.5f, 0.8f}},
        {"half glass", OP_PRINCIPLED, ALL | BSDF_TRANSMISSION, {r, 1, 1, 1, 1.5f, 0.5f, 0.5f}},
        {"coated cloth",
         OP_PRINCIPLED,
         ALL | BSDF_SHEEN | BSDF_COAT,
         {1, 1, 1, 1, r, 1, 1, 1, 1, r, 1.5f, r, 1, 1, 1, 1.5f, 0.5f}},
    };
}

// Every model of lobe, and every option of each.
inline std::vector<BsdfNode> every_node(float r) {
    std::vector<BsdfNode> nodes = lossless_nodes(r);
    nodes.insert(
        nodes.end(),
        {
            {"GGX", OP_GLOSSY, 0, {r}},
            {"brushed GGX", OP_GLOSSY, BSDF_ANISOTROPY, {r, 0.4f, 0.1f, 1, 0, 0}},
            {"Beckmann", OP_GLOSSY, BSDF_BECKMANN, {r}},
            {"brushed Beckmann", OP_GLOSSY, BSDF_BECKMANN | BSDF_ANISOTROPY, {r, -0.4f, 0.3f, 1, 0, 0}},
            {"Ashikhmin-Shirley", OP_GLOSSY, BSDF_ASHIKHMIN, {r}},
            {"brushed Ashikhmin-Shirley", OP_GLOSSY, BSDF_ASHIKHMIN | BSDF_ANISOTROPY, {r, 0.4f, 0.2f, 1, 0, 0}},
            {"oxidised metal", OP_METALLIC, BSDF_FILM | BSDF_ANISOTROPY, {r, 0.5f, 0, 1, 0, 0, 1, 0.5f, 0.2f, 200, 2}},
            {"conductor", OP_METALLIC, BSDF_CONDUCTOR | BSDF_MULTISCATTER, {r, 3, 2.5f, 2}},
            {"Beckmann glass", OP_GLASS, BSDF_BECKMANN, {r, 1.8f}},
            {"air", OP_GLASS, 0, {r, 1}},
            {"refraction", OP_REFRACTION, 0, {r, 1.5f}},
            {"Beckmann refraction", OP_REFRACTION, BSDF_BECKMANN, {r, 0.7f}},
            {"microfibres", OP_SHEEN, 0, {r}},
            {"portal", OP_PORTAL, 0, {1, 2, 3, 0, 1, 0}},
            {"velvet", OP_VELVET, 0, {r}},
            {"diffuse toon", OP_DIFFUSE_TOON, 0, {r, 0.25f}},
            {"glossy toon", OP_GLOSSY_TOON, 0, {r, 0.25f}},
        });
    return nodes;
}
