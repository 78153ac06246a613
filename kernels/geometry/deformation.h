// Meshes that change shape while the shutter is open. A vertex goes straight from one key to the next, and every
// triangle that shares it works out the same bits, so no gap opens.
#pragma once

#include "geometry/motion.h"

// The keys of a triangle's corners on either side of a time.
struct KeyedCorners {
    // False for a triangle that keeps its shape, and then the rest is not set.
    bool deforms;
    float share;
    VertexKey from[3];
    VertexKey to[3];
};

INLINE bool may_deform(const Scene& scene, u32 set) { return uses(scene, FEATURE_DEFORMATION) && set == DEFORMED_SET; }

INLINE KeyedCorners keyed_corners(const Scene& scene, u32 set, u32 primitive, u32 time) {
    KeyedCorners keyed;
    keyed.deforms = false;
    if (!may_deform(scene, set)) return keyed;
    const KeyedTriangle triangle = fetch<KeyedTriangle>(scene, SLOT_KEYED_TRIANGLES, primitive);
    if (triangle.steps == 0) return keyed;
    const Step step = step_among(triangle.steps, time);
    const auto key = [&](u32 corner, u32 later) {
        return fetch<VertexKey>(scene, SLOT_VERTEX_KEYS, triangle.corners[corner] + step.key + later);
    };
    return {true, step.share, {key(0, 0), key(1, 0), key(2, 0)}, {key(0, 1), key(1, 1), key(2, 1)}};
}

INLINE Vec3 position_of(const KeyedCorners& keyed, u32 corner) {
    return mix(keyed.from[corner].position, keyed.to[corner].position, keyed.share);
}

// `light` is that of a leaf.
INLINE bool is_round(const Scene& scene, u32 light) {
    return uses(scene, FEATURE_ROUND_PRIMITIVES) && light >= LEAF_ROUND && light != NONE;
}

// A leaf of a tree, with its corners where they are at this time.
INLINE Triangle triangle_at(const Scene& scene, u32 set, u32 leaf, u32 time) {
    Triangle triangle = fetch<Triangle>(scene, SLOT_TRIANGLES + set, leaf);
    const KeyedCorners keyed = keyed_corners(scene, set, triangle.primitive, time);
    if (!keyed.deforms) return triangle;
    const Vec3 a = position_of(keyed, 0), b = position_of(keyed, 1);
    const Vec3 c =
        is_round(scene, triangle.light) ? Vec3{triangle.x.z, triangle.y.z, triangle.z.z} : position_of(keyed, 2);
    triangle.x = {a.x, b.x, c.x};
    triangle.y = {a.y, b.y, c.y};
    triangle.z = {a.z, b.z, c.z};
    return triangle;
}
