// What keeps a lobe whose normal leans from reflecting into the surface, and from ending its light abruptly.
#pragma once
#include "lobes/lobe.h"
#include "material/fresnel.h"

// `normal`, raised towards `geometric` in the plane of the two until it reflects wo to just above the surface.
INLINE Vec3 raised_normal(Vec3 normal, Vec3 geometric, Vec3 wo) {
    const float up = dot(wo, geometric), least = lesser(0.9f * up, 0.01f);
    if (dot(reflected(wo, normal, dot(wo, normal)), geometric) >= least) return normal;
    // A normal that leans by an angle reflects wo to the height along * sin(2 angle) + up * cos(2 angle).
    const Vec3 lean = safe_normalize(mad(geometric, -dot(normal, geometric), normal));
    const float along = dot(wo, lean), squared = fmaf(along, along, square(up));
    if (!(squared > 1e-20f)) return geometric;
    const float doubled = fmaf(up, least, -along * safe_sqrt(squared - square(least))) * reciprocal(squared);
    const Vec3 raised = mad(lean, safe_sqrt(0.5f - 0.5f * doubled), geometric * safe_sqrt(0.5f + 0.5f * doubled));
    return dot(raised, raised) > 0.5f ? normalize(raised) : geometric;
}

// The share of the light from wi that gets to a bumped lobe. None comes round the smooth surface, whose normal is
// `smooth`, and a diffuse lobe's fades towards that edge as if the bumps were facets. Conty Estevez, Lecocq and Stein,
// "A Microfacet-Based Shadowing Function to Solve the Bump Terminator Problem", 2019.
INLINE float past_bumps(const Lobe& lobe, Vec3 smooth, Vec3 wi, float cos_i) {
    const float elevation = dot(wi, smooth), uprightness = dot(lobe.normal, smooth);
    if (elevation * uprightness * cos_i < 0.0f) return 0.0f;
    if (!is_diffuse(lobe) || lobe.flags & LOBE_UNCORRECTED) return 1.0f;
    const float alpha_squared = saturate(0.125f * (reciprocal(square(uprightness)) - 1.0f));
    const float cosine = clamp(fabsf(elevation), 1e-6f, 1.0f);
    return 2.0f * cosine * reciprocal(cosine + square_root(mix(square(cosine), 1.0f, alpha_squared)));
}
