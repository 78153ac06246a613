// The stage between tracing a ray and shading its hit, for a path that has gone in under a surface.
#pragma once
#include "integrator/path.h"
#include "subsurface/diffusion.h"
#include "subsurface/walk.h"

INLINE bool takes_walk(const Path& path) { return !(path.entry.colour.anisotropy < 0.0f); }
INLINE RandomStream random_beneath(const Path& path) { return random_of(path.sampler, vertex_of(path)); }

// The hit becomes the exit, as if the path had met it from outside, or INSIDE if there is none.
INLINE void emerge(Path& path, Hit& hit, const Exit& exit) {
    path.marks.bits ^= MARK_UNDER_SURFACE | MARK_EMERGED;
    path.throughput = path.throughput * exit.weight;
    hit = exit.hit;
    if (is_miss(hit)) {
        hit.kind = PrimitiveKind::INSIDE;
        return;
    }
    path.ray.origin = mad(exit.ray.direction, hit.t, exit.ray.origin);
    path.ray.direction = -exit.ray.direction;
    hit.t = 0.0f;
    hit.flags = 0;
}

OUTLINED void cross_subsurface(const Scene& scene, Path& path, Hit& hit) {
    if (!takes_walk(path)) return emerge(path, hit, diffuse_inside(scene, path.ray, path.entry, random_beneath(path)));
    Walk walk = begin_walk(path.ray, path.entry, path.throughput, random_beneath(path));
    while (take_step(scene, walk)) {
    }
    emerge(path, hit, exit_of(walk));
}
