// Interpolating a sparse grid of voxels, as src/grid/pack.rs lays one out. As in OpenVDB and Cycles, a voxel's value
// lies at its whole coordinates.
#pragma once
#include "shader/safe_maths.h"

// A link is twice an offset from this header, plus 1 if a block or a leaf lies there and not a lone value. The header
// is followed by a table with a link for each block of 128³ voxels, and a block has a link for each leaf of 8³.
struct alignas(16) GridHeader {
    // From object space to voxels, counted from the table's corner.
    Affine to_voxels;
    u32 blocks[3];
    u32 channels;
    Vec3 least_active;
    Vec3 most_active;
    u32 background;
    u32 unused;
};

constexpr u32 GRID_HEADER_WORDS = 24;
static_assert(sizeof(GridHeader) == 4 * GRID_HEADER_WORDS);

// What is before the table's corner wraps round, and so is outside it too.
struct Voxel {
    u32 x;
    u32 y;
    u32 z;
};

// The voxel's number in a cube of (1 << bits)³ parts, each of (1 << shift)³ voxels.
INLINE u32 slot_of_voxel(Voxel voxel, u32 shift, u32 bits) {
    const u32 mask = (1u << bits) - 1;
    return (voxel.x >> shift & mask) << 2 * bits | (voxel.y >> shift & mask) << bits | (voxel.z >> shift & mask);
}

INLINE u32 link_to_leaf(const u32* grid, const GridHeader& header, Voxel voxel) {
    const u32 x = voxel.x >> 7, y = voxel.y >> 7, z = voxel.z >> 7;
    if (x >= header.blocks[0] || y >= header.blocks[1] || z >= header.blocks[2]) return header.background;
    const u32 link = load(grid + GRID_HEADER_WORDS + (x * header.blocks[1] + y) * header.blocks[2] + z);
    return link & 1 ? load(grid + (link >> 1) + slot_of_voxel(voxel, 3, 4)) : link;
}

// Blends the eight voxels from `first` on. Two times in three they share a leaf, which is then looked for once.
INLINE Vec3 blend_voxels(const u32* grid, const GridHeader& header, Voxel first, Vec3 blend) {
    const u32 crossings = ((first.x & 7) == 7 ? 4 : 0) | ((first.y & 7) == 7 ? 2 : 0) | ((first.z & 7) == 7 ? 1 : 0);
    const u32 first_link = link_to_leaf(grid, header, first);
    u32 offsets[8];
#pragma unroll
    for (u32 corner = 0; corner < 8; ++corner) {
        const Voxel voxel = {first.x + (corner >> 2), first.y + (corner >> 1 & 1), first.z + (corner & 1)};
        const u32 link = corner & crossings ? link_to_leaf(grid, header, voxel) : first_link;
        offsets[corner] = (link >> 1) + (link & 1) * header.channels * slot_of_voxel(voxel, 0, 3);
    }
    const auto channel = [&](const u32* values) {
        const auto edge = [&](u32 corner) {
            return mix(float_of(load(values + offsets[corner])), float_of(load(values + offsets[corner + 1])), blend.z);
        };
        return mix(mix(edge(0), edge(2), blend.y), mix(edge(4), edge(6), blend.y), blend.x);
    };
    const float x = channel(grid);
    return header.channels == 1 ? splat(x) : Vec3{x, channel(grid + 1), channel(grid + 2)};
}

// Two of a cubic B-spline's four taps as one linear tap. Sigg and Hadwiger, "Fast Third-Order Texture Filtering", 2005.
struct SplineHalf {
    u32 first;
    float blend;
    float weight;
};

INLINE SplineHalf spline_half(u32 voxel, float blend, bool is_second) {
    const float t = is_second ? 1.0f - blend : blend;
    const float inner = fmaf(t * t, fmaf(0.5f, t, -1.0f), 2.0f / 3), outer = square(1.0f - t) * (1.0f - t) * (1.0f / 6);
    const float weight = inner + outer;
    return {is_second ? voxel + 1 : voxel - 1, (is_second ? outer : inner) * reciprocal(weight), weight};
}

INLINE u32 grid_channels(const u32* grid) { return load(&reinterpret_cast<const GridHeader*>(grid)->channels); }

// One channel fills all three. Any position is safe, and NaN gives the background.
OUTLINED Vec3 sample_grid(const u32* grid, Vec3 object_position, bool is_cubic) {
    const GridHeader header = load(reinterpret_cast<const GridHeader*>(grid));
    const Vec3 place =
        each(transform_point(header.to_voxels, object_position), [](float x) { return clamp(x, -4.0f, 0x1p30f); });
    const auto whole = [](float x) { return static_cast<u32>(static_cast<i32>(floorf(x))); };
    const Voxel voxel = {whole(place.x), whole(place.y), whole(place.z)};
    const Vec3 blend = {fraction(place.x), fraction(place.y), fraction(place.z)};
    Vec3 sum = {};
#pragma unroll 1
    for (u32 tap = 0; tap < (is_cubic ? 8 : 1); ++tap) {
        SplineHalf x = {voxel.x, blend.x, 1.0f}, y = {voxel.y, blend.y, 1.0f}, z = {voxel.z, blend.z, 1.0f};
        if (is_cubic) {
            x = spline_half(voxel.x, blend.x, tap & 4);
            y = spline_half(voxel.y, blend.y, tap & 2);
            z = spline_half(voxel.z, blend.z, tap & 1);
        }
        const Vec3 value = blend_voxels(grid, header, {x.first, y.first, z.first}, {x.blend, y.blend, z.blend});
        sum = mad(value, x.weight * y.weight * z.weight, sum);
    }
    return sum;
}

// Whether Cycles counts the point as inside the volume object. Its null-scattering integrator takes one box, along the
// grid's axes, round the active voxels and the filter's reach, and a voxel more on the far side.
INLINE bool is_near_active(const u32* grid, Vec3 object_position, bool is_cubic = false) {
    const GridHeader header = load(reinterpret_cast<const GridHeader*>(grid));
    const Vec3 place = transform_point(header.to_voxels, object_position);
    const Vec3 before = header.least_active - place, beyond = place - header.most_active;
    const float reach = is_cubic ? 2.0f : 1.0f;
    return before.x <= reach && before.y <= reach && before.z <= reach && largest(beyond) <= reach + 1.0f;
}
