// A wave's queues in device memory: their counters, and reading and writing what is in them.
#pragma once
#include "gpu/columns.h"
#include "gpu/threads.h"

struct ShadowCounters {
    u32 claimed;
    // How many are queued for filtering.
    u32 to_filter;
    u32 filtered;
};

// One round's, in the workspace's header.
struct alignas(32) Counters {
    // What its shading has queued: paths for the next round in the lower half, shadow rays in the upper.
    u64 queued;
    // How much of its queue each stage has claimed.
    u32 traced;
    u32 shaded;
    u32 tracked;
    u32 crossed;
    u32 walked;
    u32 recorded;
    // How many of its paths are in a volume, and under a surface.
    u32 in_volume;
    u32 under_surface;
    // How many shadow rays the volumes have queued.
    u32 lit_inside;
    // For the shadow rays of surfaces, and for those of volumes.
    ShadowCounters shadows[2];
};

// They are used in turn. A round reads those of the round before, and clears those of the next.
constexpr u32 COUNTED_ROUNDS = 4;
static_assert(2 * sizeof(TraceCounts) + COUNTED_ROUNDS * sizeof(Counters) <= WORKSPACE_HEADER_BYTES);

INLINE Counters& counters_of(const Wave& wave, u32 round) {
    return reinterpret_cast<Counters*>(wave.workspace + 2 * sizeof(TraceCounts))[round % COUNTED_ROUNDS];
}

INLINE u32 queued_paths(const Wave& wave, u32 round) {
    return round == 0 ? wave.paths : static_cast<u32>(counters_of(wave, round - 1).queued);
}

INLINE bool is_inside(const Wave& wave) { return may_use(FEATURE_VOLUMES) && wave.is_inside; }

INLINE u32 queued_shadows(const Wave& wave) {
    const Counters& counters = counters_of(wave, wave.round);
    return is_inside(wave) ? counters.lit_inside : counters.queued >> 32;
}

INLINE ShadowCounters& shadow_counters(const Wave& wave) {
    return counters_of(wave, wave.round).shadows[is_inside(wave)];
}

// Where a round's queue of paths begins in their columns.
INLINE u32 first_path_of(const Wave& wave, u32 round) { return round % 2 * wave.capacity; }

template <typename T>
INLINE T* item_of(const Wave& wave, Column<T> column, u32 index) {
    return reinterpret_cast<T*>(wave.columns[column.number]) + index;
}

// The type that moves this many bytes in one instruction.
template <u32 BYTES>
struct Bits;
template <>
struct Bits<4> {
    using Type = u32;
};
template <>
struct Bits<8> {
    using Type = u64;
};
template <>
struct Bits<16> {
    using Type = uint4;
};

