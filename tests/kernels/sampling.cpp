// The numbers that paths are made from: transcendentals, the Sobol sampler, pixel filters and sums.
#include <algorithm>

#include "camera.h"
#include "film.h"
#include "harness.h"
#include "sobol.h"

TEST(transcendentals_agree_with_the_c_library) {
    Random random;
    for (u32 i = 0; i < 20000; ++i) {
        const float turns = 8 * random.number() - 4;
        CHECK_NEAR(unit_circle(turns).x, cos(2 * M_PI * turns), 3e-7);
        CHECK_NEAR(unit_circle(turns).y, sin(2 * M_PI * turns), 3e-7);
        const Vec3 w = random.direction();
        CHECK_NEAR(turns_of(w.x, w.y), atan2(w.y, w.x) / (2 * M_PI), 1e-7);
        const float x = 240 * random.number() - 120;
        CHECK_NEAR(power_of_two(x) / exp2(double{x}), 1, 4e-7);
        CHECK_NEAR(binary_log(exp2f(x)), log2(double{exp2f(x)}), 2e-7 * fmax(fabs(x), 1));
    }
    CHECK(turns_of(0, 0) == 0 && power_of_two(-200) == 0 && is_finite(power_of_two(200)));
}

// The most points that any box of a grid holds, among `count` samples from `first`.
static u32 fullest_box(u32 first, u32 count, u32 stream, const u32 (&boxes)[4]) {
    std::vector<u32> points(boxes[0] * boxes[1] * boxes[2] * boxes[3]);
    for (u32 index = first; index < first + count; ++index) {
        const Vec4 u = draw(make_sampler(7, 12, 34, index), stream);
        const auto along = [&](float value, u32 axis) { return static_cast<u32>(value * boxes[axis]); };
        ++points[((along(u.x, 0) * boxes[1] + along(u.y, 1)) * boxes[2] + along(u.z, 2)) * boxes[3] + along(u.w, 3)];
    }
    return *std::max_element(points.begin(), points.end());
}

TEST(every_round_of_samples_is_stratified) {
    for (u32 first : {0u, 1024u, 3u << 16}) {
        for (u32 stream = 0; stream < 6; ++stream) {
            CASE("from sample %u, stream %u", first, stream);
            for (u32 across = 1; across <= 1024; across *= 2) {
                CHECK(fullest_box(first, 1024, stream, {across, 1024 / across, 1, 1}) == 1);
            }
            CHECK(fullest_box(first, 1024, stream, {1, 1, 1024, 1}) == 1);
            CHECK(fullest_box(first, 1024, stream, {1, 1, 1, 1024}) == 1);
            CHECK(fullest_box(first, 1024, stream, {8, 8, 8, 1}) == 2);
            CHECK(fullest_box(first, 1024, stream, {2, 4, 4, 4}) == 8);
        }
    }
}

TEST(one_sample_is_uniform_and_independent_over_pixels_and_streams) {
    for (u32 index : {0u, 1u, 200u}) {
        std::vector<double> observed(4 * 4 * 4 * 4 * 4), expected(observed.size(), 256.0 * 256 / observed.size());
        for (u32 pixel = 0; pixel < 256 * 256; ++pixel) {
            const Sampler sampler = make_sampler(0, pixel % 256, pixel / 256, index);
            const Vec4 u = draw(sampler, 1);
            u32 box = 0;
            for (float value : {u.x, u.y, u.z, u.w, draw(sampler, 2).x}) box = 4 * box + static_cast<u32>(4 * value);
            ++observed[box];
        }
        CHECK(chi_square_score(observed, expected) < CHI_SQUARE_LIMIT);
    }
}

template <typename Shape>
static double filter_score(u32 filter, Shape shape) {
    constexpr u32 BINS = 80, FINE = 16, SAMPLES = 200000;
    std::vector<double> observed(BINS), expected(BINS);
    double total = 0;
    for (u32 i = 0; i < BINS * FINE; ++i) {
        const double height = shape((i + 0.5) / (BINS * FINE) * 4 - 2);
        expected[i / FINE] += height;
        total += height;
    }
    for (double& count : expected) count *= SAMPLES / total;
    Random random;
    for (u32 i = 0; i < SAMPLES; ++i) {
        const Vec2 offset = sample_filter(filter, random.pair());
        ++observed.at(((i % 2 ? offset.x : offset.y) + 2) / 4 * BINS);
    }
    return chi_square_score(observed, expected);
}

TEST(pixel_filters_have_their_shapes) {
    CHECK(filter_score(FILTER_BOX, [](double x) { return fabs(x) < 0.5; }) < CHI_SQUARE_LIMIT);
    CHECK(filter_score(FILTER_GAUSSIAN, [](double x) { return exp(-2 * x * x); }) < CHI_SQUARE_LIMIT);
    const auto blackman_harris = [](double x) {
        const double angle = 2 * M_PI * (x / 3 + 0.5);
        const double window = 0.35875 - 0.48829 * cos(angle) + 0.14128 * cos(2 * angle) - 0.01168 * cos(3 * angle);
        return fabs(x) < 1.5 ? window : 0;
    };
    CHECK(filter_score(FILTER_BLACKMAN_HARRIS, blackman_harris) < CHI_SQUARE_LIMIT);
}

TEST(a_sample_that_is_not_finite_is_counted_and_never_summed) {
    Sums sums = {};
    add_sample(sums, {1.0f, 0.5f, 0x1p-24f});
    add_sample(sums, {1.0f, NAN, 1.0f});
    add_sample(sums, {1.0f, 1.0f, INFINITY});
    CHECK(sums.words[0] == 1 << 24 && sums.words[1] == 1 << 23 && sums.words[2] == 1 && sums.words[3] == 2);
}

TEST(sums_saturate_and_never_wrap) {
    Sums sums = {};
    for (u32 i = 0; i < 3; ++i) add_sample(sums, {1e30f, 0x1p39f, 0x1p38f});
    CHECK(sums.words[0] == SATURATED && sums.words[1] == SATURATED && sums.words[2] == 3ull << 62);
}

TEST(a_panorama_finds_the_place_that_sees_a_direction) {
    Random random;
    for (u32 mapping = 0; mapping <= PANORAMA_POLYNOMIAL; ++mapping) {
        const float side = mapping >= PANORAMA_EQUISOLID ? 1.0f : 0.24f;
        const Panorama lens = {
            mapping, 0.45f, {-0.4f * side, side / 2}, {side / 64, -side / 48}, {0, 0.8f, 0.2f, 0.1f}};
        u32 seen = 0;
        for (u32 i = 0; i < 2000; ++i) {
            const Vec2 place = {64 * random.number(), 48 * random.number()};
            const Vec3 direction = panorama_direction(lens, place);
            if (length(direction) == 0) continue;
            ++seen;
            CHECK_NEAR(length(direction), 1, 1e-6);
            CHECK_NEAR(distance_from_middle(panorama_place(lens, direction * 3) - place), 0, 1e-3);
        }
        CHECK(mapping >= PANORAMA_EQUISOLID ? seen > 800 && seen < 1500 : seen == 2000);
    }
}

TEST(motion_across_a_panoramas_seam_goes_the_short_way) {
    const Panorama lens = {PANORAMA_EQUIRECTANGULAR, 0, {-0.5f, 0.25f}, {1.0f / 64, -0.5f / 32}, {}};
    const Vec2 moved = panorama_displacement(lens, panorama_direction(lens, {63, 9}), panorama_direction(lens, {2, 8}));
    CHECK_NEAR(moved.x, 3, 1e-3);
    CHECK_NEAR(moved.y, 1, 1e-3);
}
