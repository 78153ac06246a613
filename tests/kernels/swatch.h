// A scene of one material, on a surface that faces +z, for the tests of kernels/material.
#pragma once
#include "harness.h"
#include "material/material.h"
#include "tables.h"

struct BsdfSample {
    Vec3 wi;
    // Value over density, or zero if there is no sample.
    Vec3 weight;
    // As `evaluate` gives it, or 0 for a delta lobe.
    float pdf;
    float eta;
};

// What `scatter` in integrator/scatter.h makes of a direction, with no guide and no roulette.
INLINE BsdfSample sample(const Scene& scene, const Bsdf& bsdf, float u_lobe, Vec2 u) {
    const DirectionSample direction = sample_direction(scene, bsdf, u_lobe, u);
    if (!direction.valid) return {direction.wi, {}, 0.0f, 1.0f};
    if (direction.delta) return {direction.wi, direction.delta_weight, 0.0f, direction.eta};
    const BsdfValue lobes = evaluate(scene, bsdf, direction.wi);
    if (!(lobes.pdf > 1e-30f)) return {direction.wi, {}, 0.0f, 1.0f};
    return {direction.wi, lobes.value / lobes.pdf, lobes.pdf, direction.eta};
}

// It starts as white Lambertian paint. Each method adds to it, as src/pack/materials/surfaces.rs would.
struct Swatch {
    Material material{};
    SurfacePoint point{};
    std::vector<Texture> textures;
    std::vector<u32> texels;

    explicit Swatch(Vec3 colour = splat(1)) {
        material.base.colour = colour;
        material.alpha = material.normal_scale = material.coat_normal_scale = 1;
        for (u32& map : material.maps) map = NONE;
        point.geometric_normal = point.normal = {0, 0, 1};
        point.tangent = {1, 0, 0};
        point.bitangent_sign = 1;
        point.attributes.colour = {1, 1, 1, 1};
    }

    Swatch& with(u32 flags) {
        material.base.flags |= flags;
        return *this;
    }

    Swatch& glossy(float roughness, float eta = 1.5f, float weight = 1) {
        const double contrast = (eta - 1.0) / (eta + 1.0);
        material.microfacets = {0, roughness, eta, static_cast<float>(sqrt(180 * contrast))};
        material.specular = {splat(contrast * contrast), weight};
        return with(FEATURE_SPECULAR);
    }

    Swatch& tinted(Vec3 head_on) {
        material.specular.colour = head_on;
        return with(FEATURE_SPECULAR_COLOUR);
    }

    Swatch& metal(float roughness, float metallic = 1) {
        glossy(roughness).material.microfacets.metallic = metallic;
        return *this;
    }

    Swatch& transmitting(float weight = 1) {
        material.glass.amount = weight;
        return with(FEATURE_TRANSMISSION | (material.microfacets.roughness > 0 ? FEATURE_ROUGH_TRANSMISSION : 0));
    }

    Swatch& glass(float roughness, float eta = 1.5f) {
        return glossy(roughness, eta).transmitting().with(MATERIAL_SOLID);
    }

    Swatch& translucent(float weight, Vec3 colour = splat(1)) {
        material.translucency = {colour, weight};
        return with(FEATURE_TRANSLUCENCY);
    }

    Swatch& coated(float roughness, float weight = 1) {
        material.coat = weight;
        material.coat_roughness = roughness;
        return with(FEATURE_COAT);
    }

    Swatch& sheen(float roughness, Vec3 colour = splat(1)) {
        material.sheen = {colour, roughness};
        return with(FEATURE_SHEEN);
    }

    Swatch& brushed(float strength, float turns = 0) {
        material.anisotropy = strength;
        material.anisotropy_turn = unit_circle(turns);
        return with(FEATURE_ANISOTROPY | (material.glass.amount > 0 ? FEATURE_ROUGH_TRANSMISSION : 0));
    }

    Swatch& iridescent(float nanometres, float eta = 1.3f, float weight = 1) {
        material.film = {weight, eta, {0, nanometres}};
        return with(FEATURE_IRIDESCENCE);
    }

    // Each word is 0xAABBGGRR.
    Swatch& mapped(u32 map, std::vector<u32> words, u32 width = 1, u32 flags = 0) {
        const u32 height = words.size() / width / (flags & TEXTURE_16_BIT ? 2 : 1);
        material.maps[map] = textures.size();
        textures.push_back({{texels.size(), width, height}, flags, 0, {1, 0}, {0, 1}, {0, 0}, {}});
        texels.insert(texels.end(), words.begin(), words.end());
        const u32 own_features[] = {FEATURE_COLOUR_MAP, FEATURE_EMISSION_MAP, FEATURE_NORMAL_MAP};
        return with(map <= MAP_NORMAL ? own_features[map] : FEATURE_OTHER_MAPS);
    }

