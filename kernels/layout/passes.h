// What a frame records beside its image, and the tables that this takes.
#pragma once
#include "layout/types.h"

// Where each channel lies among a pixel's blocks, or 0 if the frame lacks it. src/film/channel.rs gives their words.
struct Passes {
    u32 blocks;
    // How many of the first blocks, the image included, are plain sums of a colour from each sample.
    u32 colour_blocks;
    u32 direct;
    u32 first_light_group;
    u32 albedo;
    u32 normal;
    u32 denoising_albedo;
    u32 denoising_normal;
    u32 half;
    u32 clear;
    u32 centre;
    u32 motion;
    u32 object_ids;
    u32 material_ids;
    // In each of those two lists.
    u32 id_slots;
    // How many SLOT_PARTS holds.
    u32 parts;
    u16 sky_group;
    u16 has_transparent_sky;
    // The most that one bounce of indirect light may add to a sample.
    float clamp;
    // Depth, position and motion are those of the first surface with at least this alpha.
    float alpha_threshold;
};

constexpr u32 MAX_BLOCKS = 48;
constexpr u32 MAX_COLOUR_BLOCKS = 24;

// An entry in a list of ids: its precedence in 7 bits, its hash in 32, and then its count.
constexpr u32 ID_COUNT_BITS = 25;

// The triangles that have one object and one material. Parts are sorted by their first two fields.
struct alignas(16) Part {
    u32 instance;
    u32 first_primitive;
    u32 light_group;
    u32 is_holdout;
    // As entries with a count of 0.
    u64 object_id;
    u64 material_id;
    // An index into SLOT_MOTION_TRANSFORMS, or NONE if it stands still.
    u32 first_motion;
    // It has a transform for each triangle, which takes barycentric (u, v, 0) in place of a point in the world.
    u32 deforms;
    u32 unused[2];
};

// From a point to its displacement in the frame before, and in the frame after.
struct alignas(16) MotionTransform {
    Affine backward;
    Affine forward;
};

// SLOT_MOTION_TRANSFORMS begins with cameras, each as the map from the world to (x w, y w, w), in pixels with y
// upwards. A panorama's is to (right, up, forward).
constexpr u32 MOTION_OTHER_VIEWS = 0;
constexpr u32 MOTION_OWN_VIEW = 1;
