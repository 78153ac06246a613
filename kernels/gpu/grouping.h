// Putting a round's hits in order of their materials, so that a warp runs one program.
//
// Each block sorts a window of the queue by counting. Paths stay near their places, so shading still shares the lines
// that it reads. The order within a group varies from run to run, and no path's result depends on it.
#pragma once
#include "gpu/workspace.h"

constexpr u32 WINDOW_PATHS = 8192;
// The paths that hit nothing are the first.
constexpr u32 GROUPS = 128;

struct Window {
    u32 counts[GROUPS];
    // Where each group's next path goes.
    u32 ends[GROUPS];
    u8 groups[WINDOW_PATHS];
};

INLINE u32 group_of(const Scene& scene, const Hit& hit) {
    if (hit.kind != PrimitiveKind::TRIANGLE) return 0;
    const Instance* instance = buffer<Instance>(scene, SLOT_INSTANCES) + hit.instance;
    const bool is_instanced = uses(scene, FEATURE_INSTANCES);
    u32 material = is_instanced ? load(&instance->material) : NONE;
    if (material == NONE) {
        const u32 set = is_instanced ? load(&instance->set) : RIGID_SET;
        material = load(&buffer<Triangle>(scene, SLOT_TRIANGLES + set)[hit.leaf].material);
    }
    return 1 + load(&buffer<Material>(scene, SLOT_MATERIALS)[material & MATERIAL_INDEX_MASK].group) % (GROUPS - 1);
}

// All of a block's threads take part.
INLINE void group_window(const Wave& wave, u32 first, u32 count) {
    Window& window = block_memory<Window>();
    const u32 thread = threadIdx.x;
    if (thread < GROUPS) window.counts[thread] = 0;
    __syncthreads();
#pragma unroll 4
    for (u32 index = thread; index < count; index += blockDim.x) {
        window.groups[index] = group_of(wave.scene, read_hit(wave, first + index));
        atomicAdd(&window.counts[window.groups[index]], 1u);
    }
    __syncthreads();
    if (thread < GROUPS) {
        u32 start = first;
        for (u32 group = 0; group < thread; ++group) start += window.counts[group];
        window.ends[thread] = start;
    }
    __syncthreads();
    for (u32 index = thread; index < count; index += blockDim.x)
        *item_of(wave, columns_of(wave).shading_order, atomicAdd(&window.ends[window.groups[index]], 1u)) =
            first + index;
}

// The path that is shaded at this place in the round.
INLINE u32 path_to_shade(const Wave& wave, u32 place) {
    return wave.is_grouped ? read_item(wave, columns_of(wave).shading_order, place, place) : place;
}
