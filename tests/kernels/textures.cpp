// Texture filtering, and the parameter that each map drives.
#include "swatch.h"

constexpr float SRGB_128 = 0.2158605f;

static Vec4 read(const Swatch& swatch, Vec2 uv, Encoding encoding = Encoding::LINEAR) {
    return look_up_texture(swatch.scene(), 0, {uv, {0.9f, 0.5f}, {}}, encoding);
}

// Red is 0, 1/3, 2/3 and 1: along a row, or down a column.
static Swatch ramp(u32 flags, u32 width = 4) { return Swatch().mapped(MAP_COLOUR, {0, 85, 170, 255}, width, flags); }

TEST(texel_centres_are_exact_and_the_first_row_is_the_top) {
    const Swatch square = ramp(0, 2);
    CHECK_NEAR(read(square, {0.25f, 0.25f}).x, 0, 0);
    CHECK_NEAR(read(square, {0.75f, 0.25f}).x, 1 / 3.0, 1e-7);
    CHECK_NEAR(read(square, {0.75f, 0.75f}).x, 1, 0);
    CHECK_NEAR(read(square, {0.375f, 0.5f}).x, 0.25 / 3 + 0.5 * 2 / 3, 1e-7);
}

TEST(each_axis_wraps_in_its_own_mode) {
    const struct {
        u32 along_u, along_v;
        float coordinate, expected;
    } cases[] = {
        {0, 0, 0, 0.5f},
        {0, 0, 1.125f, 0},
        {0, 0, -0.125f, 1},
        {0, 0, 0.9375f, 0.75f},
        {TEXTURE_CLAMP_U, TEXTURE_CLAMP_V, -3, 0},
        {TEXTURE_CLAMP_U, TEXTURE_CLAMP_V, 1.3f, 1},
        {TEXTURE_MIRROR_U, TEXTURE_MIRROR_V, 1, 1},
        {TEXTURE_MIRROR_U, TEXTURE_MIRROR_V, 1.375f, 2 / 3.0f},
        {TEXTURE_MIRROR_U, TEXTURE_MIRROR_V, -0.375f, 1 / 3.0f},
        {TEXTURE_MIRROR_U, TEXTURE_MIRROR_V, 2.125f, 0},
        {TEXTURE_NEAREST, TEXTURE_NEAREST, 0.49f, 1 / 3.0f},
        {TEXTURE_NEAREST, TEXTURE_NEAREST, -1e-9f, 1},
    };
    for (const auto [along_u, along_v, coordinate, expected] : cases) {
        CASE("flags %#x at %g", along_u, coordinate);
        CHECK_NEAR(read(ramp(along_u), {coordinate, 0.3f}).x, expected, 1e-6);
        CHECK_NEAR(read(ramp(along_v, 1), {0.3f, coordinate}).x, expected, 1e-6);
    }
}

TEST(no_coordinate_reads_outside_the_image) {
    for (const float coordinate : {NAN, INFINITY, -INFINITY, 3e38f, -3e38f, 5e9f, -1e-30f, 0.0f, 1.0f, BELOW_ONE}) {
        for (const u32 size : {1u, 3u, 65536u, 0x1000003u}) {
            for (u32 mode = 0; mode < 6; ++mode) {
                CASE("%g in %u texels, mode %u", coordinate, size, mode);
                const TexelSpan span = texel_span(coordinate, size, mode % 3 == 1, mode % 3 == 2, mode >= 3);
                CHECK(span.first < size && span.second < size && span.blend >= 0 && span.blend < 1);
            }
        }
    }
}

TEST(texels_past_four_gigawords_are_reached) {
    Swatch swatch = ramp(TEXTURE_NEAREST);
    swatch.textures[0].grid.offset = 1ull << 33;
    Scene scene = swatch.scene();
    scene.buffers[SLOT_TEXELS] -= 4ull << 33;
    CHECK_NEAR(look_up_texture(scene, 0, {{0.9f, 0}, {}, {}}, Encoding::LINEAR).x, 1, 0);
}

TEST(srgb_is_decoded_before_it_is_blended_and_alpha_never_is) {
    const Swatch swatch = Swatch().mapped(MAP_COLOUR, {0x80808000, 0x808080ff}, 2);
    const Vec4 between = read(swatch, {0.5f, 0.5f}, Encoding::SRGB);
    CHECK_NEAR(rgb(between), (Vec3{0.5f, SRGB_128, SRGB_128}), 1e-7);
    CHECK_NEAR(between.w, 128 / 255.0, 1e-7);
}

TEST(sixteen_bit_texels_keep_their_precision) {
    const Swatch swatch =
        Swatch().mapped(MAP_COLOUR, {0, 0, 40000u << 16 | 1, 12345u << 16 | 65535}, 2, TEXTURE_16_BIT);
    CHECK_NEAR(rgb(read(swatch, {0.75f, 0})), (Vec3{1 / 65535.0f, 40000 / 65535.0f, 1}), 1e-7);
    const Vec4 decoded = read(swatch, {0.75f, 0}, Encoding::SRGB);
    CHECK_NEAR(rgb(decoded), (Vec3{1 / 65535.0f / 12.92f, powf((40000 / 65535.0f + 0.055f) / 1.055f, 2.4f), 1}), 1e-5);
    CHECK_NEAR(decoded.w, 12345 / 65535.0, 1e-7);
}

