// The work in a launch, and its results.
#pragma once
#include "layout/checksum.h"
#include "layout/frame.h"

// A pixel's result is `Passes::blocks` blocks of this many words. The first has the sums of red, green and blue, and
// the count of samples that were not finite.
constexpr u32 SUM_WORDS = 4;
constexpr u32 SUM_FRACTION_BITS = 24;

constexpr u32 DRILL_NONE = 0;
constexpr u32 DRILL_ILLEGAL_ADDRESS = 1;
constexpr u32 DRILL_TRAP = 2;
// Spins for a minute.
constexpr u32 DRILL_HANG = 3;
// An illegal address, but only at the pixel (x, y).
constexpr u32 DRILL_POISON = 4;

// A fault that the kernel commits on purpose.
struct Drill {
    u32 kind;
    u32 x;
    u32 y;
    u32 unused;
};

// Some pixels of a rectangle, in rows, with a range of samples each.
struct alignas(16) Span {
    u32 x;
    u32 y;
    u32 width;
    // The first of the rectangle's pixels that the span covers.
    u32 skipped_pixels;
    u32 first_sample;
    u32 samples;
    // Where the span begins among its wave's pixels and paths.
    u32 first_pixel;
    u32 first_path;
};

// Room for all of gpu/columns.h.
constexpr u32 MOST_COLUMNS = 52;

// The one argument of every GPU kernel: up to a workspace's worth of paths, which go through the stages together.
struct alignas(16) Wave {
    Scene scene;
    Drill drill;
    GuideStep guide_step;
    ChecksumStep checksum_step;
    // The addresses of its first `Span`, of the workspace, and of its first pixel's result.
    u64 spans;
    u64 workspace;
    u64 sums;
    // The address of a u32 in the host's memory. Each round sets it to the number of paths that go on to the next.
    u64 paths_left;
    // Where each column of the workspace begins.
    u64 columns[MOST_COLUMNS];
    // How many paths the workspace holds: a multiple of 4, which keeps every column aligned.
    u32 capacity;
    u32 span_count;
    u32 pixels;
    u32 paths;
    // How many times its paths have gone through trace, shade and shadow.
    u32 round;
    // Whether this round's hits are shaded in order of their materials.
    u32 is_grouped;
    // Whether the shadow rays at hand are those from inside volumes, which come before the round's shading.
    u32 is_inside;
    u32 unused;
};

// For the counts below and the queues' counters. gpu/columns.h lays out the rest.
constexpr u32 WORKSPACE_HEADER_BYTES = 512;

// Kernels that are compiled with COUNT_STEPS add to two of these at the start of the workspace: for the rays that
// scatter, and for shadow rays. A step is a warp's; divide by it for the lanes that were active.
struct TraceCounts {
    u64 rays;
    u64 nodes;
    u64 node_steps;
    u64 triangles;
    u64 triangle_steps;
    u64 unused[3];
};
