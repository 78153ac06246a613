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

// Whether the scene uses any of these features. On a GPU it is a constant.
INLINE bool uses(const Scene& scene, u32 features) {
    return FEATURES_ARE_EXACT ? may_use(features) : (scene.frame.features & features) != 0;
}
