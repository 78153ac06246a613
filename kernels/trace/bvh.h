// Finding a ray's nearest hit, or any hit, in a compressed eight-wide tree of one or two levels.
//
// A traversal is a state and three small steps, so that a GPU can interleave many. A ray always takes its steps in the
// same order, whoever its neighbours in a warp are, which is why no rounding can make a hit depend on scheduling.
#pragma once
#include "geometry/motion.h"
#include "sobol.h"
#include "trace/box.h"
#include "trace/cutout.h"
#include "trace/triangle.h"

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

struct Traversal {
    // The ray in the world. Its `t_max` shrinks to each hit.
    Ray ray;
    float inverse_t_max;
    u32 alpha_seed;

    // The ray in the space of the tree at hand.
    Vec3 origin;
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
};

INLINE void set_local_ray(Traversal& traversal, Vec3 origin, Vec3 direction) {
    const float least = largest(absolute(direction)) * 0x1p-40f;
    const auto invert = [least](float d) { return reciprocal(copysignf(greater(fabsf(d), least), d)); };
    traversal.origin = origin;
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
    const Slabs slabs[3] = {
        slabs_along(node.origin.x, node.scale_x, traversal.origin.x, inverse.x, traversal.inverse.x < 0.0f),
        slabs_along(node.origin.y, float_of(node.scale_yz & 0xffff0000), traversal.origin.y, inverse.y,
                    traversal.inverse.y < 0.0f),
        slabs_along(node.origin.z, float_of(node.scale_yz << 16), traversal.origin.z, inverse.z,
                    traversal.inverse.z < 0.0f)};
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

// Tests one of `traversal.leaves_left`, and says whether it is the nearest hit so far. With ANY_HIT, it records
// nothing.
template <bool ANY_HIT>
INLINE bool visit_triangle(const Scene& scene, Traversal& traversal) {
    const u32 below = traversal.leaves_left - 1;
    const u32 index = traversal.first_leaf + count_bits(traversal.leaves_present & below & ~traversal.leaves_left);
    traversal.leaves_left &= below;
    const u32 set = set_of(scene, traversal.set);
    const u32 instance = uses(scene, FEATURE_INSTANCES) ? traversal.instance : 0;
    Crossing crossing;
    if (!cross_triangle(traversal.sheared, buffer<Triangle>(scene, SLOT_TRIANGLES + set) + index, crossing))
        return false;
    if (!(crossing.t > 0.0f && crossing.t <= traversal.ray.t_max)) return false;
    if (surface_id(instance, crossing.primitive) == traversal.ray.skip_primitive) return false;
    if (!ANY_HIT && crossing.t == traversal.ray.t_max && !wins_tie(scene, traversal, crossing.primitive)) return false;
    if (uses(scene, FEATURE_CUTOUTS) && slips_through(scene, instance, set, crossing, traversal.alpha_seed))
        return false;
    if (!ANY_HIT) {
        set_t_max(traversal, crossing.t);
        traversal.hit_leaf = index;
        traversal.hit_instance = instance;
        traversal.hit_weights = {crossing.u, crossing.v};
    }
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

INLINE Hit hit_of(const Traversal& traversal) {
    return {traversal.hit_leaf == NONE ? PrimitiveKind::NONE : PrimitiveKind::TRIANGLE,
            traversal.hit_leaf,
            traversal.hit_instance,
            traversal.hit_weights.x,
            traversal.hit_weights.y,
            traversal.ray.t_max};
}

// A whole traversal at once. With ANY_HIT, the result says only whether there is a hit.
template <bool ANY_HIT>
FLATTENED Hit traverse(const Scene& scene, const Ray& ray) {
    Traversal traversal;
    Stack stack;
    begin_traversal(scene, ray, traversal);
    do {
        visit_node(scene, traversal, stack);
        while (traversal.leaves_left) {
            if (visit_triangle<ANY_HIT>(scene, traversal) && ANY_HIT) return {PrimitiveKind::TRIANGLE, 0, 0, 0, 0, 0};
        }
    } while (find_node(scene, traversal, stack));
    return hit_of(traversal);
}

INLINE Hit closest_hit(const Scene& scene, const Ray& ray) { return traverse<false>(scene, ray); }
INLINE bool is_occluded(const Scene& scene, const Ray& ray) { return !is_miss(traverse<true>(scene, ray)); }
