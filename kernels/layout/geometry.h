// Triangles and the trees over them.
#pragma once
#include "layout/types.h"

// A traversal's stack holds at most one entry for each level of the two trees.
constexpr u32 MAX_TREE_DEPTH = 30;
constexpr u32 MAX_LEAF_TRIANGLES = 3;

// Eight children, whose boxes are quantised to a byte a plane: plane = origin + byte * scale.
//
// In the tree over instances, a node with no contents is an instance: `planes` holds its `to_object`, `first_child` its
// root, `first_leaf` its index and `scale_yz` its set.
struct alignas(16) Node {
    Vec3 origin;
    float scale_x;
    // The upper halves of two floats: y above z.
    u32 scale_yz;
    u32 first_child;
    u32 first_leaf;
    // Four bits a child. The highest marks an inner node; each of the others marks one triangle.
    u32 contents;
    // For x, y and z in turn: the eight lower planes, then the eight upper.
    u32 planes[12];
};

// A tree's leaf. A triangle that was split in space appears in several. Each row holds one coordinate of all three
// corners, so that a ray permutes the axes by the order in which it loads them.
struct alignas(16) Triangle {
    Vec3 x;
    // Its place among the `TriangleShading` of its set. Of two hits at one distance that face alike, the lower wins.
    u32 primitive;
    Vec3 y;
    // Its material and the TRIANGLE_ flags. An instance's material overrides it.
    u32 material;
    Vec3 z;
    // Its place among the lights, counted from its instance's `first_light`, or NONE.
    u32 light;
};

// A leaf may be round instead: a straight piece of a strand, or a sphere. Its first two corners are then its ends. The
// third holds their radii, and the bits of the first primitive of its strand. Its `light` is LEAF_ROUND plus its form.
constexpr u32 LEAF_ROUND = 0xffffff00;
// Flat and facing the ray, but shaded as if it were a tube.
constexpr u32 ROUND_RIBBON = 0;
constexpr u32 ROUND_TUBE = 1;
constexpr u32 ROUND_SPHERE = 2;
constexpr u32 ROUND_FORMS = 3;
// It is the first of its strand or the last, and that end is cut off square.
constexpr u32 ROUND_ROOT = 4;
constexpr u32 ROUND_TIP = 8;

constexpr u32 MATERIAL_INDEX_MASK = 0x0007ffff;
// The kinds of ray. In a triangle's or a light's flags, those that it is hidden from.
constexpr u32 RAY_CAMERA = 0x00080000;
constexpr u32 RAY_SHADOW = 0x00100000;
constexpr u32 RAY_DIFFUSE = 0x00200000;
constexpr u32 RAY_GLOSSY = 0x00400000;
constexpr u32 RAY_TRANSMISSION = 0x00800000;
constexpr u32 RAY_KINDS = 0x00f80000;
// Beside a ray's kind: it meets only shadow catchers, to find what they would look like alone.
constexpr u32 RAY_BARE = 2;
// Light may pass straight through it, so it does not stop a shadow ray until its material has been asked.
constexpr u32 TRIANGLE_TRANSPARENT = 0x01000000;
// Its material has a volume.
constexpr u32 TRIANGLE_BOUNDS_VOLUME = 0x02000000;
// The material's alpha decides whether a ray hits.
constexpr u32 TRIANGLE_CUTOUT = 0x80000000;
constexpr u32 TRIANGLE_HAS_NORMALS = 0x40000000;
constexpr u32 TRIANGLE_HAS_UVS = 0x20000000;
constexpr u32 TRIANGLE_HAS_TANGENTS = 0x10000000;
constexpr u32 TRIANGLE_HAS_EXTRAS = 0x08000000;
constexpr u32 TRIANGLE_EMITS = 0x04000000;

// Directions are octahedral, in two signed 16-bit halves. A tangent's lowest bit is set where its bitangent is flipped.
struct alignas(16) TriangleShading {
    u32 normals[3];
    u32 tangents[3];
    Vec2 uvs[3];
};

// Present only in a set where some mesh has a second UV set or colours. Colours are RGBA, 16 bits each.
struct alignas(16) TriangleExtras {
    Vec2 uvs[3];
    u16 colours[12];
};

// Geometry comes in two sets, so that a frame uploads only the second: what keeps its shape, and what does not.
constexpr u32 RIGID_SET = 0;
constexpr u32 DEFORMED_SET = 1;

// Of two hits at one distance, the instance with the lower index wins.
struct alignas(16) Instance {
    Affine to_world;
    u32 set;
    // With its RAY_ flags and the TRIANGLE_ flags that follow from it, or NONE where each triangle names its own.
    u32 material;
    // NONE if its triangles are not among the lights.
    u32 first_light;
    // 1, or -1 where the transform mirrors.
    float handedness;
};

// Where a moving instance or light is at one time. It stands in for an instance's `to_world`. A moving light's corners
// are in its space; a point, a spot or a sun is at its origin, and shines along its z.
struct alignas(16) TrackKey {
    Affine to_world;
};

// A triangle that may change shape while the shutter is open. If it does, its keys stand in for the corners of its
// `Triangle` and its `Light`, and for the normals of its `TriangleShading`.
struct alignas(16) KeyedTriangle {
    // The first `VertexKey` of each corner. Its others follow.
    u32 corners[3];
    // One less than the keys of a corner, or 0 if it has none.
    u32 steps;
};

// A vertex at one time, in the space of its instance's track.
struct alignas(16) VertexKey {
    Vec3 position;
    u32 normal;
};
