// What the kernels' test programs share. Each .cpp here is one program, run by tests/suite/pictures/kernels.rs.
// An argument to the program selects the tests whose names contain it.
#pragma once
#include <stdarg.h>
#include <stdio.h>

#include <vector>

#include "transcendental.h"

namespace harness {

struct Test {
    const char* name;
    void (*run)();
};

inline std::vector<Test> tests;
inline u32 checks;
inline u32 failures;
inline char case_name[256];

inline bool record(bool passed, const char* file, int line, const char* format, ...) {
    ++checks;
    if (passed || ++failures > 20) return passed;
    printf("  %s:%d: %s: ", file, line, case_name);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    return false;
}

inline bool near(double value, double expected, double tolerance, const char* text, const char* file, int line) {
    return record(fabs(value - expected) <= tolerance, file, line, "%s is %g, not %g +- %g", text, value, expected,
                  tolerance);
}

inline bool near(Vec3 value, Vec3 expected, double tolerance, const char* text, const char* file, int line) {
    return near(value.x, expected.x, tolerance, text, file, line) &&
           near(value.y, expected.y, tolerance, text, file, line) &&
           near(value.z, expected.z, tolerance, text, file, line);
}

}  // namespace harness

#define TEST(name)                                                                        \
    static void name();                                                                   \
    static const bool name##_is_listed = (harness::tests.push_back({#name, name}), true); \
    static void name()

// Names the case that later failures belong to, as printf would.
#define CASE(...) snprintf(harness::case_name, sizeof harness::case_name, __VA_ARGS__)
#define CHECK(condition) harness::record(condition, __FILE__, __LINE__, "%s is false", #condition)
// For numbers or for Vec3. NaN fails.
#define CHECK_NEAR(value, expected, tolerance) harness::near(value, expected, tolerance, #value, __FILE__, __LINE__)

// SplitMix64. Draw inside braces or separate statements, since the order of a call's arguments is not defined.
struct Random {
    u64 state = 1;

    u32 bits() {
        u64 z = state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        return (z ^ z >> 27) * 0x94d049bb133111eb >> 32;
    }

    // From 0 up to, but not including, 1.
    float number() { return static_cast<float>(bits() >> 8) * 0x1p-24f; }
    Vec2 pair() { return {number(), number()}; }

    Vec3 direction() {
        const float z = 1 - 2 * number();
        const Vec2 around = unit_circle(number()) * safe_sqrt(1 - z * z);
        return {around.x, around.y, z};
    }
};

// Pearson's chi-square statistic as a standard normal score, by Wilson and Hilferty's cube root. Counts that follow
// their expectations score above CHI_SQUARE_LIMIT about once in three million times. Small bins are pooled.
inline double chi_square_score(const std::vector<double>& observed, const std::vector<double>& expected) {
    double statistic = 0, bins = 0, pooled_observed = 0, pooled_expected = 0;
    for (size_t i = 0; i < observed.size(); ++i) {
        if (expected[i] < 10) {
            pooled_observed += observed[i];
            pooled_expected += expected[i];
        } else {
            statistic += pow(observed[i] - expected[i], 2) / expected[i];
            bins += 1;
        }
    }
    statistic += pow(pooled_observed - pooled_expected, 2) / fmax(pooled_expected, 10);
    const double variance = 2 / (9 * bins);
    return (cbrt(statistic / bins) - 1 + variance) / sqrt(variance);
}

constexpr double CHI_SQUARE_LIMIT = 5;

// Scores `draw(random)`, a unit vector or zero where it gives none, against `density(direction)` over solid angle.
// The density need not integrate to 1, but the number of directions must agree with it.
template <typename Draw, typename Density>
double chi_square_on_sphere(Draw draw, Density density, u32 samples = 100000) {
    constexpr u32 ROWS = 20, COLUMNS = 32, FINE = 12;
    std::vector<double> observed(ROWS * COLUMNS), expected(ROWS * COLUMNS);
    for (u32 y = 0; y < ROWS * FINE; ++y) {
        const Vec2 polar = unit_circle((y + 0.5f) / (2 * ROWS * FINE));
        const double share = samples * polar.y * 2.0 * PI * PI / (ROWS * FINE * COLUMNS * FINE);
        for (u32 x = 0; x < COLUMNS * FINE; ++x) {
            const Vec2 around = unit_circle((x + 0.5f) / (COLUMNS * FINE) - 0.5f) * polar.y;
            expected[y / FINE * COLUMNS + x / FINE] += density(Vec3{around.x, around.y, polar.x}) * share;
        }
    }
    Random random;
    for (u32 i = 0; i < samples; ++i) {
        const Vec3 w = draw(random);
        if (dot(w, w) == 0) continue;
        const u32 row = turns_of(w.z, sqrtf(w.x * w.x + w.y * w.y)) * 2 * ROWS;
        const u32 column = (turns_of(w.x, w.y) + 0.5f) * COLUMNS;
        observed[lesser(row, ROWS - 1) * COLUMNS + lesser(column, COLUMNS - 1)] += 1;
    }
    return chi_square_score(observed, expected);
}

// A test that checks nothing fails, and so does a run of no tests.
int main(int count, char** arguments) {
    u32 passed = 0, failed = 0;
    for (const harness::Test& test : harness::tests) {
        if (count > 1 && !strstr(test.name, arguments[1])) continue;
        harness::checks = harness::failures = harness::case_name[0] = 0;
        test.run();
        const bool ok = harness::checks > 0 && harness::failures == 0;
        printf("%s %s (%u of %u checks failed)\n", ok ? "ok  " : "FAIL", test.name, harness::failures, harness::checks);
        fflush(stdout);
        ++(ok ? passed : failed);
    }
    return passed > 0 && failed == 0 ? 0 : 1;
}
