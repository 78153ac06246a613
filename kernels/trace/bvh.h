// Finding a ray's nearest hit, or any hit, in a compressed eight-wide tree of one or two levels.
//
// A walk is a state and three small steps, so that a GPU can interleave many. A ray always takes its steps in the same
// order, whoever its neighbours in a warp are, which is why no rounding can make a hit depend on scheduling.
#pragma once
#include "motion.h"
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

struct Walk {
    // The ray in the world. Its reach shrinks to each hit.
    Ray ray;
    float inverse_reach;
    u32 alpha_seed;
    u32 moment;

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

    Hit hit;
};

INLINE void aim(Walk& walk, Vec3 origin, Vec3 direction) {
    const float least = largest(absolute(direction)) * 0x1p-40f;
    const auto invert = [least](float d) { return reciprocal(copysignf(greater(fabsf(d), least), d)); };
    walk.origin = origin;
    walk.inverse = {invert(direction.x), invert(direction.y), invert(direction.z)};
    walk.sheared = shear_ray(origin, direction, walk.inverse);
    const u32 octant = (walk.inverse.x > 0.0f) + 2 * (walk.inverse.y > 0.0f) + 4 * (walk.inverse.z > 0.0f);
    walk.octant = 4 * octant;
    walk.byte_order = 0x3210 ^ 0x1111 * (octant >> 1);
}

// A little too far, so that a tie with the hit so far is still found.
INLINE void set_reach(Walk& walk, float reach) {
    walk.ray.reach = reach;
    walk.inverse_reach = reciprocal(fmaf(reach, 1.0f + 0x1p-18f, 1e-12f));
}

INLINE void begin_walk(const Scene& scene, const Ray& ray, Walk& walk) {
    walk.ray = ray;
    walk.moment = moment_of(ray);
    set_reach(walk, reach_of(scene, ray));
    aim(walk, ray.origin, ray.direction);
    walk.alpha_seed = uses(scene, FEATURE_CUTOUTS) ? alpha_seed(ray) : 0;
    walk.nodes = {0, 0x80000000};
    walk.depth = walk.instance_depth = 0;
    walk.leaves_left = 0;
    walk.instance = uses(scene, FEATURE_INSTANCES) ? NONE : 0;
    walk.set = RIGID_SET;
    walk.hit = {NONE, 0, 0.0f, 0.0f};
}

INLINE void enter_instance(const Scene& scene, const Node& node, Walk& walk) {
    Affine to_object;
    memcpy(&to_object, node.planes, sizeof to_object);
    Vec3 origin = transform_point(to_object, walk.ray.origin);
    Vec3 direction = transform_vector(to_object, walk.ray.direction);
    const u32 track = track_of(scene, SLOT_INSTANCE_TRACKS, node.first_leaf);
    if (track != NONE) {
        const Affine to_world = transform_at(scene, track, walk.moment);
        origin = untransform_vector(to_world, walk.ray.origin - to_world.origin);
        direction = untransform_vector(to_world, walk.ray.direction);
        // Between two keys that are half a turn apart, it is flat for a moment.
        if (!is_finite(average(origin) + average(direction))) {
            walk.nodes.bits = 0;
            return;
        }
    }
    aim(walk, origin, direction);
    walk.nodes = {node.first_child, 0x80000000};
    walk.instance = node.first_leaf;
    walk.set = node.scale_yz;
    walk.instance_depth = walk.depth;
}

