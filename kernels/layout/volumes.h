// Participating media: in an object, or in the whole world.
#pragma once
#include "layout/types.h"

// The first record of SLOT_VOLUMES is the world's, whether or not it has a volume.
constexpr u32 WORLD_VOLUME = 0;
// The bits in which a path names a volume that it is in, and how many it can be in at once beside the world's.
constexpr u32 VOLUME_BITS = 21;
constexpr u32 MOST_NESTED_VOLUMES = 6;
constexpr u32 MOST_MASKS = 4;

struct alignas(16) Volume {
    // Its place in SLOT_PROGRAMS.
    u32 shader;
    // As `Hit::instance`, `Instance::set` and `Triangle::primitive`, of a triangle round it.
    u32 instance;
    u32 set;
    u32 primitive;
    // The corner of its lattice of majorants, in its object's space.
    Vec3 least;
    // The lattice's first cell in SLOT_MAJORANTS, with x running fastest. NONE if the volume is the same throughout.
    u32 first_cell;
    Vec3 cells_per_unit;
    // What all its coefficients are multiplied by.
    float density;
    u32 cells[3];
    // RAY_ bits.
    u32 hidden_from;
    // Places in SLOT_GRIDS, and then NONE. If it has any, it is empty wherever none of them is active.
    u32 masks[MOST_MASKS];
};

struct Volumes {
    u32 has_world;
    // A path ends once it has scattered so often in volumes.
    u32 most_bounces;
    // How far a world's volume is followed, where it varies or absorbs nothing.
    float reach;
    u32 unused;
};
