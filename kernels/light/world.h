// An environment that is a node graph. Rays run the graph itself, and a coarse map of it only steers the samples.
#pragma once
#include "light/emission.h"
#include "light/portals.h"
#include "light/punctual.h"
#include "light/receiver.h"
#include "light/sky.h"

INLINE bool is_world_sampled(const Scene& scene) {
    return uses(scene, FEATURE_WORLD_GRAPH) && scene.frame.world.width > 0;
}

// The map's rows run from +Z down, and its columns round from -X. `place` is from 0 to 1.
INLINE Vec3 direction_on_map(Vec2 place) {
    const Vec2 polar = unit_circle(0.5f * place.y);
    const Vec2 around = unit_circle(place.x - 0.5f) * polar.y;
    return {around.x, around.y, polar.x};
}

INLINE ShadingPoint point_in_world(Vec3 direction, u32 time, const PathView& path) {
    return point_on_light(PointKind::SKY, direction, -direction, FAR, time, path);
}

INLINE float sine_from_zenith(Vec3 direction) {
    return square_root(fmaf(direction.x, direction.x, square(direction.y)));
}

INLINE const CdfEntry* row_table(const Scene& scene, u32 row) {
    return buffer<CdfEntry>(scene, SLOT_SKY_CDF) + row * (scene.frame.world.width + 1);
}

struct MapCell {
    u32 column;
    u32 row;
};

INLINE MapCell cell_towards(const World& world, Vec3 direction) {
    const auto bin = [](float place, u32 bins) { return static_cast<u32>(clamp(place * bins, 0.0f, bins - 1.0f)); };
    return {bin(turns_of(direction.x, direction.y) + 0.5f, world.width),
            bin(2.0f * turns_of(direction.z, sine_from_zenith(direction)), world.height)};
}

// Over solid angle. A sun's disc is far smaller than a cell, so it takes a share of the samples for itself.
INLINE float world_pdf(const Scene& scene, Vec3 direction, MapCell cell, bool is_in_sun) {
    const World& world = scene.frame.world;
    const auto density = [](const CdfEntry* table, u32 bin, u32 bins) {
        return (load(&table[bin + 1].before) - load(&table[bin].before)) * bins;
    };
    const float on_map = density(row_table(scene, world.height), cell.row, world.height) *
                         density(row_table(scene, cell.row), cell.column, world.width) *
                         reciprocal(2.0f * PI * PI * greater(sine_from_zenith(direction), 1e-6f));
    return mix(on_map, is_in_sun ? cone_density(world.sun_versine) : 0.0f, world.sun_chance);
}

INLINE bool is_in_sun(const World& world, Vec3 direction) {
    return is_in_cone(world.sun_direction, world.sun_versine, direction);
}

INLINE float world_pdf(const Scene& scene, Vec3 direction) {
    const World& world = scene.frame.world;
    return world_pdf(scene, direction, cell_towards(world, direction), is_in_sun(world, direction));
}

struct WorldSample {
    Vec3 direction;
    float pdf;
};

INLINE WorldSample sample_world_direction(const Scene& scene, float u_part, Vec2 u) {
    const World& world = scene.frame.world;
    if (u_part < world.sun_chance) {
        const Vec3 direction = sample_cone(world.sun_direction, world.sun_versine, u);
        return {direction, world_pdf(scene, direction, cell_towards(world, direction), true)};
    }
    const Bin row = sample_bins(row_table(scene, world.height), world.height, u.y);
    const Bin column = sample_bins(row_table(scene, row.index), world.width, u.x);
    const Vec3 direction = direction_on_map({(column.index + column.within) * reciprocal(world.width),
                                             (row.index + row.within) * reciprocal(world.height)});
    return {direction, world_pdf(scene, direction, {column.index, row.index}, is_in_sun(world, direction))};
}

// The same two, for a point that portals may face.
INLINE float world_pdf_at(const Scene& scene, Vec3 point, Vec3 direction) {
    const float pdf = world_pdf(scene, direction);
    return scene.frame.world.portals > 0 ? pdf_with_portals(scene, point, direction, pdf) : pdf;
}

INLINE WorldSample sample_world_direction_at(const Scene& scene, Vec3 point, float u_part, Vec2 u) {
    const u32 facing = portals_facing(scene, point);
    const float share = facing > 0 ? PORTAL_SHARE : 0.0f;
    if (u_part < share) {
        const u32 rank = lesser(static_cast<u32>(u_part * (facing / PORTAL_SHARE)), facing - 1);
        const Vec3 direction = sample_portal(scene, point, rank, u);
        return {direction, dot(direction, direction) > 0.5f ? world_pdf_at(scene, point, direction) : 0.0f};
    }
    WorldSample sample = sample_world_direction(scene, (u_part - share) * reciprocal(1.0f - share), u);
    if (facing > 0) sample.pdf = pdf_with_portals(scene, point, sample.direction, sample.pdf);
    return sample;
}

// What a light sample finds that way.
INLINE Vec3 sampled_world_radiance(const Scene& scene, Vec3 direction, u32 time, const PathView& path) {
    return emitted_at(scene, scene.frame.world.shader, point_in_world(direction, time, path));
}

INLINE LightSample sample_world(const Scene& scene, const Receiver& receiver, float u_part, Vec2 u) {
    const World& world = scene.frame.world;
    if (receiver.path.depth > world.max_depth) return {};
    const WorldSample sample = sample_world_direction_at(scene, receiver.position, u_part, u);
    const bool defers = receiver.defers_world;
    const Vec3 radiance =
        defers ? splat(1.0f) : sampled_world_radiance(scene, sample.direction, receiver.time, receiver.path);
    return {sample.direction, radiance, sample.pdf, {}, true, false, NONE, scene.frame.sky.hidden_from, 0, defers};
}

// For a ray that leaves the scene. Unlike a light sample, it tells the graph what kind of ray it is.
INLINE Vec3 world_radiance(const Scene& scene, Vec3 direction, u32 time, const PathView& path) {
    ShadingPoint point = point_in_world(direction, time, path);
    point.path.ray_kind = path.ray_kind;
    point.path.flags |= path.flags;
    return emitted_at(scene, scene.frame.world.shader, point);
}
