// What a wave keeps of each path between its kernels, and where in the workspace that lies.
//
// A column is an array with an item for each path, so a warp reads and writes whole cache lines. One that the scene's
// features do not call for takes no room and no bandwidth. The host asks this file how large a workspace must be.
#pragma once
#include "passes/samples.h"
#include "scene.h"
#include "sobol.h"

template <typename T>
struct Column {
    // In bytes for each path of the workspace's capacity.
    u32 offset;
    bool is_present;
};

template <typename T>
INLINE u32 item_bytes(Column<T>) {
    return sizeof(T);
}

// A vector, with another value in what would be its padding.
template <typename T>
struct Padded {
    Vec3 vector;
    T value;
};

struct RayColumns {
    Column<Padded<u32>> origin_and_skip_primitive;
    Column<Padded<float>> direction_and_t_max;
    Column<u32> time;
};

struct PathIdentity {
    u32 sampler_seed;
    u16 sampler_index;
    u16 depth;
    float expected;
    // Its place in the wave, which it keeps while the queues are compacted.
    u32 path_index;
};

struct QueuedHit {
    u32 leaf;
    // With the primitive's kind in the bits above INSTANCE_BITS.
    u32 instance;
    float u;
    float v;
};

constexpr u32 INSTANCE_BITS = 28;

// Which light passes a shadow ray's light goes to.
struct LightDestination {
    u16 group;
    u16 depth;
};

struct Columns {
    // Twice as long as the others: a round reads its paths from one half, and queues those that go on in the other.
    RayColumns path_ray;
    Column<Padded<float>> throughput_and_pdf;
    Column<PathIdentity> identity;
    Column<u32> medium;

    Column<QueuedHit> hit;
    Column<float> hit_t;

    RayColumns shadow_ray;
    Column<Padded<u32>> shadow_light_and_path_index;
    Column<LightDestination> shadow_destination;

    // By path index. The first is the radiance, and with passes one for each of `Passes::colour_blocks` follows.
    Column<PassSample> samples;
    u32 path_bytes;
};

INLINE Columns columns_of(const Scene& scene) {
    Columns columns = {};
    const auto add = [&](auto& column, u32 length, bool is_present) {
        column = {columns.path_bytes, is_present};
        columns.path_bytes += is_present ? length * item_bytes(column) : 0;
    };
    const auto add_rays = [&](RayColumns& rays, u32 length) {
        add(rays.origin_and_skip_primitive, length, true);
        add(rays.direction_and_t_max, length, true);
        add(rays.time, length, uses(scene, FEATURE_OBJECT_MOTION));
    };
    add_rays(columns.path_ray, 2);
    add(columns.throughput_and_pdf, 2, true);
    add(columns.identity, 2, true);
    add(columns.medium, 2, uses(scene, FEATURE_ABSORPTION));
    add(columns.hit, 1, true);
    add(columns.hit_t, 1, true);
    add_rays(columns.shadow_ray, 1);
    add(columns.shadow_light_and_path_index, 1, true);
    add(columns.shadow_destination, 1, uses(scene, FEATURE_LIGHT_PASSES));
    add(columns.samples, 1 + (uses(scene, FEATURE_PASSES) ? scene.frame.passes.colour_blocks : 0), true);
    return columns;
}
