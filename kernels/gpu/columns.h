// What a wave keeps of each path between its kernels, and where in the workspace that lies.
//
// A column is an array with an item for each path, so a warp reads and writes whole cache lines. One that the scene's
// features do not call for takes no room and no bandwidth. The host asks this file where each one lies.
#pragma once
#include "guide/vertex.h"
#include "layout/launch.h"
#include "passes/routes.h"

template <typename T>
struct Column {
    // Its place in `Wave::columns`.
    u32 number;
    bool is_present;
};

template <typename T>
INLINE u32 item_bytes(Column<T>) {
    return sizeof(T);
}

// Such a wave's paths train the guide.
INLINE bool is_training(const Wave& wave) { return may_use(FEATURE_GUIDING) && wave.guide_step.kind == GUIDE_TRACE; }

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

// What a training path has beside its vertices.
struct TrainingState {
    u32 vertex_count;
    // As `inverse_weight_of`, for its ray.
    float inverse_weight;
};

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
    // The places of those in a volume, and of those under a surface.
    Column<u32> in_volume;
    Column<u32> under_surface;
    // A `Tracked` for each of the first.
    Column<Padded<float>> tracked_transmittance_and_t;
    Column<Padded<float>> tracked_emission;
    Column<Padded<float>> tracked_scattered;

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
    // A training path has two: the light of its latest shadow ray, and what volumes have given it since.
    Column<PassSample> samples;
    Column<TrainingState> training;
    Column<TrainingVertex> vertices;
};

// Calls `place(number, bytes)` for each column, with what it takes for each path.
template <typename Place>
INLINE Columns list_columns(const Wave& wave, Place place) {
    const Scene& scene = wave.scene;
    Columns columns = {};
    u32 count = 0;
    const auto add = [&](auto& column, u32 length, bool is_present) {
        column = {count++, is_present};
        place(column.number, is_present ? length * item_bytes(column) : 0);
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
    add(columns.in_volume, 1, uses(scene, FEATURE_VOLUMES));
    add(columns.under_surface, 1, uses(scene, FEATURE_SUBSURFACE));
    add(columns.tracked_transmittance_and_t, 1, uses(scene, FEATURE_VARYING_VOLUMES));
    add(columns.tracked_emission, 1, uses(scene, FEATURE_VARYING_VOLUMES));
    add(columns.tracked_scattered, 1, uses(scene, FEATURE_VARYING_VOLUMES));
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
    const u32 samples = 1 + (uses(scene, FEATURE_PASSES) ? scene.frame.passes.colour_blocks : 0) + shares;
    add(columns.samples, is_training(wave) ? 2 : samples, true);
    add(columns.training, is_training(wave), true);
    add(columns.vertices, is_training(wave) ? TRAINED_VERTICES : 0, true);
    return columns;
}

INLINE Columns columns_of(const Wave& wave) {
    return list_columns(wave, [](u32, u32) {});
}

// Places the columns in the wave's workspace, and gives the bytes that they take for each path.
INLINE u32 lay_out(Wave& wave) {
    u32 path_bytes = 0;
    list_columns(wave, [&](u32 number, u32 bytes) {
        if (number >= MOST_COLUMNS) trap();
        wave.columns[number] = wave.workspace + WORKSPACE_HEADER_BYTES + static_cast<u64>(path_bytes) * wave.capacity;
        path_bytes += bytes;
    });
    return path_bytes;
}