TEST(every_finite_half_is_decoded_exactly) {
    for (u32 code = 0; code < 0x7c00; ++code) {
        const float value = code < 0x400 ? ldexpf(code, -24) : ldexpf(0x400 | (code & 0x3ff), (code >> 10) - 25);
        CHECK(bits_of(decode_half(code)) == bits_of(value) && bits_of(decode_half(code | 0x8000)) == bits_of(-value));
    }
}

// The second texel of a row of two.
static Vec4 second_texel(std::vector<u32> words, u32 flags) {
    Swatch swatch = Swatch().mapped(MAP_COLOUR, words, 2, flags);
    swatch.textures[0].grid.height = 1;
    return read(swatch, {0.75f, 0.5f}, Encoding::SRGB);
}

TEST(each_layout_of_channels_gives_rgba) {
    const u32 eight = bits_of(8.0f), below = bits_of(-2.0f), quarter = bits_of(0.25f);
    const struct {
        u32 flags;
        std::vector<u32> words;
        Vec4 expected;
    } cases[] = {
        {TEXTURE_GREY | TEXTURE_NO_ALPHA, {0x8000}, {SRGB_128, SRGB_128, SRGB_128, 1}},
        {TEXTURE_GREY, {0x33800000}, {SRGB_128, SRGB_128, SRGB_128, 0.2f}},
        {TEXTURE_GREY | TEXTURE_16_BIT, {0, 0x33338080}, {SRGB_128, SRGB_128, SRGB_128, 0.2f}},
        {TEXTURE_GREY | TEXTURE_NO_ALPHA | TEXTURE_HALF, {0x48000000}, {8, 8, 8, 1}},
        {TEXTURE_NO_ALPHA | TEXTURE_HALF, {0, 0x48000000, 0x3400c000}, {8, -2, 0.25f, 1}},
        {TEXTURE_FLOAT, {0, 0, 0, 0, eight, below, quarter, eight}, {8, -2, 0.25f, 8}},
        {TEXTURE_FLOAT | TEXTURE_NOT_NEGATIVE, {0, 0, 0, 0, eight, below, quarter, eight}, {8, 0, 0.25f, 1}},
        {TEXTURE_FLOAT | TEXTURE_UNIT_RANGE, {0, 0, 0, 0, eight, below, quarter, below}, {1, 0, 0.25f, 0}},
    };
    for (const auto& [flags, words, expected] : cases) {
        CASE("flags %#x", flags);
        CHECK_NEAR(rgb(second_texel(words, flags)), rgb(expected), 1e-7);
        CHECK_NEAR(second_texel(words, flags).w, expected.w, 1e-7);
    }
}

TEST(a_coordinate_in_no_tile_of_a_set_gets_the_fallback) {
    // One row of tiles, of which only the second is there.
    std::vector<u32> words(UDIM_COLUMNS * sizeof(UdimTile) / 4 + 1, 0);
    const UdimTile tile{{words.size() - 1, 1, 1}, TEXTURE_GREY | TEXTURE_NO_ALPHA, {}};
    memcpy(&words[sizeof tile / 4], &tile, sizeof tile);
    words.back() = 0x33;
    Swatch swatch = Swatch().mapped(MAP_COLOUR, words, UDIM_COLUMNS, TEXTURE_UDIM);
    swatch.textures[0].grid.height = 1;
    swatch.textures[0].fallback = {7, 7, 7, 7};
    CHECK_NEAR(read(swatch, {1.5f, 0.5f}).z, 0.2, 1e-7);
    for (const float coordinate : {NAN, INFINITY, -INFINITY, 3e38f, -5e9f, -0.5f, 2.5f, 11.5f}) {
        CASE("%g", coordinate);
        CHECK(read(swatch, {coordinate, 0.5f}).z == 7 && read(swatch, {1.5f, coordinate}).z == 7);
    }
}

TEST(a_texture_chooses_its_coordinates_and_transforms_them) {
    CHECK_NEAR(read(ramp(TEXTURE_SECOND_UVS | TEXTURE_NEAREST), {0, 0}).x, 1, 0);
    Swatch swatch = ramp(TEXTURE_TRANSFORMED);
    swatch.textures[0].along_u = {0, 1};
    swatch.textures[0].along_v = {2, 0};
    swatch.textures[0].origin = {0.125f, 0};
    CHECK_NEAR(read(swatch, {0.1f, 0.25f}).x, 2 / 3.0, 1e-6);
}

