// Lights, and the tables that choose among them.
#pragma once
#include "layout/types.h"

constexpr u32 LIGHT_TRIANGLE = 0;
constexpr u32 LIGHT_MIRRORED_TRIANGLE = 1;
constexpr u32 LIGHT_POINT = 2;
constexpr u32 LIGHT_SUN = 3;
// It has a `Lamp`, and uses only `material`, `trail` and `colour` here.
constexpr u32 LIGHT_LAMP = 4;

// In the `material` of any but a triangle: rays can hit it.
constexpr u32 LIGHT_SHOWN = 1;

// In world space.
struct alignas(16) Light {
    // A triangle's first corner, or a point light's place.
    Vec3 a;
    u32 kind;
    // A triangle's second corner, or the way that a spot or a sun shines.
    Vec3 b;
    // With the flags of `Triangle::material`.
    u32 material;
    // A triangle's third corner. For a point light, x * cosine + y is the spot's falloff and z is the radius. For a
    // sun, z is 1 less the cosine of its angular radius.
    Vec3 c;
    // The turns from the light tree's root to this light, first in the lowest bit.
    u32 trail;
    // Intensity or irradiance, for all but triangles.
    Vec3 colour;
    // Where a triangle's texture coordinates are: its primitive, with its set in the highest bit.
    u32 shading;
};

constexpr u32 LIGHT_LEAF = 0x80000000;
constexpr u32 BEAM_STEPS = 255;

// One side of a fork in the light tree: a sphere around some lights, and a cone around the ways that they face.
// A tree of one light has no fork, and holds the cluster of that light alone.
struct alignas(16) LightCluster {
    Vec3 centre;
    float radius;
    Vec3 axis;
    // The cosine of the cone's half angle: -1 where the lights shine all ways.
    float spread;
    float power;
    // The first of the next fork's two clusters, or a light's index with LIGHT_LEAF.
    u32 next;
    float spread_sine;
    // Whether any of its lights has LIGHT_SHOWN.
    u8 has_shown;
    // None shines further from the way that it faces than this cosine, in BEAM_STEPS.
    u8 beam;
    // A place in SLOT_LIGHT_LINKS whose `lit` has the bits of all its lights.
    u16 link;
};

// A texel of the environment map.
struct alignas(16) SkyTexel {
    Vec3 radiance;
    // The density with which this texel is sampled, over the unit square of the map.
    float density;
};

// One of n bins of a distribution, in a table of n + 1. SLOT_SKY_CDF holds a table for each row of the map, and then
// one that chooses the row.
struct CdfEntry {
    // The chance of an earlier bin.
    float before;
    // In the k-th entry, the bin that the number k / n falls in: where a search can begin.
    u32 shortcut;
};
