// Evaluating and sampling the sum of a shader's lobes. Transparency is no part of it.
#pragma once
#include "layout/geometry.h"
#include "shader/closures/closures.h"
#include "shader/point.h"
#include "transcendental.h"

// The BSDF times |cos|, without its delta lobes, split as Cycles' passes are: translucency counts as diffuse.
struct Scattering {
    Vec3 diffuse;
    Vec3 glossy;
    Vec3 transmission;
    // The density with which `sample_lobes` gives this direction, whatever is hidden.
    float pdf;
    // The part of that from lobes with LABEL_DIFFUSE.
    float diffuse_pdf;
};

INLINE Vec3 total(const Scattering& value) { return value.diffuse + value.glossy + value.transmission; }

// A path's next ray must be on the right side of the triangle. A light sample need not, so that the terminator of a
// smooth mesh shows no facets.
enum class Towards : u32 { LIGHT, NEXT_RAY };

// `hidden_from` has the RAY_ bits of a light that some lobes must not see.
OUTLINED Scattering evaluate_lobes(const Scene&, const ShadingPoint& point, const Closures& closures, Vec3 wi,
                                   Towards towards, u32 hidden_from = 0) {
    Scattering sum{};
    if (towards == Towards::NEXT_RAY && !(dot(wi, point.geometric_normal) > 0.0f)) return sum;
    for (u32 index = 0; index < closures.count; ++index) {
        const Lobe& lobe = closures.lobes[index];
        const float density = greater(dot(wi, lobe.normal), 0.0f) * INV_PI;
        if (!(hidden_from & RAY_DIFFUSE)) sum.diffuse = mad(lobe.weight, density, sum.diffuse);
        sum.pdf += density * lobe.importance / closures.importance;
        sum.diffuse_pdf = sum.pdf;
    }
    return sum;
}

// Unless its label is 0 or singular, `evaluate_lobes` gives the sample's value and density.
OUTLINED LobeSample sample_lobes(const Scene&, const ShadingPoint& point, const Closures& closures, float u_lobe,
                                 Vec2 u) {
    if (closures.count == 0) return {};
    u32 index = 0;
    for (u_lobe *= closures.importance; index + 1 < closures.count && u_lobe >= closures.lobes[index].importance;)
        u_lobe -= closures.lobes[index++].importance;
    const Vec2 disk = unit_circle(u.x) * square_root(u.y);
    const Vec3 wi = to_world(basis_around(closures.lobes[index].normal), {disk.x, disk.y, square_root(1.0f - u.y)});
    return {wi, dot(wi, point.geometric_normal) > 0.0f ? LABEL_DIFFUSE : 0, {}, 1.0f, 1.0f};
}
