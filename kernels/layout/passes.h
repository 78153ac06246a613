// What a frame records beside its image, and the tables that this takes.
#pragma once
#include "layout/types.h"

// The kinds of scattering that have passes of their own.
constexpr u32 LOBE_PASS_DIFFUSE = 0;
constexpr u32 LOBE_PASS_GLOSSY = 1;
constexpr u32 LOBE_PASS_TRANSMISSION = 2;
constexpr u32 LOBE_PASS_VOLUME = 3;
constexpr u32 LOBE_PASSES = 4;

// The blocks of shadow catchers: their light, their light with nothing else there, and what lies behind them.
constexpr u32 CATCHER_LIT = 0;
constexpr u32 CATCHER_BARE = 1;
constexpr u32 CATCHER_BEHIND = 2;
constexpr u32 CATCHER_BLOCKS = 3;

// Above a light's group. It is one of the things that shadow catchers show the effect of.
constexpr u32 LIGHT_TRAIT_SYNTHETIC = 128;
constexpr u32 LIGHT_TRAIT_HIDDEN_FROM_VOLUMES = 64;
constexpr u32 LIGHT_GROUP_MASK = 63;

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
    u32 negative;
    u32 first_catcher;
    // By LOBE_PASS_.
    u32 direct_lobes[LOBE_PASSES];
    u32 indirect_lobes[LOBE_PASSES];
    u32 lobe_colours[LOBE_PASSES];
    u32 emission;
    u32 environment;
    u32 mist;
    // Each has two blocks: what is above zero, and what is below.
    u32 first_aov;
    u32 aovs;
    // Mist rises from 0 at a distance to 1 over a depth, by a power.
    float mist_start;
    float mist_depth;
    float mist_power;
    u32 unused[2];
};

constexpr u32 MAX_BLOCKS = 104;
constexpr u32 MAX_COLOUR_BLOCKS = 76;

// An entry in a list of ids: its precedence in 7 bits, its hash in 32, and then its count.
constexpr u32 ID_COUNT_BITS = 25;

// The triangles that have one object and one material. Parts are sorted by their first two fields.
struct alignas(16) Part {
    u32 instance;
    u32 first_primitive;
    // With LIGHT_TRAIT_ bits.
    u32 light_group;
    u32 is_holdout;
    // As entries with a count of 0.
    u64 object_id;
    u64 material_id;
    // An index into SLOT_MOTION_TRANSFORMS, or NONE if it stands still.
    u32 first_motion;
    // It has a transform for each triangle, which takes barycentric (u, v, 0) in place of a point in the world.
    u32 deforms;
    u32 is_catcher;
    u32 unused;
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
