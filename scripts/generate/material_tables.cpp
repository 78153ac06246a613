// Computes the tables of kernels/layout/tables.h from the kernels' own lobes. Run it after changing either:
//
//   c++ -std=c++17 -O2 -march=native -ffp-contract=off -Ikernels scripts/material_tables.cpp -o target/material_tables
//   target/material_tables > src/pack/materials/tables.bin
#include <stdio.h>

#include <initializer_list>

#include "material/sheen.h"

namespace {

Tables tables;

constexpr Vec3 UP{0, 0, 1};

float coordinate(u32 step, u32 steps) { return static_cast<float>(step) / static_cast<float>(steps - 1); }
float cosine_at(u32 step, u32 steps) { return greater(square(coordinate(step, steps)), 1e-4f); }
float alpha_at(u32 step, u32 steps) { return square(coordinate(step, steps)); }
float eta_at(u32 slice) { return (180.0f + slice * slice) / (180.0f - slice * slice); }

Vec3 direction(float cosine, Vec2 azimuth = {1, 0}) {
    const float sine = safe_sqrt(1 - square(cosine));
    return {sine * azimuth.x, sine * azimuth.y, cosine};
}

// The mean of `f` over a Fibonacci lattice: a point of the unit circle, and a number from 0 to 1.
template <typename F>
Vec4 mean_of(F f) {
    constexpr u32 POINTS = 4181, STRIDE = 2584;
    double sum[4] = {};
    for (u32 i = 0; i < POINTS; ++i) {
        const Vec4 value = f(unit_circle((i * STRIDE % POINTS + 0.5f) / POINTS), (i + 0.5f) / POINTS);
        sum[0] += value.x, sum[1] += value.y, sum[2] += value.z, sum[3] += value.w;
    }
    return {float(sum[0] / POINTS), float(sum[1] / POINTS), float(sum[2] / POINTS), float(sum[3] / POINTS)};
}

// The share of light that leaves along wi, to the side whose sign is given.
float escaping(const Ggx& ggx, Vec3 wi, float side) {
    if (wi.z * side <= 0) return 0;
    return is_mirror(ggx) ? 1 : unshadowed(ggx, wi, wi.z * side);
}

Vec4 dielectric_entry(Vec3 wo, const Ggx& ggx, float eta) {
    return mean_of([&](Vec2 circle, float u) {
        const Vec3 facet = sample_facet(ggx, wo, circle, u);
        const float cosine = dot(wo, facet);
        const float rise = dielectric_rise(cosine, eta);
        const float up = escaping(ggx, reflected(wo, facet, cosine), 1);
        const float down = reflects_totally(cosine, eta) ? 0 : escaping(ggx, refracted(wo, facet, cosine, eta), -1);
        return Vec4{up * (1 - rise), up * rise, down * (1 - rise), down * rise};
    });
}

void fill_srgb() {
    for (u32 code = 0; code < 256; ++code) {
        const double value = code / 255.0;
        tables.srgb[code] = value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
    }
}

void fill_ggx() {
    for (u32 y = 0; y < LOBE_STEPS; ++y) {
        TableEntry* row = tables.lobes + y * LOBE_STEPS;
        float sum = 0, weights = 0;
        for (u32 x = 0; x < LOBE_STEPS; ++x) {
            const Vec3 wo = direction(cosine_at(x, LOBE_STEPS));
            const Vec4 parts = dielectric_entry(wo, make_ggx(wo, UP, alpha_at(y, LOBE_STEPS)), 1.5f);
            row[x].value.x = parts.x + parts.y;
            // The trapezium rule for cos d(cos), on an axis of sqrt(cos).
            const float weight = wo.z * sqrtf(wo.z) * (x + 1 < LOBE_STEPS ? 1.0f : 0.5f);
            sum += weight * row[x].value.x;
            weights += weight;
        }
        for (u32 x = 0; x < LOBE_STEPS; ++x) row[x].value.y = sum / weights;
    }
}

// The areas come first, since the lobe reads them.
void fill_sheen() {
    Scene scene{};
    scene.buffers[SLOT_TABLES] = reinterpret_cast<u64>(&tables);
    for (const bool areas : {true, false}) {
        for (u32 i = 0; i < LOBE_ENTRIES; ++i) {
            Vec4& entry = tables.lobes[i].value;
            const Vec3 wo = direction(cosine_at(i % LOBE_STEPS, LOBE_STEPS));
            const float roughness = greater(coordinate(i / LOBE_STEPS, LOBE_STEPS), 0.9f * LEAST_SHEEN_ROUGHNESS);
            const Sheen sheen{splat(1), roughness, wo.z, entry.w};
            const Vec4 mean = mean_of([&](Vec2 circle, float u) {
                const Vec3 w = direction(u * u, circle);
                const float value = areas ? fibre_density(1 - square(w.z), roughness) * greater(dot(w, wo), 0.0f)
                                          : evaluate_sheen(scene, sheen, UP, wo, w).value.x;
                return Vec4{value * 4 * PI * u, 0, 0, 0};
            });
            (areas ? entry.w : entry.z) = areas ? greater(mean.x, wo.z) : mean.x;
        }
    }
}

void fill_dielectric() {
    TableEntry* entry = tables.dielectric;
    for (u32 plane = 0; plane < 2 * ETA_SLICES; ++plane) {
        const float eta = plane < ETA_SLICES ? eta_at(plane) : 1 / eta_at(plane - ETA_SLICES);
        for (u32 y = 0; y < DIELECTRIC_ROUGHNESSES; ++y) {
            for (u32 x = 0; x < DIELECTRIC_COSINES; ++x) {
                const Vec3 wo = direction(cosine_at(x, DIELECTRIC_COSINES));
                entry++->value = dielectric_entry(wo, make_ggx(wo, UP, alpha_at(y, DIELECTRIC_ROUGHNESSES)), eta);
            }
        }
    }
}

void fill_brushed() {
    for (u32 i = 0; i < ANISOTROPIC_ENTRIES; ++i) {
        const u32 row = i / ANISOTROPIC_COSINES;
        const float alpha = alpha_at(row % ANISOTROPIC_STEPS, ANISOTROPIC_STEPS);
        const float azimuth = cosine_at(row / ANISOTROPIC_STEPS % ANISOTROPIC_STEPS, ANISOTROPIC_STEPS);
        const float along = mix(alpha, 1.0f, alpha_at(row / ANISOTROPIC_STEPS / ANISOTROPIC_STEPS, ANISOTROPIC_STEPS));
        const Vec3 wo =
            direction(cosine_at(i % ANISOTROPIC_COSINES, ANISOTROPIC_COSINES), {azimuth, sqrtf(1 - square(azimuth))});
        const Ggx ggx = make_ggx(wo, UP, alpha, {1, 0, 0}, along);
        tables.anisotropic[i].value = mean_of([&](Vec2 circle, float u) {
            const Vec3 facet = sample_facet(ggx, wo, circle, u);
            const float cosine = dot(wo, facet);
            const float up = escaping(ggx, reflected(wo, facet, cosine), 1);
            const auto rim = [&](u32 slice) { return up * dielectric_rise(cosine, eta_at(slice)); };
            return Vec4{up, rim(3), rim(6), rim(10)};
        });
    }
}

}  // namespace

int main() {
    fill_srgb();
    fill_ggx();
    fill_sheen();
    fill_dielectric();
    fill_brushed();
    return fwrite(&tables, sizeof tables, 1, stdout) == 1 && fflush(stdout) == 0 ? 0 : 1;
}
