// The triangles that a short ray crosses, in no order, for the nodes that feel about a surface.
#pragma once
#include "geometry/objects.h"
#include "trace/bvh.h"

// Fills `hits` with up to `most` triangles, each once, and says how many. They are those of one copy of an object, as
// `ObjectRecord::copy`, or with NONE all that cast shadows. Transparency counts for nothing.
OUTLINED u32 find_crossings(const Scene& scene, const Ray& ray, u32 copy, Hit* hits, u32 most) {
    Traversal traversal;
    Stack stack;
    begin_traversal(scene, ray, traversal);
    u32 count = 0;
    do {
        visit_node(scene, traversal, stack);
        while (traversal.leaves_left) {
            const u32 leaf = take_leaf(traversal), set = set_of(scene, traversal.set);
            const u32 instance = uses(scene, FEATURE_INSTANCES) ? traversal.instance : 0;
            Crossing crossing;
            if (!cross_any_leaf(scene, traversal, set, leaf, crossing)) continue;
            if (!(crossing.t > 0.0f && crossing.t <= ray.t_max)) continue;
            if (surface_id(instance, crossing.identity) == ray.skip_primitive) continue;
            bool counts = copy == NONE ? !(flags_of(scene, instance, crossing) & RAY_SHADOW)
                                       : load(&object_at(scene, instance, crossing.primitive)->copy) == copy;
            // A triangle that was split in space is met again, at the very same place.
            for (u32 known = 0; known < count; ++known) {
                counts &= hits[known].t != crossing.t || hits[known].u != crossing.u || hits[known].v != crossing.v;
            }
            if (!counts) continue;
            hits[count] = {PrimitiveKind::TRIANGLE, leaf, instance, crossing.u, crossing.v, crossing.t, 0};
            if (++count == most) return count;
        }
    } while (find_node(scene, traversal, stack));
    return count;
}
