// Texture filtering, in software so that every target gives the same bits.
#pragma once
#include "geometry/surface_point.h"
#include "layout/material.h"
#include "layout/tables.h"
#include "scene.h"

// How a texture's red, green and blue are stored, if they are integers. Floats and alpha are always linear.
enum class Encoding { LINEAR, SRGB };

// Two neighbouring rows or columns, and the weight of the second.
struct TexelSpan {
    u32 first;
    u32 second;
    float blend;
};

// Both are inside the image whatever the coordinate, NaN included.
INLINE TexelSpan texel_span(float coordinate, u32 size, bool clamps, bool mirrors, bool nearest) {
    const bool repeats = !clamps && !mirrors;
    if (repeats) coordinate -= floorf(coordinate);
    if (mirrors) coordinate = fabsf(fmaf(floorf(fmaf(coordinate, 0.5f, 0.5f)), -2.0f, coordinate));
    const float place = fmaf(clamp(coordinate, 0.0f, 1.0f), static_cast<float>(size), nearest ? 0.0f : 0.5f);
    const float whole = floorf(place);
    const u32 next = static_cast<u32>(whole);
    const u32 last = size - 1;
    if (nearest) return {lesser(next, last), lesser(next, last), 0.0f};
    return {next > 0 ? lesser(next - 1, last) : (repeats ? last : 0), next <= last ? next : (repeats ? 0 : last),
            place - whole};
}

INLINE float decode_8_bits(const Scene& scene, u32 code, Encoding encoding) {
    if (encoding == Encoding::LINEAR) return static_cast<float>(code) * (1.0f / 255);
    return load(buffer<Tables>(scene, SLOT_TABLES)->srgb + code);
}

INLINE float decode_16_bits(const Scene& scene, u32 code, Encoding encoding) {
    if (encoding == Encoding::LINEAR) return static_cast<float>(code) * (1.0f / 65535);
    const u32 below = code / 257;
    return mix(decode_8_bits(scene, below, encoding), decode_8_bits(scene, lesser(below + 1, 255u), encoding),
               static_cast<float>(code % 257) * (1.0f / 257));
}

// Exact for every finite half. No step is subnormal, so it does not matter whether a target flushes those.
INLINE float decode_half(u32 code) {
    const u32 size = code & 0x7fff;
    const float value = size < 0x400 ? static_cast<float>(size) * 0x1p-24f : float_of((size << 13) + (112u << 23));
    return float_of(bits_of(value) | (code & 0x8000) << 16);
}

// `index` counts channels from the start of the grid.
INLINE float texel_channel(const Scene& scene, const TexelGrid& grid, u32 flags, u64 index, Encoding encoding) {
    if (flags & TEXTURE_FLOAT) return fetch<float>(scene, SLOT_TEXELS, grid.offset + index);
    if (flags & (TEXTURE_HALF | TEXTURE_16_BIT)) {
        const u32 code = fetch<u16>(scene, SLOT_TEXELS, 2 * grid.offset + index);
        return flags & TEXTURE_HALF ? decode_half(code) : decode_16_bits(scene, code, encoding);
    }
    return decode_8_bits(scene, fetch<u8>(scene, SLOT_TEXELS, 4 * grid.offset + index), encoding);
}

INLINE Vec4 grey_or_float_texel(const Scene& scene, const TexelGrid& grid, u32 flags, u32 x, u32 y, Encoding encoding) {
    const u32 colours = flags & TEXTURE_GREY ? 1 : 3;
    const u64 first = (static_cast<u64>(y) * grid.width + x) * (flags & TEXTURE_NO_ALPHA ? colours : colours + 1);
    const auto channel = [&](u32 at, u32 as, Encoding own) { return texel_channel(scene, grid, as, first + at, own); };
    const float red = channel(0, flags, encoding);
    const float alpha = flags & TEXTURE_NO_ALPHA ? 1.0f : channel(colours, flags, Encoding::LINEAR);
    if (!may_use(FEATURE_FLOAT_TEXTURES) || flags & TEXTURE_GREY) return {red, red, red, alpha};
    // This lets the compiler drop the integers.
    const u32 depth = (flags & TEXTURE_FLOAT) | TEXTURE_HALF;
    return {red, channel(1, depth, encoding), channel(2, depth, encoding), alpha};
}

INLINE Vec4 rgba_texel(const Scene& scene, const TexelGrid& grid, u32 flags, u32 x, u32 y, Encoding encoding) {
    const u64 index = static_cast<u64>(y) * grid.width + x;
    if (flags & TEXTURE_16_BIT) {
        const u32 low = fetch<u32>(scene, SLOT_TEXELS, grid.offset + 2 * index);
        const u32 high = fetch<u32>(scene, SLOT_TEXELS, grid.offset + 2 * index + 1);
        return {decode_16_bits(scene, low & 0xffff, encoding), decode_16_bits(scene, low >> 16, encoding),
                decode_16_bits(scene, high & 0xffff, encoding), decode_16_bits(scene, high >> 16, Encoding::LINEAR)};
    }
    const u32 word = fetch<u32>(scene, SLOT_TEXELS, grid.offset + index);
    return {decode_8_bits(scene, word & 255, encoding), decode_8_bits(scene, word >> 8 & 255, encoding),
            decode_8_bits(scene, word >> 16 & 255, encoding), decode_8_bits(scene, word >> 24, Encoding::LINEAR)};
}

