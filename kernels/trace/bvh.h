// Finding a ray's nearest hit, or any hit, in a compressed eight-wide tree of one or two levels.
//
// A traversal is a state and three small steps, so that a GPU can interleave many. A ray always takes its steps in the
// same order, whoever its neighbours in a warp are, which is why no rounding can make a hit depend on scheduling.
#pragma once
#include "geometry/objects.h"
#include "passes/parts.h"
#include "sobol.h"
#include "trace/box.h"
#include "trace/cutout.h"
#include "trace/round.h"

constexpr u32 INNER_BITS = 0x88888888;

// Siblings that are still to be visited.
struct alignas(8) NodeGroup {
    u32 first;
    // The highest bit of a nibble marks a hit, with the nearest in the highest nibble. The lowest bit of the i-th
    // nibble says whether child i is an inner node.
    u32 bits;
};

constexpr u32 STACK_ENTRIES = 2 * MAX_TREE_DEPTH;

// On a GPU it is in local memory. Shared memory would come out of the cache that holds the tree, and is slower.
using Stack = NodeGroup[STACK_ENTRIES + 1];

enum class Query {
    CLOSEST,
    // Whether anything opaque casts a shadow along the ray.
    OCCLUSION,
    // The closest of the transparent surfaces that cast shadows.
    TRANSPARENT,
    // The closest surface with at least `Passes::alpha_threshold`, which leaves nothing to chance.
    OPAQUE_ENOUGH,
    // The closest triangle of the object that `Ray::link` names, whoever it is hidden from.
    OWN_OBJECT,
    // The closest boundary of a volume.
    BOUNDARY,
};

struct Traversal {
    // The ray in the world. Its `t_max` shrinks to each hit.
    Ray ray;
    float inverse_t_max;
    u32 alpha_seed;

    // The ray in the space of the tree at hand.
    Vec3 origin;
    Vec3 direction;
    Vec3 inverse;
    ShearedRay sheared;
    // Child i comes before child j if (i ^ octant) > (j ^ octant). Held times four, as a nibble's place.
    u32 octant;
    u32 byte_order;

    NodeGroup nodes;
    u32 depth;
    u32 first_leaf;
    u32 leaves_present;
    u32 leaves_left;

    // NONE while in the tree over instances.
    u32 instance;
    u32 set;
    u32 instance_depth;

    // The closest hit so far. Its leaf is NONE until there is one.
    u32 hit_leaf;
    u32 hit_instance;
    Vec2 hit_weights;
    // What decides the hit's flags: those known for certain, and the least distances of two kinds of surface.
    u32 hit_flags;
    float solid_exit_t;
    float hidden_caster_t;
};

INLINE void set_local_ray(Traversal& traversal, Vec3 origin, Vec3 direction) {
    const float least = largest(absolute(direction)) * 0x1p-40f;
    const auto invert = [least](float d) { return reciprocal(copysignf(greater(fabsf(d), least), d)); };
    traversal.origin = origin;
    traversal.direction = direction;
    traversal.inverse = {invert(direction.x), invert(direction.y), invert(direction.z)};
    traversal.sheared = shear_ray(origin, direction, traversal.inverse);
    const u32 octant =
        (traversal.inverse.x > 0.0f) + 2 * (traversal.inverse.y > 0.0f) + 4 * (traversal.inverse.z > 0.0f);
    traversal.octant = 4 * octant;
    traversal.byte_order = 0x3210 ^ 0x1111 * (octant >> 1);
}

// A little too far, so that a tie with the hit so far is still found.
INLINE void set_t_max(Traversal& traversal, float t_max) {
    traversal.ray.t_max = t_max;
    traversal.inverse_t_max = reciprocal(fmaf(t_max, 1.0f + 0x1p-18f, 1e-12f));
}

