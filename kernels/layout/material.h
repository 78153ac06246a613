// The one material, in 16-byte parts so that a kernel loads only those that it needs, and its textures.
#pragma once
#include "layout/features.h"

// Places in `Material::maps`.
constexpr u32 MAP_COLOUR = 0;
constexpr u32 MAP_EMISSION = 1;
constexpr u32 MAP_NORMAL = 2;
constexpr u32 MAP_METALLIC = 3;
constexpr u32 MAP_ROUGHNESS = 4;
constexpr u32 MAP_SPECULAR = 5;
constexpr u32 MAP_SPECULAR_COLOUR = 6;
constexpr u32 MAP_TRANSMISSION = 7;
constexpr u32 MAP_TRANSLUCENCY = 8;
constexpr u32 MAP_TRANSLUCENCY_COLOUR = 9;
constexpr u32 MAP_COAT = 10;
constexpr u32 MAP_COAT_ROUGHNESS = 11;
constexpr u32 MAP_COAT_NORMAL = 12;
constexpr u32 MAP_SHEEN_COLOUR = 13;
constexpr u32 MAP_SHEEN_ROUGHNESS = 14;
constexpr u32 MAP_ANISOTROPY = 15;
constexpr u32 MAP_FILM = 16;
constexpr u32 MAP_FILM_THICKNESS = 17;
constexpr u32 MAP_COUNT = 18;

struct alignas(16) MaterialBase {
    Vec3 colour;
    // FEATURE_ and MATERIAL_ bits.
    u32 flags;
};

struct alignas(16) MaterialMicrofacets {
    float metallic;
    float roughness;
    // The index of refraction, within the range of `Tables::dielectric`, and its place among that table's slices.
    float eta;
    float eta_slice;
};

struct alignas(16) MaterialLayer {
    Vec3 colour;
    float amount;
};

struct alignas(16) MaterialFilm {
    float amount;
    float eta;
    // In nanometres, where its map is 0 and where it is 1.
    Vec2 thickness;
};

struct alignas(16) Material {
    MaterialBase base;
    MaterialMicrofacets microfacets;
    // The dielectric's reflectance head on, which may exceed 1 until its map is applied, and its weight.
    MaterialLayer specular;
    // The radiance. A graph's is here too if it is constant, and then the amount is 1.
    MaterialLayer emission;
    // What a unit of distance inside takes from log2 of the light, and the weight of transmission.
    MaterialLayer glass;
    // Diffuse transmission and its weight.
    MaterialLayer translucency;
    // Its colour and its roughness.
    MaterialLayer sheen;
    MaterialFilm film;
    // Indices into SLOT_TEXTURES, or NONE.
    u32 maps[MAP_COUNT];
    float alpha;
    float alpha_cutoff;
    float normal_scale;
    float coat;
    float coat_roughness;
    float coat_normal_scale;
    float anisotropy;
    // The cosine and sine of its rotation.
    Vec2 anisotropy_turn;
    // Where solids overlap, the one with the highest fills the space. Below 255.
    u32 priority;
    // With FEATURE_GRAPHS, its place in SLOT_PROGRAMS.
    u32 shader;
    // Materials that run the same code have the same number, and numbers are small.
    u32 group;
    u32 unused[2];
};

// Without these, a texture is 8-bit RGBA, is filtered, and repeats over the first set of coordinates.
constexpr u32 TEXTURE_16_BIT = 1 << 0;
constexpr u32 TEXTURE_NEAREST = 1 << 1;
constexpr u32 TEXTURE_SECOND_UVS = 1 << 2;
constexpr u32 TEXTURE_TRANSFORMED = 1 << 3;
constexpr u32 TEXTURE_CLAMP_U = 1 << 4;
constexpr u32 TEXTURE_MIRROR_U = 1 << 5;
constexpr u32 TEXTURE_CLAMP_V = 1 << 6;
constexpr u32 TEXTURE_MIRROR_V = 1 << 7;
constexpr u32 TEXTURE_BASIC_FLAGS = (1 << 8) - 1;
// One channel stands for red, green and blue.
constexpr u32 TEXTURE_GREY = 1 << 8;
// Floats are finite, and linear whatever the encoding asked for.
constexpr u32 TEXTURE_HALF = 1 << 9;
constexpr u32 TEXTURE_FLOAT = 1 << 10;
// Only with one of those three.
constexpr u32 TEXTURE_NO_ALPHA = 1 << 11;
// What this use does to floats once they are filtered. Either holds alpha between 0 and 1.
constexpr u32 TEXTURE_UNIT_RANGE = 1 << 12;
constexpr u32 TEXTURE_NOT_NEGATIVE = 1 << 13;
// Its grid is of `UdimTile`, in rows from the bottom.
constexpr u32 TEXTURE_UDIM = 1 << 14;

constexpr u32 UDIM_COLUMNS = 10;

// Texels in rows from the top.
struct alignas(16) TexelGrid {
    // In 32-bit words from the start of SLOT_TEXELS.
    u64 offset;
    u32 width;
    u32 height;
};

struct alignas(16) UdimTile {
    // Of no width where the set has no tile.
    TexelGrid grid;
    // The TEXTURE_ flags that say how it is stored.
    u32 flags;
    u32 unused[3];
};

// One use of an image.
struct alignas(16) Texture {
    TexelGrid grid;
    u32 flags;
    u32 unused;
    // With TEXTURE_TRANSFORMED, the coordinates (u, v) stand for u * along_u + v * along_v + origin.
    Vec2 along_u;
    Vec2 along_v;
    Vec2 origin;
    // With TEXTURE_UDIM, its value where there is no tile.
    Vec4 fallback;
};
