// The inputs of a material that is factors times texture maps, as glTF's is.
#pragma once
#include "material/inputs.h"
#include "material/normals.h"
#include "material/texture.h"

// A material with its first part already loaded, and the place where its maps are read.
struct MaterialLookup {
    const Scene& scene;
    const Material* material;
    MaterialBase base;
    const ShadingAttributes& attributes;
};

INLINE MaterialLookup look_up_material(const Scene& scene, u32 index, const ShadingAttributes& attributes) {
    const Material* material = buffer<Material>(scene, SLOT_MATERIALS) + index;
    return {scene, material, load(&material->base), attributes};
}

INLINE bool has_feature(const MaterialLookup& at, Features feature) { return has_feature(at.base.flags, feature); }

// For a map that the material is known to have.
INLINE Vec4 read_map(const MaterialLookup& at, u32 map, Encoding encoding) {
    return look_up_texture(at.scene, load(at.material->maps + map), at.attributes, encoding);
}

INLINE bool has_other_map(const MaterialLookup& at, u32 map) {
    return has_feature(at, FEATURE_OTHER_MAPS) && load(at.material->maps + map) != NONE;
}

// All ones where there is no such map.
INLINE Vec4 other_map(const MaterialLookup& at, u32 map, Encoding encoding = Encoding::LINEAR) {
    return has_other_map(at, map) ? read_map(at, map, encoding) : Vec4{1.0f, 1.0f, 1.0f, 1.0f};
}

INLINE Vec3 base_colour(const MaterialLookup& at) {
    const Vec3 colour = at.base.colour * rgb(at.attributes.colour);
    return has_feature(at, FEATURE_COLOUR_MAP) ? colour * rgb(read_map(at, MAP_COLOUR, Encoding::SRGB)) : colour;
}

INLINE Reflectance dielectric_reflectance(const MaterialLookup& at) {
    const MaterialLayer layer = load(&at.material->specular);
    const float weight = layer.amount * other_map(at, MAP_SPECULAR).w;
    // Where it is grey, the compiler then keeps one channel of all that follows.
    if (!has_feature(at, FEATURE_SPECULAR_COLOUR)) return {splat(lesser(layer.colour.x, 1.0f) * weight), splat(weight)};
    const Vec3 colour = layer.colour * rgb(other_map(at, MAP_SPECULAR_COLOUR, Encoding::SRGB));
    return {Vec3{lesser(colour.x, 1.0f), lesser(colour.y, 1.0f), lesser(colour.z, 1.0f)} * weight, splat(weight)};
}

INLINE void read_anisotropy(const MaterialLookup& at, const SurfacePoint& point, MaterialInputs& inputs) {
    Vec3 map{1.0f, 0.0f, 1.0f};
    if (has_other_map(at, MAP_ANISOTROPY)) {
        const Vec4 texel = read_map(at, MAP_ANISOTROPY, Encoding::LINEAR);
        map = {fmaf(texel.x, 2.0f, -1.0f), fmaf(texel.y, 2.0f, -1.0f), texel.z};
    }
    const Vec2 turn = load(&at.material->anisotropy_turn);
    const Vec3 direction{turn.x * map.x - turn.y * map.y, turn.y * map.x + turn.x * map.y, 0.0f};
    inputs.anisotropy_direction = from_tangent_space(point, direction);
    inputs.anisotropy = load(&at.material->anisotropy) * map.z;
}

INLINE void read_specular(const MaterialLookup& at, const SurfacePoint& point, MaterialInputs& inputs) {
    const MaterialMicrofacets microfacets = load(&at.material->microfacets);
    inputs.metallic = microfacets.metallic;
    inputs.roughness = microfacets.roughness;
    inputs.eta = microfacets.eta;
    inputs.eta_slice = microfacets.eta_slice;
    if (has_feature(at, FEATURE_OTHER_MAPS)) {
        // They are nearly always two channels of one texture.
        const bool shared = load(at.material->maps + MAP_METALLIC) == load(at.material->maps + MAP_ROUGHNESS);
        const Vec4 metallic = other_map(at, MAP_METALLIC);
        inputs.metallic *= metallic.z;
        inputs.roughness *= shared ? metallic.y : other_map(at, MAP_ROUGHNESS).y;
    }
    if (has_feature(at, FEATURE_ANISOTROPY)) read_anisotropy(at, point, inputs);
    if (has_feature(at, FEATURE_IRIDESCENCE)) {
        const MaterialFilm film = load(&at.material->film);
        inputs.iridescence = film.amount * other_map(at, MAP_FILM).x;
        inputs.film = {mix(film.thickness.x, film.thickness.y, other_map(at, MAP_FILM_THICKNESS).y), film.eta};
    }
    if (!(inputs.metallic < 1.0f)) return;
    inputs.dielectric = dielectric_reflectance(at);
    if (has_feature(at, FEATURE_TRANSMISSION))
        inputs.transmission = load(&at.material->glass.amount) * other_map(at, MAP_TRANSMISSION).x;
}

INLINE void read_coat(const MaterialLookup& at, const SurfacePoint& point, MaterialInputs& inputs) {
    inputs.coat = load(&at.material->coat) * other_map(at, MAP_COAT).x;
    inputs.coat_roughness = load(&at.material->coat_roughness) * other_map(at, MAP_COAT_ROUGHNESS).y;
    inputs.coat_normal = point.normal;
    if (has_other_map(at, MAP_COAT_NORMAL)) {
        const Vec3 texel = rgb(read_map(at, MAP_COAT_NORMAL, Encoding::LINEAR));
        inputs.coat_normal = mapped_normal(point, texel, load(&at.material->coat_normal_scale));
    }
}

INLINE MaterialInputs material_inputs(const Scene& scene, const SurfacePoint& point) {
    const MaterialLookup at = look_up_material(scene, point.material, point.attributes);
    MaterialInputs inputs{};
    inputs.flags = at.base.flags;
    inputs.normal = point.normal;
    if (has_feature(at, FEATURE_NORMAL_MAP)) {
        const Vec3 texel = rgb(read_map(at, MAP_NORMAL, Encoding::LINEAR));
        inputs.normal = mapped_normal(point, texel, load(&at.material->normal_scale));
    }
    inputs.base_colour = base_colour(at);
    if (has_feature(at, FEATURE_SPECULAR)) read_specular(at, point, inputs);
    if (has_feature(at, FEATURE_COAT)) read_coat(at, point, inputs);
    if (has_feature(at, FEATURE_SHEEN)) {
        const MaterialLayer layer = load(&at.material->sheen);
        inputs.sheen_colour = layer.colour * rgb(other_map(at, MAP_SHEEN_COLOUR, Encoding::SRGB));
        inputs.sheen_roughness = layer.amount * other_map(at, MAP_SHEEN_ROUGHNESS).w;
    }
    if (has_feature(at, FEATURE_TRANSLUCENCY)) {
        const MaterialLayer layer = load(&at.material->translucency);
        inputs.translucency = layer.amount * other_map(at, MAP_TRANSLUCENCY).w;
        inputs.translucency_colour = layer.colour * rgb(other_map(at, MAP_TRANSLUCENCY_COLOUR, Encoding::SRGB));
    }
    return inputs;
}
