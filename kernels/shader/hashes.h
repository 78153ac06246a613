// The hashes that place Blender's patterns. Any other would give another picture than the artist saw.
#pragma once
#include "maths.h"

// Bob Jenkins, lookup3, 2006, with a seed of 13.
struct Lookup3 {
    u32 a;
    u32 b;
    u32 c;
};

INLINE u32 rotate_left(u32 word, u32 bits) { return word << bits | word >> (32 - bits); }

INLINE Lookup3 begin_lookup3(u32 words, u32 x, u32 y, u32 z) {
    const u32 start = 0xdeadbeef + 4 * words + 13;
    return {start + x, start + y, start + z};
}

INLINE u32 finish_lookup3(Lookup3 state) {
    const auto fold = [](u32& into, u32 from, u32 bits) { into = (into ^ from) - rotate_left(from, bits); };
    fold(state.c, state.b, 14);
    fold(state.a, state.c, 11);
    fold(state.b, state.a, 25);
    fold(state.c, state.b, 16);
    fold(state.a, state.c, 4);
    fold(state.b, state.a, 14);
    fold(state.c, state.b, 24);
    return state.c;
}

INLINE u32 lookup3(u32 x) { return finish_lookup3(begin_lookup3(1, x, 0, 0)); }
INLINE u32 lookup3(u32 x, u32 y) { return finish_lookup3(begin_lookup3(2, x, y, 0)); }
INLINE u32 lookup3(u32 x, u32 y, u32 z) { return finish_lookup3(begin_lookup3(3, x, y, z)); }

INLINE u32 lookup3(u32 x, u32 y, u32 z, u32 w) {
    const auto stir = [](u32& into, u32& from, u32 third, u32 bits) {
        into = (into - from) ^ rotate_left(from, bits);
        from += third;
    };
    Lookup3 state = begin_lookup3(4, x, y, z);
    stir(state.a, state.c, state.b, 4);
    stir(state.b, state.a, state.c, 6);
    stir(state.c, state.b, state.a, 8);
    stir(state.a, state.c, state.b, 16);
    stir(state.b, state.a, state.c, 19);
    stir(state.c, state.b, state.a, 4);
    state.a += w;
    return finish_lookup3(state);
}

// From 0 to 1, both included.
INLINE float hash_share(u32 hash) { return static_cast<float>(hash) * 0x1p-32f; }

// The targets make different NaNs, so all count as one.
INLINE u32 key_of(float value) { return value == value ? bits_of(value) : 0x7fc00000; }

template <typename... Floats>
INLINE float random_of(Floats... values) {
    return hash_share(lookup3(key_of(values)...));
}

// Of the first `dimensions` coordinates.
OUTLINED Vec3 random_colour(u32 dimensions, Vec4 p) {
    switch (dimensions) {
        case 1:
            return {random_of(p.x), random_of(p.x, 1.0f), random_of(p.x, 2.0f)};
        case 2:
            return {random_of(p.x, p.y), random_of(p.x, p.y, 1.0f), random_of(p.x, p.y, 2.0f)};
        case 3:
            return {random_of(p.x, p.y, p.z), random_of(p.x, p.y, p.z, 1.0f), random_of(p.x, p.y, p.z, 2.0f)};
        default:
            return {random_of(p.x, p.y, p.z, p.w), random_of(p.z, p.x, p.w, p.y), random_of(p.w, p.z, p.y, p.x)};
    }
}

// Jarzynski and Olano, "Hash Functions for GPU Rendering", 2020: pcg2d, pcg3d and pcg4d, on signed words.
template <u32 D>
INLINE void pcg_hash(u32 (&v)[D]) {
    constexpr u32 MULTIPLIER = 1664525;
    const auto shuffle = [&] {
        if constexpr (D == 2) {
            v[0] += v[1] * MULTIPLIER;
            v[1] += v[0] * MULTIPLIER;
        } else {
            v[0] += v[1] * v[D - 1];
            v[1] += v[2] * v[0];
            v[2] += v[0] * v[1];
            if constexpr (D == 4) v[3] += v[1] * v[2];
        }
    };
    for (u32& word : v) word = word * MULTIPLIER + 1013904223;
    shuffle();
    for (u32& word : v) word ^= static_cast<u32>(static_cast<i32>(word) >> 16);
    shuffle();
}
