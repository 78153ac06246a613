// A GPU's kernels are compiled without the features that a scene lacks, and must still give the CPU's bits.
#include "scene.h"

// The material's headers consult this instead of the compiled-in constant.
static u32 variant;
#define may_use(features) ((variant & (features)) != 0)

#include "swatch.h"

static std::vector<u32> results(const Swatch& swatch, u32 features) {
    variant = features;
    std::vector<u32> bits;
    Random random;
    for (u32 i = 0; i < 500; ++i) {
        const Bsdf bsdf = swatch.seen_from(random.direction());
        const BsdfValue lobes = swatch.towards(bsdf, random.direction());
        const float u_lobe = random.number();
        const BsdfSample drawn = swatch.draw(bsdf, u_lobe, random.pair());
        const Vec3 flags{float(bsdf.has_non_specular), 0, float(bsdf.is_solid)};
        for (const Vec3 v :
             {lobes.value, drawn.wi, drawn.weight, flags, Vec3{lobes.pdf, drawn.pdf, bsdf.chances.diffuse}}) {
            bits.insert(bits.end(), {bits_of(v.x), bits_of(v.y), bits_of(v.z)});
        }
    }
    return bits;
}

TEST(leaving_out_unused_features_changes_no_bit) {
    for (const float roughness : {0.0f, 0.4f}) {
        for (auto& [name, swatch] : every_kind(roughness, {0.9f, 0.5f, 0.1f})) {
            CASE("%s, roughness %g", name, roughness);
            swatch.tilted({0.2f, 0.1f, 1}).mapped(MAP_COLOUR, {0xff80c0e0, 0xff204060}, 2);
            const u32 own = swatch.material.base.flags;
            CHECK(results(swatch, own) == results(swatch, 0xffffffff));
            CHECK(results(swatch, own) != results(swatch, 0));
        }
    }
}
