// Filtering an image as Cycles does: in the encoding that it is stored in, with V upward.
#pragma once
#include "layout/shader/images.h"
#include "material/texture.h"
#include "shader/safe_maths.h"

// Two neighbouring rows or columns, both inside the image, and their weights.
struct TapPair {
    u32 first;
    u32 second;
    float first_weight;
    float second_weight;
};

// Where a coordinate falls: a texel, and how far it is from there to the next.
struct TexelPlace {
    i32 texel;
    float blend;
};

// Within a few texels of the image whatever the coordinate, NaN included. A mirror's period is twice the image.
INLINE TexelPlace texel_place(float coordinate, u32 size, u32 flags) {
    if (flags & IMAGE_MIRROR) coordinate = fmaf(floorf(0.5f * coordinate), -2.0f, coordinate);
    if (!(flags & (IMAGE_EXTEND | IMAGE_CLIP | IMAGE_MIRROR))) coordinate = fraction(coordinate);
    const float texels = static_cast<float>(size);
    const float place =
        clamp(fmaf(coordinate, texels, flags & IMAGE_CLOSEST ? 0.0f : -0.5f), -3.0f, 2.0f * texels + 2.0f);
    return {static_cast<i32>(floorf(place)), flags & IMAGE_CLOSEST ? 0.0f : fraction(place)};
}

// The texel that stands for one beyond an edge. Where there is none, it clears the weight.
INLINE u32 texel_within(i32 texel, u32 size, u32 flags, float& weight) {
    if (static_cast<u32>(texel) < size) return static_cast<u32>(texel);
    if (flags & IMAGE_CLIP) weight = 0.0f;
    if (flags & (IMAGE_EXTEND | IMAGE_CLIP)) return texel < 0 ? 0 : size - 1;
    const u32 period = flags & IMAGE_MIRROR ? 2 * size : size;
    const u32 wrapped = (static_cast<u32>(texel) + 4 * period) % period;
    return wrapped < size ? wrapped : period - 1 - wrapped;
}

// A cubic B-spline has two pairs, and the other filters one.
INLINE TapPair tap_pair(TexelPlace place, u32 size, u32 flags, bool is_second) {
    TapPair pair = {0, 0, 1.0f - place.blend, place.blend};
    i32 first = place.texel;
    if (flags & IMAGE_CUBIC) {
        const float t = is_second ? 1.0f - place.blend : place.blend;
        const float inner = fmaf(t * t, fmaf(0.5f, t, -1.0f), 2.0f / 3),
                    outer = square(1.0f - t) * (1.0f - t) * (1.0f / 6);
        pair = {0, 0, is_second ? inner : outer, is_second ? outer : inner};
        first += is_second ? 1 : -1;
    }
    pair.first = texel_within(first, size, flags, pair.first_weight);
    pair.second = texel_within(first + 1, size, flags, pair.second_weight);
    return pair;
}

// `storage` has the TEXTURE_ flags of the grid.
INLINE Vec4 filter_texels(const Scene& scene, const TexelGrid& grid, u32 storage, u32 flags, Vec2 uv) {
    const TexelPlace x = texel_place(uv.x, grid.width, flags), y = texel_place(uv.y, grid.height, flags);
    Vec4 sum = {};
#pragma unroll 1
    for (u32 block = 0; block < (flags & IMAGE_CUBIC ? 4 : 1); ++block) {
        const TapPair columns = tap_pair(x, grid.width, flags, block & 1);
        const TapPair rows = tap_pair(y, grid.height, flags, block & 2);
        const auto add_corner = [&](u32 corner, auto texel) {
            const u32 column = corner & 1 ? columns.second : columns.first, row = corner & 2 ? rows.second : rows.first;
            const float weight = (corner & 1 ? columns.second_weight : columns.first_weight) *
                                 (corner & 2 ? rows.second_weight : rows.first_weight);
            sum = mad(texel(column, grid.height - 1 - row), weight, sum);
        };
        if (storage & (TEXTURE_GREY | TEXTURE_HALF | TEXTURE_FLOAT)) {
#pragma unroll
            for (u32 corner = 0; corner < 4; ++corner) {
                add_corner(corner, [&](u32 i, u32 j) {
                    return grey_or_float_texel(scene, grid, storage, i, j, Encoding::LINEAR);
                });
            }
        } else {
#pragma unroll
            for (u32 corner = 0; corner < 4; ++corner) {
                add_corner(corner,
                           [&](u32 i, u32 j) { return rgba_texel(scene, grid, storage, i, j, Encoding::LINEAR); });
            }
        }
    }
    // An opaque image stays so through the rounding of the weights, since what is a little clear costs a ray.
    const bool has_no_alpha = flags & IMAGE_GREY_IS_OPAQUE && storage & TEXTURE_GREY && storage & TEXTURE_NO_ALPHA;
    if (has_no_alpha || fabsf(sum.w - 1.0f) < 1e-6f) sum.w = 1.0f;
    return sum;
}

INLINE float decode_srgb(float value) {
    if (value < 0.04045f) return greater(value, 0.0f) * (1.0f / 12.92f);
    return power_of_two(2.4f * binary_log(clamp((value + 0.055f) * (1.0f / 1.055f), 0.0625f, 1e15f)));
}

// Linear RGBA. `texture` is a place in SLOT_TEXTURES. A UDIM set is magenta where it has no tile.
OUTLINED Vec4 look_up_image(const Scene& scene, u32 texture, u32 flags, Vec2 uv) {
    const Texture* entry = buffer<Texture>(scene, SLOT_TEXTURES) + texture;
    TexelGrid grid = load(&entry->grid);
    u32 storage = load(&entry->flags) & possible_texture_flags();
    if (storage & TEXTURE_UDIM) {
        // The first column and row reach a unit below zero.
        const Vec2 tile = {truncated(uv.x), truncated(uv.y)};
        Vec2 middle = {tile.x + 0.5f, 0.5f - tile.y};
        if (!enter_udim_tile(scene, grid, storage, middle)) return {1.0f, 0.0f, 1.0f, 1.0f};
        uv = uv - tile;
    }
    const Vec4 filtered = filter_texels(scene, grid, storage, flags, uv);
    Vec3 colour = rgb(filtered);
    if (flags & IMAGE_PREMULTIPLIED && filtered.w != 0.0f) colour = colour / filtered.w;
    if (flags & IMAGE_SRGB && !(storage & (TEXTURE_HALF | TEXTURE_FLOAT)))
        colour = each(colour, [](float value) { return decode_srgb(value); });
    return {colour.x, colour.y, colour.z, filtered.w};
}