TEST(alpha_is_the_factor_times_the_map_times_the_vertex) {
    Swatch leaf = Swatch().mapped(MAP_COLOUR, {0xcc000000});
    leaf.material.alpha = leaf.point.attributes.colour.w = 0.5f;
    const float alpha = opacity(leaf.scene(), 0, leaf.point.attributes);
    CHECK_NEAR(alpha, 0.2, 1e-7);
    leaf.with(MATERIAL_MASKED).material.alpha_cutoff = alpha;
    CHECK(opacity(leaf.scene(), 0, leaf.point.attributes) == 1);
    leaf.material.alpha_cutoff = 0.21f;
    CHECK(opacity(leaf.scene(), 0, leaf.point.attributes) == 0);
}

TEST(a_normal_map_follows_the_tangent_its_sign_its_scale_and_the_side) {
    // (0.6, 0.2, 1)
    Swatch swatch = Swatch().mapped(MAP_NORMAL, {0xffff99cc});
    swatch.point.tangent = {0, 3, 1};
    CHECK_NEAR(swatch.seen_from({0, 0, 1}).normal, normalize({-0.2f, 0.6f, 1}), 1e-6);
    CHECK_NEAR(swatch.seen_from({0, 0, -1}).normal, -normalize({-0.2f, 0.6f, 1}), 1e-6);
    swatch.point.bitangent_sign = -1;
    swatch.material.normal_scale = 2;
    CHECK_NEAR(swatch.seen_from({0, 0, 1}).normal, normalize({0.4f, 1.2f, 1}), 1e-6);
    for (const Vec3 useless : {Vec3{}, Vec3{0, 0, 1}}) {
        swatch.point.tangent = useless;
        CHECK_NEAR(swatch.seen_from({0, 0, 1}).normal, (Vec3{0, 0, 1}), 1e-6);
    }
}

TEST(the_coat_has_a_normal_of_its_own) {
    const Bsdf bsdf = Swatch().coated(0.2f).mapped(MAP_COAT_NORMAL, {0xffff99cc}).seen_from({0, 0, 1});
    CHECK_NEAR(bsdf.coat.ggx.normal, normalize({0.6f, 0.2f, 1}), 1e-6);
    CHECK_NEAR(bsdf.normal, (Vec3{0, 0, 1}), 0);
}

TEST(each_map_scales_its_factor_by_the_channel_that_gltf_names) {
    constexpr u32 TEXEL = 0xcc996633;
    static constexpr Vec4 LINEAR{0.2f, 0.4f, 0.6f, 0.8f};
    static constexpr Vec3 COLOUR{0.03310477f, 0.13286832f, 0.31854678f};
    const auto plain = [] {
        return Swatch()
            .metal(0.8f, 0.3f)
            .tinted(splat(0.5f))
            .transmitting(0.5f)
            .translucent(0.5f)
            .sheen(0.6f)
            .coated(0.7f)
            .iridescent(500, 1.8f)
            .brushed(0.9f);
    };
    const struct {
        u32 map;
        void (*scale)(Material&);
    } cases[] = {
        {MAP_COLOUR, [](Material& m) { m.base.colour = m.base.colour * COLOUR; }},
        {MAP_METALLIC, [](Material& m) { m.microfacets.metallic *= LINEAR.z; }},
        {MAP_ROUGHNESS, [](Material& m) { m.microfacets.roughness *= LINEAR.y; }},
        {MAP_SPECULAR, [](Material& m) { m.specular.amount *= LINEAR.w; }},
        {MAP_SPECULAR_COLOUR, [](Material& m) { m.specular.colour = m.specular.colour * COLOUR; }},
        {MAP_TRANSMISSION, [](Material& m) { m.glass.amount *= LINEAR.x; }},
        {MAP_TRANSLUCENCY, [](Material& m) { m.translucency.amount *= LINEAR.w; }},
        {MAP_TRANSLUCENCY_COLOUR, [](Material& m) { m.translucency.colour = COLOUR; }},
        {MAP_COAT, [](Material& m) { m.coat *= LINEAR.x; }},
        {MAP_COAT_ROUGHNESS, [](Material& m) { m.coat_roughness *= LINEAR.y; }},
        {MAP_SHEEN_COLOUR, [](Material& m) { m.sheen.colour = COLOUR; }},
        {MAP_SHEEN_ROUGHNESS, [](Material& m) { m.sheen.amount *= LINEAR.w; }},
        {MAP_FILM, [](Material& m) { m.film.amount *= LINEAR.x; }},
        {MAP_FILM_THICKNESS, [](Material& m) { m.film.thickness.y *= LINEAR.y; }},
        {MAP_ANISOTROPY, [](Material& m) { m.anisotropy *= LINEAR.z, m.anisotropy_turn = {-0.6f, -0.2f}; }},
    };
    for (const auto [map, scale] : cases) {
        CASE("map %u", map);
        const Swatch with_map = plain().mapped(map, {TEXEL});
        Swatch with_factor = plain();
        scale(with_factor.material);
        const Vec3 wo = at_cosine(0.6f), above = at_cosine(0.5f, 0.5f), below = at_cosine(-0.7f, 0.5f);
        const auto both = [&](const Swatch& swatch) { return swatch.value(wo, above) + swatch.value(wo, below); };
        CHECK_NEAR(both(with_map), both(with_factor), 1e-5);
        CHECK(length(both(with_map) - both(plain())) > 1e-4f);
    }
}