INLINE Vec4 mix(Vec4 a, Vec4 b, float t) {
    return {mix(a.x, b.x, t), mix(a.y, b.y, t), mix(a.z, b.z, t), mix(a.w, b.w, t)};
}

// The flags that a texture may have, given the features that are compiled in.
INLINE u32 possible_texture_flags() {
    constexpr u32 OF_FLOATS = TEXTURE_HALF | TEXTURE_FLOAT | TEXTURE_UNIT_RANGE | TEXTURE_NOT_NEGATIVE;
    return (may_use(FEATURE_TEXTURE_FLAGS) ? TEXTURE_BASIC_FLAGS : 0) |
           (may_use(FEATURE_GREY_TEXTURES) ? TEXTURE_GREY | TEXTURE_NO_ALPHA : 0) |
           (may_use(FEATURE_FLOAT_TEXTURES) ? OF_FLOATS | TEXTURE_NO_ALPHA : 0) |
           (may_use(FEATURE_UDIM) ? TEXTURE_UDIM : 0);
}

// Goes from a set to the tile that has `uv`, and says whether there is one. Tiles count upward, and V downward.
INLINE bool enter_udim_tile(const Scene& scene, TexelGrid& grid, u32& flags, Vec2& uv) {
    const float column = floorf(uv.x), row = floorf(1.0f - uv.y);
    if (!(column >= 0.0f && column < UDIM_COLUMNS && row >= 0.0f && row < static_cast<float>(grid.height)))
        return false;
    const UdimTile* tile = reinterpret_cast<const UdimTile*>(buffer<u32>(scene, SLOT_TEXELS) + grid.offset) +
                           static_cast<u32>(row) * UDIM_COLUMNS + static_cast<u32>(column);
    grid = load(&tile->grid);
    flags |= load(&tile->flags) & possible_texture_flags();
    uv = {uv.x - column, uv.y + row};
    return grid.width > 0;
}

INLINE Vec4 within_range(Vec4 value, u32 flags) {
    if (!(flags & (TEXTURE_UNIT_RANGE | TEXTURE_NOT_NEGATIVE))) return value;
    const float most = flags & TEXTURE_UNIT_RANGE ? 1.0f : 0x1p127f;
    return {clamp(value.x, 0.0f, most), clamp(value.y, 0.0f, most), clamp(value.z, 0.0f, most),
            clamp(value.w, 0.0f, 1.0f)};
}

// Linear RGBA, from an image of any kind or a UDIM set. Texels are decoded first and blended second.
SHARED Vec4 look_up_texture(const Scene& scene, u32 index, const ShadingAttributes& attributes, Encoding encoding) {
    const Texture* texture = buffer<Texture>(scene, SLOT_TEXTURES) + index;
    TexelGrid grid = load(&texture->grid);
    u32 flags = possible_texture_flags() ? load(&texture->flags) & possible_texture_flags() : 0;
    Vec2 uv = flags & TEXTURE_SECOND_UVS ? attributes.uv1 : attributes.uv0;
    if (flags & TEXTURE_TRANSFORMED) {
        uv = mad(load(&texture->along_u), uv.x, mad(load(&texture->along_v), uv.y, load(&texture->origin)));
    }
    if (flags & TEXTURE_UDIM && !enter_udim_tile(scene, grid, flags, uv)) return load(&texture->fallback);
    const bool nearest = flags & TEXTURE_NEAREST;
    const TexelSpan x = texel_span(uv.x, grid.width, flags & TEXTURE_CLAMP_U, flags & TEXTURE_MIRROR_U, nearest);
    const TexelSpan y = texel_span(uv.y, grid.height, flags & TEXTURE_CLAMP_V, flags & TEXTURE_MIRROR_V, nearest);
    if (flags & (TEXTURE_GREY | TEXTURE_HALF | TEXTURE_FLOAT)) {
        // A GPU has a copy of this for every map, and takes half as long again to compile it unrolled.
        Vec4 left{}, upper{}, lower{};
#pragma unroll 1
        for (u32 corner = 0; corner < 4; ++corner) {
            const u32 column = corner & 1 ? x.second : x.first, row = corner & 2 ? y.second : y.first;
            const Vec4 value = grey_or_float_texel(scene, grid, flags, column, row, encoding);
            if (corner == 2) upper = lower;
            lower = mix(left, value, x.blend);
            left = value;
        }
        return within_range(mix(upper, lower, y.blend), flags);
    }
    const auto row = [&](u32 at) {
        const auto texel = [&](u32 column) { return rgba_texel(scene, grid, flags, column, at, encoding); };
        return mix(texel(x.first), texel(x.second), x.blend);
    };
    return mix(row(y.first), row(y.second), y.blend);
}
