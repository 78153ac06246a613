// Computes the tables of kernels/layout/lobe_tables.h from the kernels' own lobes. Run it after changing either:
//
//   c++ -std=c++17 -O2 -march=native -ffp-contract=off -Ikernels scripts/generate/lobe_tables.cpp -o target/lobe_tables
//   target/lobe_tables < scripts/generate/microfibres/fit.txt > src/pack/materials/lobe_tables.bin
#include <stdio.h>

#include "lobes/facets.h"

namespace {

LobeTables tables;

float coordinate(u32 step, u32 steps) {
    return greater(static_cast<float>(step) / static_cast<float>(steps - 1), 1e-4f);
}

float eta_at(u32 step) {
    const float amplitude = square(lesser(coordinate(step, COARSE_STEPS), 0.99f));
    return (1 + amplitude) / (1 - amplitude);
}

// One facet that wo sees, and the share of the light that escapes if it reflects, and if it refracts.
struct Meeting {
    float cosine;
    float up;
    float down;
};

// The mean of `f` over a Fibonacci lattice of facets.
template <typename F>
float mean_over_facets(float roughness, float cos_o, float eta, F f) {
    constexpr u32 POINTS = 4181, STRIDE = 2584;
    Lobe lobe{};
    lobe.model = LobeModel::GGX;
    lobe.normal = {0, 0, 1};
    lobe.facets.alpha = {square(roughness), square(roughness)};
    const Vec3 wo{safe_sqrt(1 - square(cos_o)), 0, cos_o};
    const float length_o = smith_length(lobe, wo, cos_o);
    const auto escaping = [&](Vec3 wi, float cos_i) {
        return cos_i > 0 ? cos_i * (cos_o + length_o) / (cos_i * length_o + cos_o * smith_length(lobe, wi, wi.z)) : 0;
    };
    double sum = 0;
    for (u32 i = 0; i < POINTS; ++i) {
        const Vec2 u{(i * STRIDE % POINTS + 0.5f) / POINTS, (i + 0.5f) / POINTS};
        const Vec3 facet = choose_facet(lobe, wo, unit_circle(u.x), u);
        const float cosine = dot(wo, facet);
        const Vec3 up = reflected(wo, facet, cosine), down = refracted(wo, facet, cosine, eta);
        // As in Cycles' table, a ray that is refracted back to wo's side counts as having escaped.
        sum += f(Meeting{cosine, escaping(up, up.z), escaping(down, fabsf(down.z))});
    }
    return static_cast<float>(sum / POINTS);
}

// Weighted by the cosine, by the midpoint rule.
template <typename F>
float mean_over_directions(F albedo) {
    constexpr u32 STEPS = 32;
    double sum = 0;
    for (u32 i = 0; i < STEPS; ++i) sum += (2.0 * i + 1) * albedo((i + 0.5f) / STEPS);
    return static_cast<float>(sum / (STEPS * STEPS));
}

void fill_ggx() {
    for (u32 x = 0; x < FINE_STEPS; ++x) {
        const auto albedo = [&](float cos_o) {
            return mean_over_facets(coordinate(x, FINE_STEPS), cos_o, 1, [](Meeting at) { return at.up; });
        };
        for (u32 y = 0; y < FINE_STEPS; ++y) tables.ggx[y * FINE_STEPS + x] = albedo(coordinate(y, FINE_STEPS));
        tables.mean_ggx[x] = mean_over_directions(albedo);
    }
}

void fill_glass() {
    for (u32 i = 0; i < GLASS_MEANS; ++i) {
        const u32 x = i % COARSE_STEPS, slice = i / COARSE_STEPS;
        const float eta = slice < COARSE_STEPS ? eta_at(slice) : 1 / eta_at(slice - COARSE_STEPS);
        const auto albedo = [&](float cos_o) {
            return mean_over_facets(coordinate(x, COARSE_STEPS), cos_o, eta, [&](Meeting at) {
                if (fabsf(eta - 1) < 1e-4f) return 1.0f;
                return mix(at.down, at.up, mix(head_on_reflectance(eta), 1.0f, dielectric_rise(at.cosine, eta)));
            });
        };
        for (u32 y = 0; y < COARSE_STEPS; ++y)
            tables.glass[slice * COARSE_PLANE + y * COARSE_STEPS + x] = albedo(coordinate(y, COARSE_STEPS));
        tables.mean_glass[i] = mean_over_directions(albedo);
    }
}

void fill_rises() {
    for (u32 i = 0; i < COARSE_CUBE; ++i) {
        const float roughness = coordinate(i % COARSE_STEPS, COARSE_STEPS);
        const float cos_o = coordinate(i / COARSE_STEPS % COARSE_STEPS, COARSE_STEPS);
        const float eta = eta_at(i / COARSE_PLANE);
        const auto mean = [&](auto rise) {
            return mean_over_facets(roughness, cos_o, 1, [&](Meeting at) { return at.up > 0 ? rise(at.cosine) : 0; });
        };
        tables.dielectric_rise[i] = mean([&](float cosine) { return dielectric_rise(cosine, eta); });
        if (i < COARSE_PLANE) tables.metal_rise[i] = mean(metal_rise);
    }
}

bool read_microfibres() {
    for (TableEntry& entry : tables.microfibres) {
        if (scanf("%f %f %f", &entry.value.x, &entry.value.y, &entry.value.z) != 3) return false;
    }
    return true;
}

// Linear Rec. 709's response to light of this wavelength. The CIE 1931 observer is by the fit of Wyman, Sloan and
// Shirley, "Simple Analytic Approximations to the CIE XYZ Color Matching Functions", 2013.
Vec3 response(double nanometres) {
    const auto bell = [&](double height, double centre, double left, double right) {
        return static_cast<float>(height *
                                  exp(-0.5 * pow((nanometres - centre) * (nanometres < centre ? left : right), 2)));
    };
    const Vec3 xyz{
        bell(0.362, 442.0, 0.0624, 0.0374) + bell(1.056, 599.8, 0.0264, 0.0323) - bell(0.065, 501.1, 0.0490, 0.0382),
        bell(0.821, 568.8, 0.0213, 0.0247) + bell(0.286, 530.9, 0.0613, 0.0322),
        bell(1.217, 437.0, 0.0845, 0.0278) + bell(0.681, 459.0, 0.0385, 0.0725)};
    return {dot(xyz, {3.2404542f, -1.5371385f, -0.4985314f}), dot(xyz, {-0.9692660f, 1.8760108f, 0.0415560f}),
            dot(xyz, {0.0556434f, -0.2040259f, 1.0572252f})};
}

// Each channel is scaled so that a flat spectrum is white.
void fill_spectrum() {
    for (u32 step = 0; step < SPECTRUM_STEPS; ++step) {
        const double difference = static_cast<double>(step) * LONGEST_PATH_DIFFERENCE / (SPECTRUM_STEPS - 1);
        Vec3 real{}, imaginary{}, white{};
        for (double nanometres = 360; nanometres <= 830; nanometres += 0.5) {
            const Vec2 wave = unit_circle(static_cast<float>(difference / nanometres));
            real = mad(response(nanometres), wave.x, real);
            imaginary = mad(response(nanometres), wave.y, imaginary);
            white = white + response(nanometres);
        }
        tables.spectrum[2 * step].value = {real.x / white.x, real.y / white.y, real.z / white.z, 0};
        tables.spectrum[2 * step + 1].value = {imaginary.x / white.x, imaginary.y / white.y, imaginary.z / white.z, 0};
    }
}

}  // namespace

int main() {
    if (!read_microfibres()) {
        fputs("error: expected scripts/generate/microfibres/fit.txt on standard input\n", stderr);
        return 1;
    }
    fill_ggx();
    fill_glass();
    fill_rises();
    fill_spectrum();
    return fwrite(&tables, sizeof tables, 1, stdout) == 1 && fflush(stdout) == 0 ? 0 : 1;
}