INLINE void begin_traversal(const Scene& scene, const Ray& ray, Traversal& traversal) {
    traversal.ray = ray;
    set_t_max(traversal, ray.t_max);
    set_local_ray(traversal, ray.origin, ray.direction);
    traversal.alpha_seed = uses(scene, FEATURE_CUTOUTS) ? alpha_seed(ray) : 0;
    traversal.nodes = {0, 0x80000000};
    traversal.depth = traversal.instance_depth = 0;
    traversal.leaves_left = 0;
    traversal.instance = uses(scene, FEATURE_INSTANCES) ? NONE : 0;
    traversal.set = RIGID_SET;
    traversal.hit_leaf = NONE;
    traversal.hit_instance = 0;
    traversal.hit_weights = {};
    traversal.hit_flags = 0;
    traversal.solid_exit_t = traversal.hidden_caster_t = 2.0f * FAR;
}

INLINE void enter_instance(const Scene& scene, const Node& node, Traversal& traversal) {
    Affine to_object;
    memcpy(&to_object, node.planes, sizeof to_object);
    Vec3 origin = transform_point(to_object, traversal.ray.origin);
    Vec3 direction = transform_vector(to_object, traversal.ray.direction);
    const u32 track = track_of(scene, SLOT_INSTANCE_TRACKS, node.first_leaf);
    if (track != NONE) {
        const Affine to_world = transform_at(scene, track, traversal.ray.time);
        origin = untransform_vector(to_world, traversal.ray.origin - to_world.origin);
        direction = untransform_vector(to_world, traversal.ray.direction);
        // Between two keys that are half a turn apart, it is flat for an instant.
        if (!is_finite(average(origin) + average(direction))) {
            traversal.nodes.bits = 0;
            return;
        }
    }
    set_local_ray(traversal, origin, direction);
    traversal.nodes = {node.first_child, 0x80000000};
    traversal.instance = node.first_leaf;
    traversal.set = node.scale_yz;
    traversal.instance_depth = traversal.depth;
}

// Visits the nearest of `traversal.nodes`. There must be one, and no triangles left.
INLINE void visit_node(const Scene& scene, Traversal& traversal, Stack& stack) {
    const u32 bit = highest_bit(traversal.nodes.bits & INNER_BITS);
    const u32 earlier_siblings = ~(0xffffffff << ((bit ^ traversal.octant) & 28));
    const u32 index = traversal.nodes.first + count_bits(traversal.nodes.bits & 0x11111111 & earlier_siblings);
    const bool among_instances = uses(scene, FEATURE_INSTANCES) && traversal.instance == NONE;
    const u32 slot = among_instances ? SLOT_INSTANCE_NODES : SLOT_NODES + set_of(scene, traversal.set);
    const Node& node = view<Node>(scene, slot, index);
    traversal.nodes.bits ^= 1u << bit;
    const bool has_siblings = traversal.nodes.bits & INNER_BITS;
    if (has_siblings || BRANCHES_ARE_DEAR) stack[traversal.depth] = traversal.nodes;
    traversal.depth += has_siblings;
    if (among_instances && node.contents == 0) return enter_instance(scene, node, traversal);

    prefetch(buffer<Node>(scene, slot) + node.first_child, 4);
    prefetch(buffer<Triangle>(scene, SLOT_TRIANGLES + set_of(scene, traversal.set)) + node.first_leaf, 3);
    const Vec3 inverse = traversal.inverse * traversal.inverse_t_max;
    Slabs slabs[3] = {
        slabs_along(node.origin.x, node.scale_x, traversal.origin.x, inverse.x, traversal.inverse.x < 0.0f),
        slabs_along(node.origin.y, float_of(node.scale_yz & 0xffff0000), traversal.origin.y, inverse.y,
                    traversal.inverse.y < 0.0f),
        slabs_along(node.origin.z, float_of(node.scale_yz << 16), traversal.origin.z, inverse.z,
                    traversal.inverse.z < 0.0f)};
    if (uses(scene, FEATURE_TRANSPARENT_SURFACES)) {
        // Boxes that end before `t_min` then end before 0. It is taken a little short, for rounding.
        const float passed = traversal.ray.t_min * traversal.inverse_t_max * (1.0f - 0x1p-16f);
        for (Slabs& along : slabs) along.enter -= passed, along.leave -= passed;
    }
    const u32 hits = hit_children(node, slabs) & INNER_BITS;

    const u32 by_pairs = permute_bytes(hits & node.contents, traversal.byte_order);
    const u32 swap = traversal.octant & 4;
    const u32 in_order = (by_pairs << swap & 0xf0f0f0f0) | (by_pairs >> swap & 0x0f0f0f0f);
    traversal.nodes = {node.first_child, in_order | (node.contents >> 3 & 0x11111111)};
    traversal.first_leaf = node.first_leaf;
    traversal.leaves_present = node.contents & ~INNER_BITS;
    traversal.leaves_left = (hits - (hits >> 3)) & node.contents;
}

