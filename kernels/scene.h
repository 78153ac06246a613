// Reading a packed scene.
#pragma once
#include "layout/frame.h"
#include "maths.h"

template <typename T>
INLINE const T* buffer(const Scene& scene, u32 slot) {
    return reinterpret_cast<const T*>(scene.buffers[slot]);
}

template <typename T>
INLINE T fetch(const Scene& scene, u32 slot, u64 index) {
    return load(buffer<T>(scene, slot) + index);
}

// As `fetch`, but the CPU reads the item where it lies, which is faster for one that is indexed at run time.
template <typename T>
INLINE decltype(auto) view(const Scene& scene, u32 slot, u64 index) {
#ifdef __CUDACC__
    return fetch<T>(scene, slot, index);
#else
    return buffer<T>(scene, slot)[index];
#endif
}

// Whether the scene uses any of these features. In a GPU's special kernels it is a constant.
INLINE bool uses(const Scene& scene, Features features) {
    return (CERTAIN_FEATURES & features) != 0 || (scene.frame.features & COMPILED_FEATURES & features) != 0;
}

// Lets the compiler see that a scene without instances has one set of geometry.
INLINE u32 set_of(const Scene& scene, u32 set) { return uses(scene, FEATURE_INSTANCES) ? set : 0; }
