// The headers in this folder define what crosses between Rust and the kernels. build/layout.rs turns them into Rust,
// so they hold only integer constants and structs of plain fields, one a line, with no implicit padding.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using i32 = int;
using u64 = unsigned long long;
// A set of the bits in layout/features.h.
using Features = unsigned __int128;

struct Vec2 {
    float x;
    float y;
};

struct Vec3 {
    float x;
    float y;
    float z;
};

struct Vec4 {
    float x;
    float y;
    float z;
    float w;
};

// An affine transform: a point's image is x * p.x + y * p.y + z * p.z + origin.
struct Affine {
    Vec3 x;
    Vec3 y;
    Vec3 z;
    Vec3 origin;
};

// An index that points at nothing.
constexpr u32 NONE = 0xffffffff;