INLINE bool wins_tie(const Scene& scene, const Traversal& traversal, u32 primitive) {
    if (traversal.hit_leaf == NONE) return false;
    if (uses(scene, FEATURE_INSTANCES) && traversal.instance != traversal.hit_instance)
        return traversal.instance < traversal.hit_instance;
    return primitive <
           load(&buffer<Triangle>(scene, SLOT_TRIANGLES + set_of(scene, traversal.set))[traversal.hit_leaf].primitive);
}

// The triangle's flags, as its instance has changed them.
INLINE u32 flags_of(const Scene& scene, u32 instance, const Crossing& crossing) {
    if (!uses(scene, FEATURE_INSTANCES)) return crossing.material;
    return override_material(crossing.material, load(&buffer<Instance>(scene, SLOT_INSTANCES)[instance].material));
}

// Whether the query passes over a triangle that the ray crosses, for its flags or for its alpha.
template <Query QUERY>
INLINE bool is_passed_over(const Scene& scene, Traversal& traversal, u32 instance, u32 set, const Crossing& crossing) {
    if (QUERY == Query::OWN_OBJECT)
        return load(&object_at(scene, instance, crossing.primitive)->copy) != traversal.ray.link;
    if (QUERY == Query::BOUNDARY) return !(flags_of(scene, instance, crossing) & TRIANGLE_BOUNDS_VOLUME);
    if (uses(scene, FEATURE_SHADOW_CATCHERS) && traversal.ray.kind & RAY_BARE &&
        load(&part_at(scene, part_of(scene, instance, crossing.primitive)).light_group) & LIGHT_TRAIT_SYNTHETIC)
        return true;
    if (!uses(scene, FEATURE_CUTOUTS | FEATURE_TRANSPARENT_SURFACES | FEATURE_VISIBILITY)) return false;
    const u32 flags = flags_of(scene, instance, crossing);
    const bool is_transparent = uses(scene, FEATURE_TRANSPARENT_SURFACES) && flags & TRIANGLE_TRANSPARENT;
    const bool is_hidden = uses(scene, FEATURE_VISIBILITY) && flags & traversal.ray.kind & RAY_KINDS;
    bool casts = !uses(scene, FEATURE_VISIBILITY) || !(flags & RAY_SHADOW);
    if (QUERY != Query::CLOSEST && uses(scene, FEATURE_SHADOW_LINKING) && traversal.ray.link != 0) {
        const u64 blocking = load(&buffer<LightLink>(scene, SLOT_LIGHT_LINKS)[traversal.ray.link].blocking);
        casts &= blocking >> links_of(scene, instance, crossing.primitive).shadow_set & 1;
        traversal.hit_flags |= HIT_SEEN_BY_ONE_RAY;
    }
    if (QUERY == Query::TRANSPARENT && !(is_transparent && casts)) return true;
    if (uses(scene, FEATURE_CUTOUTS) && flags & TRIANGLE_CUTOUT) {
        if (QUERY == Query::OPAQUE_ENOUGH) {
            if (opacity_at(scene, set, flags, crossing) < scene.frame.passes.alpha_threshold) return true;
        } else if (!uses(scene, FEATURE_COUNTED_CUTOUTS)) {
            const u32 id = surface_id(instance, crossing.primitive);
            if (slips_through(traversal.alpha_seed, id, opacity_at(scene, set, flags, crossing))) return true;
        }
    }
    if (QUERY == Query::OCCLUSION) {
        if (casts == is_hidden) traversal.hit_flags |= HIT_SEEN_BY_ONE_RAY;
        if (uses(scene, FEATURE_ABSORPTION) && !casts && crossing.is_from_behind &&
            is_glass(scene, flags & MATERIAL_INDEX_MASK))
            traversal.hit_flags |= HIT_LEAVES_NON_CASTER;
        if (casts && is_transparent) traversal.hit_flags |= HIT_NEEDS_FILTERING;
        return !casts || is_transparent;
    }
    if (QUERY != Query::TRANSPARENT && is_hidden) {
        if (casts || uses(scene, FEATURE_SHADOW_LINKING))
            traversal.hidden_caster_t = lesser(traversal.hidden_caster_t, crossing.t);
        return true;
    }
    if (uses(scene, FEATURE_NESTING) && is_transparent && crossing.is_from_behind)
        traversal.solid_exit_t = lesser(traversal.solid_exit_t, crossing.t - crossing.tolerance);
    return false;
}

