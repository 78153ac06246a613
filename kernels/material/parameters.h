// A material's parameters at one point: its factors times its maps.
#pragma once
#include "material/normals.h"
#include "material/texture.h"

// A material with its first part already loaded, and the place where its maps are read.
struct PaintedMaterial {
    const Scene& scene;
    const Material* material;
    MaterialBase base;
    const Paint& paint;
};

INLINE PaintedMaterial painted(const Scene& scene, u32 index, const Paint& paint) {
    const Material* material = buffer<Material>(scene, SLOT_MATERIALS) + index;
    return {scene, material, load(&material->base), paint};
}

INLINE bool has_feature(const PaintedMaterial& at, u32 feature) {
    return may_use(feature) && (at.base.flags & feature);
}

// For a map that the material is known to have.
INLINE Vec4 read_map(const PaintedMaterial& at, u32 map, Encoding encoding) {
    return look_up_texture(at.scene, load(at.material->maps + map), at.paint, encoding);
}

INLINE bool has_other_map(const PaintedMaterial& at, u32 map) {
    return has_feature(at, FEATURE_OTHER_MAPS) && load(at.material->maps + map) != NONE;
}

// All ones where there is no such map.
INLINE Vec4 other_map(const PaintedMaterial& at, u32 map, Encoding encoding = Encoding::LINEAR) {
    return has_other_map(at, map) ? read_map(at, map, encoding) : Vec4{1.0f, 1.0f, 1.0f, 1.0f};
}

INLINE Vec3 base_colour(const PaintedMaterial& at) {
    const Vec3 colour = at.base.colour * rgb(at.paint.colour);
    return has_feature(at, FEATURE_COLOUR_MAP) ? colour * rgb(read_map(at, MAP_COLOUR, Encoding::SRGB)) : colour;
}

INLINE MaterialFinish finish_of(const PaintedMaterial& at) {
    MaterialFinish finish = load(&at.material->finish);
    if (!has_feature(at, FEATURE_OTHER_MAPS)) return finish;
    // They are nearly always two channels of one texture.
    const bool shared = load(at.material->maps + MAP_METALLIC) == load(at.material->maps + MAP_ROUGHNESS);
    const Vec4 metallic = other_map(at, MAP_METALLIC);
    finish.metallic *= metallic.z;
    finish.roughness *= shared ? metallic.y : other_map(at, MAP_ROUGHNESS).y;
    return finish;
}

// A dielectric's reflectance head on and at the rim.
struct Reflectance {
    Vec3 head_on;
    float rim;
};

INLINE Reflectance dielectric_reflectance(const PaintedMaterial& at) {
    const MaterialLayer layer = load(&at.material->specular);
    const float weight = layer.amount * other_map(at, MAP_SPECULAR).w;
    // Where it is grey, the compiler then keeps one channel of all that follows.
    if (!has_feature(at, FEATURE_SPECULAR_COLOUR)) return {splat(lesser(layer.colour.x, 1.0f) * weight), weight};
    const Vec3 colour = layer.colour * rgb(other_map(at, MAP_SPECULAR_COLOUR, Encoding::SRGB));
    return {Vec3{lesser(colour.x, 1.0f), lesser(colour.y, 1.0f), lesser(colour.z, 1.0f)} * weight, weight};
}

struct Brushing {
    // The unit direction in which the surface is rougher.
    Vec3 tangent;
    float strength;
};

INLINE Brushing brushing_of(const PaintedMaterial& at, const SurfacePoint& point, Vec3 normal) {
    Vec3 map{1.0f, 0.0f, 1.0f};
    if (has_other_map(at, MAP_ANISOTROPY)) {
        const Vec4 texel = read_map(at, MAP_ANISOTROPY, Encoding::LINEAR);
        map = {fmaf(texel.x, 2.0f, -1.0f), fmaf(texel.y, 2.0f, -1.0f), texel.z};
    }
    const Vec2 turn = load(&at.material->anisotropy_turn);
    const Vec3 direction{turn.x * map.x - turn.y * map.y, turn.y * map.x + turn.x * map.y, 0.0f};
    const Vec3 tangent = across_normal(from_tangent_space(point, direction), normal);
    return {dot(tangent, tangent) > 0.0f ? tangent : basis_around(normal).x, load(&at.material->anisotropy) * map.z};
}