    Swatch& tilted(Vec3 normal) {
        point.normal = normalize(normal);
        return *this;
    }

    Scene scene() const {
        Scene scene{};
        scene.buffers[SLOT_MATERIALS] = reinterpret_cast<u64>(&material);
        scene.buffers[SLOT_TEXTURES] = reinterpret_cast<u64>(textures.data());
        scene.buffers[SLOT_TEXELS] = reinterpret_cast<u64>(texels.data());
        scene.buffers[SLOT_TABLES] = reinterpret_cast<u64>(&shipped_tables());
        return scene;
    }

    // Kept out of line, so that each program compiles the material once.
    [[gnu::noinline]] Bsdf seen_from(Vec3 wo) const {
        return make_bsdf(scene(), material_inputs(scene(), point), point.geometric_normal, wo);
    }
    [[gnu::noinline]] BsdfValue towards(const Bsdf& bsdf, Vec3 wi) const { return evaluate(scene(), bsdf, wi); }
    [[gnu::noinline]] BsdfSample draw(const Bsdf& bsdf, float u_lobe, Vec2 u) const {
        return sample(scene(), bsdf, u_lobe, u);
    }

    Vec3 value(Vec3 wo, Vec3 wi) const { return towards(seen_from(wo), wi).value; }

    // The share of the energy that leaves in any direction, from a lattice of samples.
    Vec3 albedo(Vec3 wo) const {
        constexpr u32 SAMPLES = 8192;
        const Bsdf bsdf = seen_from(wo);
        Vec3 sum{};
        for (u32 i = 0; i < SAMPLES; ++i) {
            const auto spread = [&](u32 step) { return static_cast<float>((i * step + 0x80000000) >> 8) * 0x1p-24f; };
            const BsdfSample drawn = draw(bsdf, (i + 0.5f) / SAMPLES, {spread(0xc13fa9a9), spread(0x91e10da5)});
            sum = sum + drawn.weight;
        }
        return sum / SAMPLES;
    }
};

// A negative cosine is on the back.
inline Vec3 at_cosine(float cosine, float turns = 0.07f) {
    const Vec2 around = unit_circle(turns) * safe_sqrt(1 - square(cosine));
    return {around.x, around.y, cosine};
}

struct NamedSwatch {
    const char* name;
    Swatch swatch;
};

// Every lobe, alone and stacked, with nothing that absorbs if `colour` is white.
inline std::vector<NamedSwatch> every_kind(float roughness, Vec3 colour = splat(1)) {
    const auto paint = [&] { return Swatch(colour); };
    return {
        {"paint", paint()},
        {"plastic", paint().glossy(roughness)},
        {"dull plastic", paint().glossy(roughness, 1.23f, 0.5f)},
        {"dense plastic", paint().glossy(roughness, 3.5f)},
        {"mirrored plastic", paint().glossy(roughness).tinted(splat(0.9f))},
        {"metal", paint().metal(roughness)},
        {"iridescent metal", paint().metal(roughness).iridescent(300)},
        {"half metal", paint().metal(roughness, 0.5f)},
        {"glass", paint().glass(roughness)},
        {"water", paint().glass(roughness, 1.33f)},
        {"diamond", paint().glass(roughness, 2.42f)},
        {"air", paint().glass(roughness, 1.0f)},
        {"glass without reflection", paint().glossy(roughness, 1.5f, 0).transmitting().with(MATERIAL_SOLID)},
        {"half glass", paint().glass(roughness).transmitting(0.5f)},
        {"thin glass", paint().glossy(roughness).transmitting()},
        {"paper", paint().translucent(0.4f)},
        {"leaf", paint().glossy(roughness).translucent(0.7f)},
        {"coated paint", paint().coated(roughness)},
        {"coated metal", paint().metal(0.5f).coated(roughness, 0.8f)},
        {"velvet", paint().sheen(roughness)},
        {"brushed metal", paint().metal(roughness).brushed(0.65f, 0.2f)},
        {"fully brushed metal", paint().metal(roughness).brushed(1)},
        {"brushed plastic", paint().glossy(roughness, 1.7f).brushed(0.8f, 0.3f)},
        {"everything",
         paint().metal(roughness, 0.3f).transmitting(0.5f).translucent(0.5f).sheen(0.6f).coated(0.4f).brushed(0.5f)},
    };
}
