// A path that has gone in under a surface, and where it comes out.
#pragma once
#include "trace/ray.h"

// Each of these three is a column of a GPU's queues.
struct alignas(16) EntryColour {
    Vec3 albedo;
    // Below 0 for Burley's profile, which takes no walk.
    float anisotropy;
};

struct alignas(16) EntrySize {
    Vec3 radius;
    // `ObjectRecord::copy`. It meets no other object.
    u32 copy;
};

struct alignas(16) EntrySide {
    // The surface's, on the side that the path came from.
    Vec3 normal;
    u32 is_backfacing;
};

struct Entry {
    EntryColour colour;
    EntrySize size;
    EntrySide side;
};

struct Exit {
    // A miss if it does not come out.
    Hit hit;
    // The ray that met it, from inside.
    Ray ray;
    // Over the albedo, which the path already carries.
    Vec3 weight;
};
