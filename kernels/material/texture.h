// Texture filtering, in software so that every target gives the same bits.
#pragma once
#include "geometry/surface_point.h"
#include "layout/material.h"
#include "layout/tables.h"
#include "scene.h"

// How a texture's red, green and blue are stored. Alpha is always linear.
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

INLINE Vec4 texel(const Scene& scene, const TexelGrid& grid, u32 flags, u32 x, u32 y, Encoding encoding) {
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

// Linear RGBA. Texels are decoded first and blended second.
FLATTENED Vec4 look_up_texture(const Scene& scene, u32 index, const ShadingAttributes& attributes, Encoding encoding) {
    const Texture* texture = buffer<Texture>(scene, SLOT_TEXTURES) + index;
    const TexelGrid grid = load(&texture->grid);
    const u32 flags = may_use(FEATURE_TEXTURE_FLAGS) ? load(&texture->flags) : 0;
    Vec2 uv = flags & TEXTURE_SECOND_UVS ? attributes.uv1 : attributes.uv0;
    if (flags & TEXTURE_TRANSFORMED) {
        uv = mad(load(&texture->along_u), uv.x, mad(load(&texture->along_v), uv.y, load(&texture->origin)));
    }
    const bool nearest = flags & TEXTURE_NEAREST;
    const TexelSpan x = texel_span(uv.x, grid.width, flags & TEXTURE_CLAMP_U, flags & TEXTURE_MIRROR_U, nearest);
    const TexelSpan y = texel_span(uv.y, grid.height, flags & TEXTURE_CLAMP_V, flags & TEXTURE_MIRROR_V, nearest);
    const auto row = [&](u32 at) {
        return mix(texel(scene, grid, flags, x.first, at, encoding), texel(scene, grid, flags, x.second, at, encoding),
                   x.blend);
    };
    return mix(row(y.first), row(y.second), y.blend);
}
