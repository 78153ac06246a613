// Reading `LobeTables`.
#pragma once
#include "layout/lobe_tables.h"
#include "material/albedo.h"

INLINE const LobeTables* lobe_tables(const Scene& scene) {
    return reinterpret_cast<const LobeTables*>(buffer<Tables>(scene, SLOT_TABLES) + 1);
}

INLINE float look_up_line(const float* line, TableStep x) {
    return mix(load(line + x.index), load(line + x.index + 1), x.blend);
}

INLINE float look_up_plane(const float* plane, u32 width, TableStep x, TableStep y) {
    const float* line = plane + y.index * width;
    return mix(look_up_line(line, x), look_up_line(line + width, x), y.blend);
}

INLINE float look_up_cube(const float* cube, TableStep x, TableStep y, TableStep z) {
    const float* plane = cube + z.index * COARSE_PLANE;
    return mix(look_up_plane(plane, COARSE_STEPS, x, y), look_up_plane(plane + COARSE_PLANE, COARSE_STEPS, x, y),
               z.blend);
}

INLINE TableStep coarse_step(float coordinate) { return table_step(coordinate, COARSE_STEPS); }
INLINE TableStep eta_step(float eta) { return coarse_step(square_root(fabsf(eta - 1.0f) * reciprocal(eta + 1.0f))); }

// The share of light that leaves after meeting one facet: at one angle, and on average.
struct OneBounce {
    float albedo;
    float mean_albedo;
};

INLINE OneBounce ggx_bounce(const Scene& scene, float roughness, float cosine) {
    const LobeTables* tables = lobe_tables(scene);
    const TableStep x = table_step(roughness, FINE_STEPS);
    return {look_up_plane(tables->ggx, FINE_STEPS, x, table_step(cosine, FINE_STEPS)),
            look_up_line(tables->mean_ggx, x)};
}

INLINE OneBounce glass_bounce(const Scene& scene, float roughness, float cosine, float eta) {
    const LobeTables* tables = lobe_tables(scene);
    const TableStep x = coarse_step(roughness), z = eta_step(eta);
    const u32 side = eta < 1.0f;
    return {look_up_cube(tables->glass + side * COARSE_CUBE, x, coarse_step(cosine), z),
            look_up_plane(tables->mean_glass + side * COARSE_PLANE, COARSE_STEPS, x, z)};
}

INLINE float mean_dielectric_rise(const Scene& scene, float roughness, float cosine, float eta) {
    return look_up_cube(lobe_tables(scene)->dielectric_rise, coarse_step(roughness), coarse_step(cosine),
                        eta_step(eta));
}

INLINE float mean_metal_rise(const Scene& scene, float roughness, float cosine) {
    return look_up_plane(lobe_tables(scene)->metal_rise, COARSE_STEPS, coarse_step(roughness), coarse_step(cosine));
}
