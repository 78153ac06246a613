// The groups of operands that several BSDF nodes take, brought into range as Cycles brings them.
#pragma once
#include "shader/closures/list.h"
#include "shader/instruction.h"

// Beyond these an index reflects all light, and its powers would overflow.
constexpr float LEAST_INDEX = 1e-4f;
constexpr float GREATEST_INDEX = 1e4f;

INLINE float take_index(Instruction& in) { return clamp(take_float(in), LEAST_INDEX, GREATEST_INDEX); }

// A unit vector, or `otherwise` if the operand points nowhere.
INLINE Vec3 take_direction(Instruction& in, Vec3 otherwise) {
    const Vec3 vector = take_vector(in);
    const float squared = dot(vector, vector);
    return squared > 1e-30f && squared < 1e30f ? vector / square_root(squared) : otherwise;
}

INLINE float take_diffuse_roughness(Instruction& in, const Setting& at) {
    return has_option(at, BSDF_DIFFUSE_ROUGHNESS, FEATURE_OREN_NAYAR_LOBES) ? saturate(take_float(in)) : 0.0f;
}

INLINE ThinFilm take_film(Instruction& in, const Setting& at) {
    if (!has_option(at, BSDF_FILM, FEATURE_FILM_LOBES)) return {};
    const float thickness = take_float(in);
    return {thickness > 0.1f ? lesser(thickness, 1e6f) : 0.0f, take_index(in)};
}

INLINE Facets take_roughness(Instruction& in) {
    const float alpha = square(saturate(take_float(in)));
    return {{alpha, alpha}, 1.0f, {}, {}, {}, {}};
}

// The Glossy node has a measure of anisotropy of its own, and turns its tangent about the raised normal.
INLINE void take_anisotropy(Instruction& in, const Setting& at, Vec3 normal, Facets& facets) {
    if (!has_option(at, BSDF_ANISOTROPY, FEATURE_ANISOTROPIC_LOBES)) return;
    const float strength = take_float(in);
    const float turns = take_float(in);
    const Vec3 tangent = take_vector(in);
    const bool is_glossy = in.opcode == OP_GLOSSY;
    float stretch = reciprocal(square_root(fmaf(saturate(strength), -0.9f, 1.0f)));
    if (is_glossy) {
        const float rest = fabsf(strength) > 1e-4f ? 1.0f - lesser(fabsf(strength), 0.99f) : 1.0f;
        stretch = strength < 0.0f ? reciprocal(rest) : rest;
    }
    facets.alpha = {lesser(facets.alpha.x * stretch, 1.0f), lesser(facets.alpha.y / stretch, 1.0f)};
    facets.tangent = tangent_towards(rotated(tangent, is_glossy ? normal : at.normal, turns * TURN), normal);
}

// `edge` multiplies what Schlick's curve would reflect at 82 degrees.
INLINE Facets metal_facets(Facets facets, Vec3 colour, Vec3 edge) {
    facets.head_on = saturate(colour);
    facets.tint = each(facets.head_on, saturate(edge),
                       [](float f0, float tint) { return dip_for(f0, undipped_edge(f0) * tint); });
    return facets;
}

// From the back of a surface, the near side is the inside.
INLINE Facets glass_facets(const Setting& at, float alpha, float ior, ThinFilm film, Vec3 reflection,
                           Vec3 transmission) {
    const float eta = at.point.is_backfacing ? reciprocal(ior) : ior;
    if (at.point.is_backfacing) film.eta *= eta;
    return {{alpha, alpha}, eta, saturate(reflection * head_on_reflectance(ior)), transmission, {}, film};
}