// Visits the nearest of `walk.nodes`. There must be one, and no triangles left.
INLINE void visit_node(const Scene& scene, Walk& walk, Stack& stack) {
    const u32 bit = highest_bit(walk.nodes.bits & INNER_BITS);
    const u32 earlier_siblings = ~(0xffffffff << ((bit ^ walk.octant) & 28));
    const u32 index = walk.nodes.first + count_bits(walk.nodes.bits & 0x11111111 & earlier_siblings);
    const bool among_instances = uses(scene, FEATURE_INSTANCES) && walk.instance == NONE;
    const u32 slot = among_instances ? SLOT_INSTANCE_NODES : SLOT_NODES + set_of(scene, walk.set);
    const Node& node = view<Node>(scene, slot, index);
    walk.nodes.bits ^= 1u << bit;
    const bool has_siblings = walk.nodes.bits & INNER_BITS;
    if (has_siblings || BRANCHES_ARE_DEAR) stack[walk.depth] = walk.nodes;
    walk.depth += has_siblings;
    if (among_instances && node.contents == 0) return enter_instance(scene, node, walk);

    prefetch(buffer<Node>(scene, slot) + node.first_child, 4);
    prefetch(buffer<Triangle>(scene, SLOT_TRIANGLES + set_of(scene, walk.set)) + node.first_leaf, 3);
    const Vec3 inverse = walk.inverse * walk.inverse_reach;
    const Slabs slabs[3] = {
        slabs_along(node.origin.x, node.scale_x, walk.origin.x, inverse.x, walk.inverse.x < 0.0f),
        slabs_along(node.origin.y, float_of(node.scale_yz & 0xffff0000), walk.origin.y, inverse.y,
                    walk.inverse.y < 0.0f),
        slabs_along(node.origin.z, float_of(node.scale_yz << 16), walk.origin.z, inverse.z, walk.inverse.z < 0.0f)};
    const u32 hits = hit_children(node, slabs) & INNER_BITS;

    const u32 by_pairs = permute_bytes(hits & node.contents, walk.byte_order);
    const u32 swap = walk.octant & 4;
    const u32 in_order = (by_pairs << swap & 0xf0f0f0f0) | (by_pairs >> swap & 0x0f0f0f0f);
    walk.nodes = {node.first_child, in_order | (node.contents >> 3 & 0x11111111)};
    walk.first_leaf = node.first_leaf;
    walk.leaves_present = node.contents & ~INNER_BITS;
    walk.leaves_left = (hits - (hits >> 3)) & node.contents;
}

INLINE bool wins_tie(const Scene& scene, const Walk& walk, u32 primitive) {
    if (walk.hit.triangle == NONE) return false;
    if (uses(scene, FEATURE_INSTANCES) && walk.instance != walk.hit.instance) return walk.instance < walk.hit.instance;
    return primitive <
           load(&buffer<Triangle>(scene, SLOT_TRIANGLES + set_of(scene, walk.set))[walk.hit.triangle].primitive);
}

// Tests one of `walk.leaves_left`, and says whether it is the nearest hit so far. With ANY_HIT, it records nothing.
template <bool ANY_HIT>
INLINE bool visit_triangle(const Scene& scene, Walk& walk) {
    const u32 below = walk.leaves_left - 1;
    const u32 index = walk.first_leaf + count_bits(walk.leaves_present & below & ~walk.leaves_left);
    walk.leaves_left &= below;
    const u32 set = set_of(scene, walk.set);
    const u32 instance = uses(scene, FEATURE_INSTANCES) ? walk.instance : 0;
    Crossing crossing;
    if (!cross_triangle(walk.sheared, buffer<Triangle>(scene, SLOT_TRIANGLES + set) + index, crossing)) return false;
    if (!(crossing.t > 0.0f && crossing.t <= walk.ray.reach)) return false;
    if (surface_id(instance, crossing.primitive) == walk.ray.leaves) return false;
    if (!ANY_HIT && crossing.t == walk.ray.reach && !wins_tie(scene, walk, crossing.primitive)) return false;
    if (uses(scene, FEATURE_CUTOUTS) && slips_through(scene, instance, set, crossing, walk.alpha_seed)) return false;
    if (!ANY_HIT) {
        set_reach(walk, crossing.t);
        walk.hit = {index, instance, crossing.u, crossing.v};
    }
    return true;
}

// Makes sure that `walk.nodes` has one to visit, unless the walk is over. No triangles may be left.
INLINE bool find_node(const Scene& scene, Walk& walk, Stack& stack) {
    if (walk.nodes.bits & INNER_BITS) return true;
    if (walk.depth == 0) return false;
    if (uses(scene, FEATURE_INSTANCES) && walk.instance != NONE && walk.depth == walk.instance_depth) {
        walk.instance = NONE;
        aim(walk, walk.ray.origin, walk.ray.direction);
    }
    walk.nodes = stack[--walk.depth];
    return true;
}

// A whole walk at once. With ANY_HIT, the result says only whether there is a hit.
template <bool ANY_HIT>
FLATTENED Hit trace_ray(const Scene& scene, const Ray& ray) {
    Walk walk;
    Stack stack;
    begin_walk(scene, ray, walk);
    do {
        visit_node(scene, walk, stack);
        while (walk.leaves_left) {
            if (visit_triangle<ANY_HIT>(scene, walk) && ANY_HIT) return {};
        }
    } while (find_node(scene, walk, stack));
    return walk.hit;
}
