// From a triangle to the object that it belongs to, which the trees have forgotten where meshes were merged.
#pragma once
#include "geometry/motion.h"
#include "layout/objects.h"

// Only for a scene in which some material has a shader. Read its fields with `load`.
INLINE const ObjectRecord* object_at(const Scene& scene, u32 instance, u32 primitive) {
    const ObjectRecord* records = buffer<ObjectRecord>(scene, SLOT_OBJECTS);
    const u32 second = load(&records[instance].second);
    const u32 own = second == NONE ? 0 : fetch<u32>(scene, SLOT_OWNERS, primitive);
    return records + (own == 0 ? instance : second + own - 1);
}

INLINE Affine object_to_world(const Scene& scene, const ObjectRecord& object, u32 instance, u32 time) {
    const u32 track = uses(scene, FEATURE_INSTANCES) ? track_of(scene, SLOT_INSTANCE_TRACKS, instance) : NONE;
    if (track == NONE) return object.to_world;
    const Affine moved = transform_at(scene, track, time);
    if (!(object.flags & OBJECT_BAKED)) return moved;
    const Affine& own = object.to_world;
    return {transform_vector(moved, own.x), transform_vector(moved, own.y), transform_vector(moved, own.z),
            transform_point(moved, own.origin)};
}

INLINE bool has_links(const Scene& scene) { return uses(scene, FEATURE_LIGHT_LINKING | FEATURE_SHADOW_LINKING); }

INLINE ObjectLinks links_of(const Scene& scene, u32 instance, u32 primitive) {
    return has_links(scene) ? object_at(scene, instance, primitive)->links : ObjectLinks{};
}