// Takes one of `traversal.leaves_left`, and gives its place among the leaves.
INLINE u32 take_leaf(Traversal& traversal) {
    const u32 below = traversal.leaves_left - 1;
    const u32 index = traversal.first_leaf + count_bits(traversal.leaves_present & below & ~traversal.leaves_left);
    traversal.leaves_left &= below;
    return index;
}

INLINE bool cross_any_leaf(const Scene& scene, const Traversal& traversal, u32 set, u32 leaf, Crossing& crossing) {
    const u32 time = traversal.ray.time;
    if (uses(scene, FEATURE_ROUND_PRIMITIVES) &&
        is_round(scene, load(&buffer<Triangle>(scene, SLOT_TRIANGLES + set)[leaf].light)))
        return cross_round(traversal.origin, traversal.direction, triangle_at(scene, set, leaf, time), crossing);
    return cross_leaf(scene, traversal.sheared, set, leaf, time, crossing);
}

// Whether a ray that has come through surfaces as far as its `t_min` has left this one behind. `t` is that of its hit.
INLINE bool is_behind(const Scene& scene, const Ray& ray, u32 instance, const Crossing& crossing, float t) {
    if (!uses(scene, FEATURE_TRANSPARENT_SURFACES) || !(ray.t_min > 0.0f) ||
        crossing.t - crossing.tolerance > ray.t_min)
        return false;
    const u32 flags = flags_of(scene, instance, crossing);
    // Each of two volumes that share a face must be entered or left, so those are taken in turn.
    if (uses(scene, FEATURE_VOLUMES) && flags & TRIANGLE_BOUNDS_VOLUME)
        return t < ray.t_min || (t == ray.t_min && surface_id(instance, crossing.identity) <= ray.skip_primitive);
    // Such a ray no longer names the primitive that it started on.
    if (uses(scene, FEATURE_VOLUMES | FEATURE_ROUND_PRIMITIVES) && crossing.t + crossing.tolerance < ray.t_min)
        return true;
    // A transparent surface in the plane of one that was passed has been passed with it.
    return flags & TRIANGLE_TRANSPARENT;
}

