// What a wave keeps of each path between its kernels, and where in the workspace that lies.
//
// A column is an array with an item for each path, so a warp reads and writes whole cache lines. One that the scene's
// features do not call for takes no room and no bandwidth. The host asks this file how large a workspace must be.
#pragma once
#include "passes/light.h"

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
    Column<u32> kind;
    Column<float> t_min;
    Column<u32> link;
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
    // With the lowest four of the hit's flags above INSTANCE_BITS, and the primitive's kind above those.
    u32 instance;
    float u;
    float v;
};

constexpr u32 INSTANCE_BITS = 24;
// Enough for MOST_CAPACITY in src/kernel/wavefront.rs.
constexpr u32 QUEUE_INDEX_BITS = 27;
// `Shadow::awaits_world`, above a shadow ray's path index.
constexpr u32 AWAITS_WORLD = 1u << 31;

struct Columns {
    // Twice as long as the others: a round reads its paths from one half, and queues those that go on in the other.
    RayColumns path_ray;
    Column<Padded<float>> throughput_and_pdf;
    Column<PathIdentity> identity;
    Column<Media> media;
    Column<BounceCounts> bounces;
    Column<PathHistory> history;
    Column<float> clamp_gain;
    Column<u32> light_set;
    Column<PathMarks> marks;
    Column<VolumeStack> volumes;
    Column<EntryColour> entry_colour;
    Column<EntrySize> entry_size;
    Column<EntrySide> entry_side;

    Column<QueuedHit> hit;
    Column<float> hit_t;
    // The places of a round's paths, grouped by material.
    Column<u32> shading_order;

    RayColumns shadow_ray;
    Column<Padded<u32>> shadow_light_and_path_index;
    Column<LightDestination> shadow_destination;
    Column<float> shadow_unweighting;
    Column<Media> shadow_media;
    Column<u32> shadow_crossings;
    Column<ShadowHistory> shadow_history;
    Column<float> shadow_most_light;
    Column<VolumeStack> shadow_volumes;
    // The shadow rays that have shaders to run: each one's index, with its hit's flags above QUEUE_INDEX_BITS.
    Column<u32> to_filter;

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
    const auto add_rays = [&](RayColumns& rays, u32 length, bool has_t_min) {
        add(rays.origin_and_skip_primitive, length, true);
        add(rays.direction_and_t_max, length, true);
        add(rays.time, length, uses(scene, FEATURE_OBJECT_MOTION));
        add(rays.kind, length, uses(scene, FEATURE_VISIBILITY | FEATURE_SHADOW_CATCHERS));
        add(rays.t_min, length, has_t_min);
    };
    const bool has_transparency = uses(scene, FEATURE_TRANSPARENT_SURFACES);
    const bool has_graphs = uses(scene, FEATURE_GRAPHS);
    add_rays(columns.path_ray, 2, has_transparency);
    add(columns.throughput_and_pdf, 2, true);
    add(columns.identity, 2, true);
    add(columns.media, 2, tracks_media(scene));
    add(columns.bounces, 2, has_transparency || counts_ray_kinds(scene));
    add(columns.history, 2, has_graphs);
    add(columns.clamp_gain, 2, has_graphs && uses(scene, FEATURE_CLAMP));
    add(columns.light_set, 2, uses(scene, FEATURE_LIGHT_LINKING));
    add(columns.marks, 2, uses(scene, FEATURE_VOLUMES | FEATURE_SUBSURFACE | FEATURE_SHADOW_CATCHERS));
    add(columns.volumes, 2, uses(scene, FEATURE_VOLUMES));
    add(columns.entry_colour, 2, uses(scene, FEATURE_SUBSURFACE));
    add(columns.entry_size, 2, uses(scene, FEATURE_SUBSURFACE));
    add(columns.entry_side, 2, uses(scene, FEATURE_SUBSURFACE));
    add(columns.hit, 1, true);
    add(columns.hit_t, 1, has_transparency || has_graphs || uses(scene, FEATURE_ABSORPTION | FEATURE_SHOWN_LIGHTS));
    add(columns.shading_order, 1, has_graphs);
    add_rays(columns.shadow_ray, 1, false);
    add(columns.shadow_ray.link, 1, uses(scene, FEATURE_SHADOW_LINKING));
    add(columns.shadow_light_and_path_index, 1, true);
    add(columns.shadow_destination, 1, uses(scene, FEATURE_LIGHT_PASSES));
    add(columns.shadow_unweighting, 1, unweights_shadows(scene));
    add(columns.shadow_media, 1, tracks_media(scene));
    add(columns.shadow_crossings, 1, has_transparency);
    add(columns.shadow_history, 1, (has_graphs && has_transparency) || uses(scene, FEATURE_WORLD_GRAPH));
    add(columns.shadow_most_light, 1, has_graphs && uses(scene, FEATURE_CLAMP));
    add(columns.shadow_volumes, 1, uses(scene, FEATURE_VOLUMES));
    add(columns.to_filter, 1, has_transparency || uses(scene, FEATURE_WORLD_GRAPH));
    const u32 shares = uses(scene, FEATURE_LOBE_PASSES) ? SHARE_SAMPLES : 0;
    add(columns.samples, 1 + (uses(scene, FEATURE_PASSES) ? scene.frame.passes.colour_blocks : 0) + shares, true);
    return columns;
}
