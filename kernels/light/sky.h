// The environment: its radiance, and directions drawn in proportion to it.
#pragma once
#include "layout/light.h"
#include "scene.h"
#include "transcendental.h"

struct SkyValue {
    Vec3 radiance;
    // Over solid angle.
    float pdf;
};

// `place` is in texels, and `sine` is that of its angle from +Y.
INLINE SkyValue sky_at(const Scene& scene, Vec2 place, float sine) {
    const Sky& sky = scene.frame.sky;
    const Vec2 corner = {floorf(place.x - 0.5f), floorf(place.y - 0.5f)};
    const Vec2 weight = place - corner - Vec2{0.5f, 0.5f};
    const u32 next_column = static_cast<u32>(clamp(corner.x + 1.0f, 0.0f, sky.width));
    const u32 next_row = static_cast<u32>(clamp(corner.y + 1.0f, 0.0f, sky.height));
    const u32 left = (next_column == 0 ? sky.width : next_column) - 1;
    const u32 right = next_column == sky.width ? 0 : next_column;
    const u32 top = (greater(next_row, 1u) - 1) * sky.width;
    const u32 bottom = lesser(next_row, sky.height - 1) * sky.width;
    const SkyTexel a = fetch<SkyTexel>(scene, SLOT_SKY, top + left);
    const SkyTexel b = fetch<SkyTexel>(scene, SLOT_SKY, top + right);
    const SkyTexel c = fetch<SkyTexel>(scene, SLOT_SKY, bottom + left);
    const SkyTexel d = fetch<SkyTexel>(scene, SLOT_SKY, bottom + right);
    const Vec3 radiance = mix(mix(a.radiance, b.radiance, weight.x), mix(c.radiance, d.radiance, weight.x), weight.y);
    const bool leftwards = weight.x < 0.5f;
    const float density = weight.y < 0.5f ? (leftwards ? a.density : b.density) : (leftwards ? c.density : d.density);
    return {radiance * sky.scale, density * reciprocal(2.0f * PI * PI * greater(sine, 1e-6f))};
}

INLINE SkyValue sky_towards(const Scene& scene, Vec3 direction) {
    const Sky& sky = scene.frame.sky;
    if (!uses(scene, FEATURE_SKY_MAP)) return {sky.scale, 0.0f};
    if (sky.has_z_up) direction = {direction.x, direction.z, -direction.y};
    const float sine = square_root(fmaf(direction.x, direction.x, direction.z * direction.z));
    const float across = turns_of(direction.x, direction.z) + 0.5f + sky.turn;
    const float down = 2.0f * turns_of(direction.y, sine);
    return sky_at(scene, {(across - floorf(across)) * sky.width, down * sky.height}, sine);
}

struct Bin {
    u32 index;
    float within;
};

// Keeps the order of `u`, and so its stratification, which an alias table would not.
INLINE Bin sample_bins(const CdfEntry* table, u32 bins, float u) {
    const u32 guess = lesser(static_cast<u32>(u * bins), bins - 1);
    u32 low = load(&table[guess].shortcut);
    u32 high = load(&table[guess + 1].shortcut);
    while (low < high) {
        const u32 middle = (low + high + 1) / 2;
        if (load(&table[middle].before) <= u) {
            low = middle;
        } else {
            high = middle - 1;
        }
    }
    const float before = load(&table[low].before);
    return {low, clamp((u - before) * reciprocal(load(&table[low + 1].before) - before), 0.0f, 0.999f)};
}

struct SkySample {
    Vec3 direction;
    SkyValue value;
};

INLINE SkySample sample_sky(const Scene& scene, Vec2 u) {
    const Sky& sky = scene.frame.sky;
    const CdfEntry* tables = buffer<CdfEntry>(scene, SLOT_SKY_CDF);
    const Bin row = sample_bins(tables + sky.height * (sky.width + 1), sky.height, u.y);
    const Bin column = sample_bins(tables + row.index * (sky.width + 1), sky.width, u.x);
    const Vec2 place = {column.index + column.within, row.index + row.within};
    const Vec2 polar = unit_circle(place.y * reciprocal(2.0f * sky.height));
    const Vec2 around = unit_circle(place.x * reciprocal(sky.width) - 0.5f - sky.turn);
    const Vec3 in_map = {around.x * polar.y, polar.x, around.y * polar.y};
    return {sky.has_z_up ? Vec3{in_map.x, -in_map.z, in_map.y} : in_map, sky_at(scene, place, polar.y)};
}