// Tests one of `traversal.leaves_left`, and says whether it is the closest hit so far. OCCLUSION records no hit.
template <Query QUERY>
INLINE bool visit_triangle(const Scene& scene, Traversal& traversal) {
    const u32 index = take_leaf(traversal);
    const u32 set = set_of(scene, traversal.set);
    const u32 instance = uses(scene, FEATURE_INSTANCES) ? traversal.instance : 0;
    const Ray& ray = traversal.ray;
    Crossing crossing;
    if (!cross_any_leaf(scene, traversal, set, index, crossing)) return false;
    // Of two faces in one plane, the one that faces the ray is seen, whichever is the larger and so the less exact.
    const float bias = crossing.is_from_behind ? 1.0f : -0x1p-4f;
    const float t =
        QUERY == Query::OCCLUSION ? crossing.t : greater(fmaf(crossing.tolerance, bias, crossing.t), 1e-20f);
    // A face in the plane of the closest hit may be the boundary of a solid, though it is not the closest itself.
    const bool has_slack = QUERY != Query::OCCLUSION && uses(scene, FEATURE_NESTING);
    if (!(crossing.t > 0.0f && (has_slack ? crossing.t - crossing.tolerance : t) <= ray.t_max)) return false;
    if (is_behind(scene, ray, instance, crossing, t)) return false;
    if (surface_id(instance, crossing.identity) == ray.skip_primitive) return false;
    if (is_passed_over<QUERY>(scene, traversal, instance, set, crossing)) return false;
    if (QUERY == Query::OCCLUSION) return true;

    if (t > ray.t_max || (t == ray.t_max && !wins_tie(scene, traversal, crossing.primitive))) return false;
    set_t_max(traversal, t);
    traversal.hit_leaf = index;
    traversal.hit_instance = instance;
    traversal.hit_weights = {crossing.u, crossing.v};
    return true;
}

// Makes sure that `traversal.nodes` has one to visit, unless the traversal is over. No triangles may be left.
INLINE bool find_node(const Scene& scene, Traversal& traversal, Stack& stack) {
    if (traversal.nodes.bits & INNER_BITS) return true;
    if (traversal.depth == 0) return false;
    if (uses(scene, FEATURE_INSTANCES) && traversal.instance != NONE && traversal.depth == traversal.instance_depth) {
        traversal.instance = NONE;
        set_local_ray(traversal, traversal.ray.origin, traversal.ray.direction);
    }
    traversal.nodes = stack[--traversal.depth];
    return true;
}

INLINE Hit hit_of(const Scene& scene, const Traversal& traversal) {
    const float t = traversal.ray.t_max;
    const u32 flags = traversal.hit_flags |
                      (uses(scene, FEATURE_NESTING) && traversal.solid_exit_t <= t ? HIT_ON_SHARED_BOUNDARY : 0) |
                      (uses(scene, FEATURE_VISIBILITY) && traversal.hidden_caster_t < t ? HIT_BEHIND_HIDDEN_CASTER : 0);
    const PrimitiveKind kind = traversal.hit_leaf == NONE ? PrimitiveKind::NONE : PrimitiveKind::TRIANGLE;
    return {kind, traversal.hit_leaf, traversal.hit_instance, traversal.hit_weights.x, traversal.hit_weights.y, t,
            flags};
}

// A whole traversal at once. For OCCLUSION, a hit says only that there is one.
template <Query QUERY>
SHARED Hit traverse(const Scene& scene, const Ray& ray) {
    Traversal traversal;
    Stack stack;
    begin_traversal(scene, ray, traversal);
    do {
        visit_node(scene, traversal, stack);
        while (traversal.leaves_left) {
            if (visit_triangle<QUERY>(scene, traversal) && QUERY == Query::OCCLUSION)
                return {PrimitiveKind::TRIANGLE, 0, 0, 0.0f, 0.0f, 0.0f, 0};
        }
    } while (find_node(scene, traversal, stack));
    return hit_of(scene, traversal);
}

INLINE Hit closest_hit(const Scene& scene, const Ray& ray) { return traverse<Query::CLOSEST>(scene, ray); }
