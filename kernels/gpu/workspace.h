// A wave's queues in device memory. Each is an array of 16-byte items, so a warp reads and writes whole lines.
#pragma once
#include "integrator.h"
#include "layout/launch.h"
#include "passes/notes.h"

constexpr u32 WHOLE_WARP = 0xffffffff;

INLINE u32 lane() { return threadIdx.x % 32; }
INLINE u32 lanes_before(u32 ballot) { return __popc(ballot & ((1u << lane()) - 1)); }

// One for each bounce, in the workspace's header.
struct alignas(32) Counters {
    // What this bounce's shading leaves for the next: paths in the lower half, shadow rays in the upper.
    u64 queued;
    u32 traced;
    u32 shaded;
    u32 shadowed;
};

INLINE Counters& counters_of(const Wave& wave, u32 bounce) {
    return reinterpret_cast<Counters*>(wave.workspace + 2 * sizeof(TraceCounts))[bounce];
}

INLINE u32 queued_paths(const Wave& wave) {
    return wave.bounce == 0 ? wave.paths : static_cast<u32>(counters_of(wave, wave.bounce - 1).queued);
}

INLINE u32 queued_shadows(const Wave& wave) { return counters_of(wave, wave.bounce).queued >> 32; }

// Paths take four arrays, and there are two such queues, which swap roles at each bounce.
enum Array : u32 { PATHS = 0, HITS = 8, SHADOWS = 9, RADIANCE = 12, ARRAYS = 13 };
static_assert(16 * ARRAYS == WORKSPACE_PATH_BYTES);

INLINE uint4* item(const Wave& wave, u32 array, u32 index) {
    return reinterpret_cast<uint4*>(wave.workspace + WORKSPACE_HEADER_BYTES) + static_cast<u64>(array) * wave.capacity +
           index;
}

// Queues are read and written once, so they are marked to leave the caches first, before the scene.
template <typename T>
INLINE T read_item(const Wave& wave, u32 array, u32 index) {
    static_assert(sizeof(T) == 16);
    const uint4 bits = __ldcs(item(wave, array, index));
    T value;
    memcpy(&value, &bits, 16);
    return value;
}

template <typename T>
INLINE void write_item(const Wave& wave, u32 array, u32 index, const T& value) {
    static_assert(sizeof(T) == 16);
    uint4 bits;
    memcpy(&bits, &value, 16);
    __stcs(item(wave, array, index), bits);
}

template <typename T>
struct Tagged {
    Vec3 vector;
    T tag;
};

INLINE Ray read_ray(const Wave& wave, u32 array, u32 index) {
    const auto origin = read_item<Tagged<u32>>(wave, array, index);
    const auto direction = read_item<Tagged<float>>(wave, array + 1, index);
    return {origin.vector, origin.tag, direction.vector, direction.tag};
}

INLINE void write_ray(const Wave& wave, u32 array, u32 index, const Ray& ray) {
    write_item(wave, array, index, Tagged<u32>{ray.origin, ray.leaves});
    write_item(wave, array + 1, index, Tagged<float>{ray.direction, ray.reach});
}

INLINE u32 path_queue(u32 bounce) { return PATHS + bounce % 2 * 4; }

struct PathIdentity {
    Sampler sampler;
    float expected;
    // Its place in RADIANCE.
    u32 home;
};

// A path's ray always reaches FAR, so its medium is stored in place of that.
INLINE Path read_path(const Wave& wave, u32 queue, u32 index, u32& home) {
    const auto weight = read_item<Tagged<float>>(wave, queue + 2, index);
    const auto identity = read_item<PathIdentity>(wave, queue + 3, index);
    home = identity.home;
    Ray ray = read_ray(wave, queue, index);
    const u32 medium = stowed_medium(wave.scene, ray);
    ray.reach = reach_at(wave.scene, FAR, moment_of(ray));
    return {ray, weight.vector, weight.tag, identity.sampler, medium, identity.expected};
}

INLINE void write_path(const Wave& wave, u32 queue, u32 index, const Path& path, u32 home) {
    const float medium = stow_medium(wave.scene, path.ray, path.medium);
    write_ray(wave, queue, index, {path.ray.origin, path.ray.leaves, path.ray.direction, medium});
    write_item(wave, queue + 2, index, Tagged<float>{path.throughput, path.pdf});
    write_item(wave, queue + 3, index, PathIdentity{path.sampler, path.expected, home});
}

// A path has one thread at a time, so its light is added in the same order as on the CPU.
INLINE void add_radiance(const Wave& wave, u32 home, Vec3 light) {
    write_item(wave, RADIANCE, home, Tagged<u32>{read_item<Tagged<u32>>(wave, RADIANCE, home).vector + light, 0});
}

// RADIANCE is note 0, and the arrays of the other notes follow it.
INLINE Notes notes_of(const Wave& wave, u32 home) {
    static_assert(RADIANCE + 1 == ARRAYS && sizeof(Note) == NOTE_BYTES);
    return {reinterpret_cast<Note*>(item(wave, RADIANCE, home)), wave.capacity};
}

// Reserves the next `count` items of a queue for the warp, and gives the first.
INLINE u32 claim(u32& taken, u32 count) {
    u32 first;
    if (lane() == 0) first = atomicAdd(&taken, count);
    return __shfl_sync(WHOLE_WARP, first, 0);
}