// Queues are read and written once, so they are marked to leave the caches first, before the scene.
template <typename T>
INLINE T read_item(const Wave& wave, Column<T> column, u32 index, T if_absent = {}) {
    if (!column.is_present) return if_absent;
    const auto bits = __ldcs(reinterpret_cast<const typename Bits<sizeof(T)>::Type*>(item_of(wave, column, index)));
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

template <typename T>
INLINE void write_item(const Wave& wave, Column<T> column, u32 index, const T& value) {
    if (!column.is_present) return;
    typename Bits<sizeof(T)>::Type bits;
    memcpy(&bits, &value, sizeof value);
    __stcs(reinterpret_cast<decltype(bits)*>(item_of(wave, column, index)), bits);
}

INLINE Ray read_ray(const Wave& wave, const RayColumns& columns, u32 index) {
    const auto [origin, skip_primitive] = read_item(wave, columns.origin_and_skip_primitive, index);
    const auto [direction, t_max] = read_item(wave, columns.direction_and_t_max, index);
    return {origin,
            skip_primitive,
            direction,
            t_max,
            read_item(wave, columns.time, index),
            read_item(wave, columns.kind, index),
            read_item(wave, columns.t_min, index),
            read_item(wave, columns.link, index)};
}

INLINE void write_ray(const Wave& wave, const RayColumns& columns, u32 index, const Ray& ray) {
    write_item(wave, columns.origin_and_skip_primitive, index, {ray.origin, ray.skip_primitive});
    write_item(wave, columns.direction_and_t_max, index, {ray.direction, ray.t_max});
    write_item(wave, columns.time, index, ray.time);
    write_item(wave, columns.kind, index, ray.kind);
    write_item(wave, columns.t_min, index, ray.t_min);
    write_item(wave, columns.link, index, ray.link);
}

INLINE Hit read_hit(const Wave& wave, u32 index) {
    // A feature that reads the distance without asking for its column then fails its pinned scene.
    const float NOT_KEPT = float_of(0x7fc00000);
    const Columns columns = columns_of(wave);
    const QueuedHit hit = read_item(wave, columns.hit, index);
    return {static_cast<PrimitiveKind>(hit.instance >> (INSTANCE_BITS + 4)),
            hit.leaf,
            hit.instance % (1u << INSTANCE_BITS),
            hit.u,
            hit.v,
            read_item(wave, columns.hit_t, index, NOT_KEPT),
            (hit.instance >> INSTANCE_BITS) % 16};
}

INLINE void write_hit(const Wave& wave, u32 index, const Hit& hit) {
    const Columns columns = columns_of(wave);
    const u32 instance = (static_cast<u32>(hit.kind) << 4 | hit.flags) << INSTANCE_BITS | hit.instance;
    write_item(wave, columns.hit, index, {hit.leaf, instance, hit.u, hit.v});
    write_item(wave, columns.hit_t, index, hit.t);
}

struct QueuedPath {
    Path path;
    u32 path_index;
};

// `index` is a place in the queue of `round`.
INLINE QueuedPath read_path(const Wave& wave, u32 round, u32 index) {
    const Columns columns = columns_of(wave);
    index += first_path_of(wave, round);
    const auto [throughput, pdf] = read_item(wave, columns.throughput_and_pdf, index);
    const PathIdentity identity = read_item(wave, columns.identity, index);
    const Sampler sampler = {identity.sampler_seed, static_cast<u32>(identity.sampler_index) << 16};
    Path path = {read_ray(wave, columns.path_ray, index),
                 throughput,
                 pdf,
                 sampler,
                 read_item(wave, columns.media, index, in_air()),
                 identity.expected,
                 identity.depth,
                 read_item(wave, columns.bounces, index),
                 read_item(wave, columns.history, index),
                 read_item(wave, columns.clamp_gain, index, 1.0f),
                 read_item(wave, columns.light_set, index),
                 read_item(wave, columns.marks, index),
                 read_item(wave, columns.volumes, index)};
    if (is_under_surface(wave.scene, path)) {
        path.entry = {read_item(wave, columns.entry_colour, index), read_item(wave, columns.entry_size, index),
                      read_item(wave, columns.entry_side, index)};
    }
    return {path, identity.path_index};
}

INLINE void write_path(const Wave& wave, u32 round, u32 index, const Path& path, u32 path_index) {
    const Columns columns = columns_of(wave);
    index += first_path_of(wave, round);
    write_ray(wave, columns.path_ray, index, path.ray);
    write_item(wave, columns.throughput_and_pdf, index, {path.throughput, path.pdf});
    // The lower half of a sampler's reversed index is 0.
    const u16 sampler_index = path.sampler.reversed_index >> 16;
    write_item(wave, columns.identity, index,
               {path.sampler.seed, sampler_index, static_cast<u16>(path.depth), path.expected, path_index});
    write_item(wave, columns.media, index, path.media);
    write_item(wave, columns.bounces, index, path.bounces);
    write_item(wave, columns.history, index, path.history);
    write_item(wave, columns.clamp_gain, index, path.clamp_gain);
    write_item(wave, columns.light_set, index, path.light_set);
    write_item(wave, columns.marks, index, path.marks);
    write_item(wave, columns.volumes, index, path.volumes);
    if (!is_under_surface(wave.scene, path)) return;
    write_item(wave, columns.entry_colour, index, path.entry.colour);
    write_item(wave, columns.entry_size, index, path.entry.size);
    write_item(wave, columns.entry_side, index, path.entry.side);
}

INLINE Vec3 read_radiance(const Wave& wave, u32 path_index) {
    return read_item(wave, columns_of(wave).samples, path_index).colour;
}

INLINE void write_radiance(const Wave& wave, u32 path_index, Vec3 radiance) {
    write_item(wave, columns_of(wave).samples, path_index, {radiance, 0});
}

INLINE PassSamples pass_samples_of(const Wave& wave, u32 path_index) {
    return {item_of(wave, columns_of(wave).samples, path_index), wave.capacity};
}

// A path has one thread at a time, so its light is added in the same order as on the CPU.
INLINE void add_light(const Wave& wave, u32 path_index, Vec3 light, LightDestination destination) {
    if (reaches_image(wave.scene, destination))
        write_radiance(wave, path_index, read_radiance(wave, path_index) + light);
    if (!is_training(wave)) record_light(wave.scene, pass_samples_of(wave, path_index), light, destination);
}

// The index under which a training path gathers the light of volumes.
INLINE u32 inside_index(const Wave& wave, u32 path_index) { return wave.capacity + path_index; }

INLINE TrainingVertex& training_vertex(const Wave& wave, u32 path_index, u32 number) {
    return *item_of(wave, columns_of(wave).vertices, number * wave.capacity + path_index);
}

struct QueuedShadow {
    Shadow shadow;
    LightDestination destination;
    u32 path_index;
};

INLINE bool awaits_world(const Wave& wave, u32 index) {
    if (!uses(wave.scene, FEATURE_WORLD_GRAPH)) return false;
    const auto [light, word] = *item_of(wave, columns_of(wave).shadow_light_and_path_index, index);
    return word & AWAITS_WORLD;
}

INLINE QueuedShadow read_shadow(const Wave& wave, u32 index) {
    const Columns columns = columns_of(wave);
    const auto [light, word] = read_item(wave, columns.shadow_light_and_path_index, index);
    const u32 awaits = uses(wave.scene, FEATURE_WORLD_GRAPH) ? word & AWAITS_WORLD : 0, path_index = word - awaits;
    // Its ray is read again only where what it brings depends on that.
    const bool needs_ray = awaits || uses(wave.scene, FEATURE_ABSORPTION | FEATURE_TRANSPARENT_SURFACES);
    return {{needs_ray ? read_ray(wave, columns.shadow_ray, index) : Ray{}, light,
             read_item(wave, columns.shadow_unweighting, index), read_item(wave, columns.shadow_media, index, in_air()),
             read_item(wave, columns.shadow_crossings, index), read_item(wave, columns.shadow_history, index),
             read_item(wave, columns.shadow_most_light, index), read_item(wave, columns.shadow_volumes, index),
             awaits != 0},
            read_item(wave, columns.shadow_destination, index),
            path_index};
}

INLINE void write_shadow(const Wave& wave, u32 index, const QueuedShadow& queued) {
    const Columns columns = columns_of(wave);
    const Shadow& shadow = queued.shadow;
    write_ray(wave, columns.shadow_ray, index, shadow.ray);
    const u32 awaits = uses(wave.scene, FEATURE_WORLD_GRAPH) && shadow.awaits_world ? AWAITS_WORLD : 0;
    write_item(wave, columns.shadow_light_and_path_index, index, {shadow.light, queued.path_index | awaits});
    write_item(wave, columns.shadow_destination, index, queued.destination);
    write_item(wave, columns.shadow_unweighting, index, shadow.unweighting);
    write_item(wave, columns.shadow_media, index, shadow.media);
    write_item(wave, columns.shadow_crossings, index, shadow.crossings);
    write_item(wave, columns.shadow_history, index, shadow.history);
    write_item(wave, columns.shadow_most_light, index, shadow.most_light);
    write_item(wave, columns.shadow_volumes, index, shadow.volumes);
}

// Its index in the queue of shadow rays, and the flags of its hit.
struct Unblocked {
    u32 index;
    u32 flags;
};

INLINE void queue_for_filtering(const Wave& wave, Unblocked ray) {
    const u32 place = atomicAdd(&shadow_counters(wave).to_filter, 1u);
    write_item(wave, columns_of(wave).to_filter, place, ray.flags << QUEUE_INDEX_BITS | ray.index);
}

INLINE Unblocked queued_for_filtering(const Wave& wave, u32 place) {
    const u32 entry = read_item(wave, columns_of(wave).to_filter, place);
    return {entry % (1u << QUEUE_INDEX_BITS), entry >> QUEUE_INDEX_BITS};
}

// Gives each lane's path a place in the next round's queue, and its shadow ray one in this round's. A whole warp calls.
INLINE void queue_rays(const Wave& wave, const Path& path, bool continues, const QueuedShadow& shadow,
                       bool has_shadow) {
    const u32 paths = __ballot_sync(WHOLE_WARP, continues), shadows = __ballot_sync(WHOLE_WARP, has_shadow);
    u64 ends = 0;
    if (lane() == 0 && (paths | shadows))
        ends =
            atomicAdd(&counters_of(wave, wave.round).queued, static_cast<u64>(__popc(shadows)) << 32 | __popc(paths));
    ends = __shfl_sync(WHOLE_WARP, ends, 0);
    if (continues)
        write_path(wave, wave.round + 1, static_cast<u32>(ends) + lanes_before(paths), path, shadow.path_index);
    if (has_shadow) write_shadow(wave, static_cast<u32>(ends >> 32) + lanes_before(shadows), shadow);
}
