// The solids that a ray is inside, and what crossing the boundary of one does to them.
// Schmidt and Budge, "Simple Nested Dielectrics in Ray Traced Images", 2002.
#pragma once
#include "geometry/surface.h"
#include "material/material.h"

constexpr u32 MAX_MEDIA = 4;
constexpr u32 PRIORITY_SHIFT = 24;

// Each entry is a material, with its priority in the top byte, or NONE. The first fills the space: it has the highest
// priority, and of those it was entered last. What falls off the end is forgotten.
struct Media {
    u32 entries[MAX_MEDIA];
};

INLINE Media in_air() { return {{NONE, NONE, NONE, NONE}}; }

INLINE bool tracks_media(const Scene& scene) { return uses(scene, FEATURE_ABSORPTION | FEATURE_NESTING); }

// What is left of light after this distance.
INLINE Vec3 transmittance(const Scene& scene, const Media& media, float distance) {
    if (!uses(scene, FEATURE_ABSORPTION) || media.entries[0] == NONE) return splat(1.0f);
    return transmittance(scene, media.entries[0] & MATERIAL_INDEX_MASK, distance);
}

// The loops here have constant indices once unrolled, so the entries stay in registers.
INLINE Media without(Media media, u32 entry) {
    bool is_found = false;
#pragma unroll
    for (u32 place = 0; place < MAX_MEDIA; ++place) {
        is_found |= media.entries[place] == entry;
        if (is_found) media.entries[place] = place + 1 < MAX_MEDIA ? media.entries[(place + 1) % MAX_MEDIA] : NONE;
    }
    return media;
}

INLINE Media with(Media media, u32 entry) {
#pragma unroll
    for (u32& held : media.entries) {
        if (held != NONE && held >> PRIORITY_SHIFT > entry >> PRIORITY_SHIFT) continue;
        const u32 displaced = held;
        held = entry;
        entry = displaced;
    }
    return media;
}

struct Boundary {
    // The media of a ray that goes through.
    Media beyond;
    // The material that the solid stands in there, or NONE for air. Where another fills both sides it is the solid's
    // own, which makes the boundary invisible.
    u32 surrounding;
};

INLINE Boundary boundary_at(const Scene& scene, const Media& media, const Hit& hit, const SurfacePoint& point,
                            Vec3 wo) {
    const bool enters = dot(wo, point.geometric_normal) >= 0.0f;
    if (!uses(scene, FEATURE_NESTING)) return {{{enters ? point.material : NONE, NONE, NONE, NONE}}, NONE};
    const u32 priority = load(&buffer<Material>(scene, SLOT_MATERIALS)[point.material].priority);
    const u32 entry = priority << PRIORITY_SHIFT | point.material;
    const u32 before = media.entries[0];
    const auto material_of = [](u32 held) { return held == NONE ? NONE : held & MATERIAL_INDEX_MASK; };
    if (enters) {
        const Media beyond = with(hit.flags & HIT_ON_SHARED_BOUNDARY ? without(media, before) : media, entry);
        return {beyond, beyond.entries[0] == entry ? material_of(before) : point.material};
    }
    bool is_covered = false;
#pragma unroll
    for (const u32 held : media.entries) is_covered |= held == entry && before != entry;
    const Media beyond = without(media, entry);
    return {beyond, is_covered ? point.material : material_of(beyond.entries[0])};
}

// A surface as a ray in some media meets it.
struct Interface {
    Bsdf bsdf;
    Vec3 base_colour;
    // The media of a ray that goes through.
    Media beyond;
};

INLINE Interface interface_at(const Scene& scene, const Media& media, const Hit& hit, const SurfacePoint& point,
                              Vec3 wo) {
    MaterialInputs inputs = material_inputs(scene, point);
    Media beyond = media;
    if (tracks_media(scene) && inputs.flags & MATERIAL_SOLID) {
        const Boundary boundary = boundary_at(scene, media, hit, point, wo);
        beyond = boundary.beyond;
        if (boundary.surrounding != NONE && has_feature(inputs.flags, FEATURE_TRANSMISSION))
            immerse(inputs, load(&buffer<Material>(scene, SLOT_MATERIALS)[boundary.surrounding].microfacets.eta));
    }
    return {make_bsdf(scene, inputs, point.geometric_normal, wo), inputs.base_colour, beyond};
}
