// What shaders know of objects, and of the attributes on their meshes.
#pragma once
#include "layout/lamp.h"

// The transform has been applied to its triangles.
constexpr u32 OBJECT_BAKED = 1;
// That mirrored them, so their second and third corners were swapped.
constexpr u32 OBJECT_REWOUND = 2;
// Its mesh has normals.
constexpr u32 OBJECT_SMOOTH = 4;
constexpr u32 OBJECT_HOLDOUT = 8;
// Above this bit is its place in SLOT_VOLUMES.
constexpr u32 OBJECT_VOLUME_SHIFT = 8;

// The triangles that one copy of an object draws with one material. Each instance has the record with its own index,
// and may have more. Then it is in RIGID_SET, and SLOT_OWNERS says for each primitive which is its own, counting from
// 0.
struct alignas(16) ObjectRecord {
    // At the frame's own time.
    Affine to_world;
    u32 first_primitive;
    // Where its run of SLOT_BINDINGS begins. That has an entry for each attribute that its shader reads.
    u32 bindings;
    // OBJECT_ bits.
    u32 flags;
    // The same in all the records of one copy.
    u32 copy;
    // The shadow terminator's offsets.
    float terminator_shading;
    float terminator_geometry;
    ObjectLinks links;
    // In an instance's first record, the index of its second, which the rest follow. Otherwise NONE.
    u32 second;
};

// Where a mesh's attribute lies among the floats of its set's SLOT_ATTRIBUTES, triangle by triangle.
struct alignas(16) AttributeBinding {
    u32 first;
    // The floats in a value, or 0 if the mesh lacks it.
    u32 width;
    // 3, or 1 for a value that holds over the whole triangle.
    u32 values_per_triangle;
    u32 unused;
};

// The entry of SLOT_BINDINGS for an attribute that holds over the whole object.
struct alignas(16) PropertyBinding {
    Vec4 value;
};
