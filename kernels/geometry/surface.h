// From a hit to the surface around it.
#pragma once
#include "geometry/deformation.h"
#include "geometry/round.h"
#include "geometry/surface_point.h"
#include "integrator/rules.h"
#include "trace/ray.h"

template <typename T>
INLINE T interpolate(T a, T b, T c, float u, float v) {
    return mad(b - a, u, mad(c - a, v, a));
}

// The result is not of unit length. Cigolle et al., "A Survey of Efficient Representations for
// Independent Unit Vectors", 2014.
INLINE Vec3 unfold_octahedron(Vec2 p) {
    const float z = 1.0f - fabsf(p.x) - fabsf(p.y);
    const float fold = greater(-z, 0.0f);
    return {p.x - copysignf(fold, p.x), p.y - copysignf(fold, p.y), z};
}

INLINE Vec3 unpack_direction(u32 bits) {
    const Vec2 halves = {static_cast<float>(static_cast<i32>(bits << 16) >> 16),
                         static_cast<float>(static_cast<i32>(bits) >> 16)};
    return normalize(unfold_octahedron(halves * (1.0f / 32767.0f)));
}

INLINE Vec3 interpolate_direction(const u32 (&packed)[3], float u, float v) {
    return interpolate(unpack_direction(packed[0]), unpack_direction(packed[1]), unpack_direction(packed[2]), u, v);
}

// The shading normal at a corner of a triangle, at the time of `keyed`.
INLINE Vec3 normal_of(const TriangleShading& shading, const KeyedCorners& keyed, u32 corner) {
    if (!keyed.deforms) return unpack_direction(shading.normals[corner]);
    return mix(unpack_direction(keyed.from[corner].normal), unpack_direction(keyed.to[corner].normal), keyed.share);
}

INLINE u32 override_material(u32 of_triangle, u32 of_instance) {
    const u32 overridden = MATERIAL_INDEX_MASK | RAY_KINDS | TRIANGLE_TRANSPARENT | TRIANGLE_BOUNDS_VOLUME |
                           TRIANGLE_CUTOUT | TRIANGLE_EMITS;
    return of_instance == NONE ? of_triangle : (of_triangle & ~overridden) | of_instance;
}

INLINE ShadingAttributes attributes_at(const Scene& scene, u32 set, u32 primitive, u32 flags, float u, float v) {
    ShadingAttributes attributes = {{0.0f, 0.0f}, {0.0f, 0.0f}, {1.0f, 1.0f, 1.0f, 1.0f}};
    if (flags & TRIANGLE_HAS_UVS) {
        const TriangleShading shading = fetch<TriangleShading>(scene, SLOT_SHADING + set, primitive);
        attributes.uv0 = interpolate(shading.uvs[0], shading.uvs[1], shading.uvs[2], u, v);
    }
    if (uses(scene, FEATURE_VERTEX_EXTRAS) && flags & TRIANGLE_HAS_EXTRAS) {
        const TriangleExtras extras = fetch<TriangleExtras>(scene, SLOT_EXTRAS + set, primitive);
        attributes.uv1 = interpolate(extras.uvs[0], extras.uvs[1], extras.uvs[2], u, v);
        const auto channel = [&](u32 c) {
            const float first = extras.colours[c];
            return fmaf(extras.colours[4 + c] - first, u, fmaf(extras.colours[8 + c] - first, v, first)) / 65535.0f;
        };
        attributes.colour = {channel(0), channel(1), channel(2), channel(3)};
    }
    return attributes;
}

// How far from a triangle a point must be for rounding not to put it on the wrong side.
INLINE float clearance_of(Vec3 a, Vec3 b, Vec3 c, Vec3 normal) {
    return fmaf(dot(absolute(normal), absolute(a)), 0x1p-20f, largest(absolute(b - a) + absolute(c - a)) * 0x1p-21f);
}

struct Surface {
    SurfacePoint point;
    Vec3 position;
    float clearance;
    float area;
    u32 id;
    // As `Triangle::material`.
    u32 flags;
    // How far the curved surface that the normals stand for lies before the triangle's front, and behind its back.
    Vec2 bulge;
    // Its place among the lights, or NONE.
    u32 light;
    // That of the ray that found it.
    u32 time;
    // As `Instance::set` and `Triangle::primitive`.
    u32 set;
    u32 primitive;
    // From its first corner to the other two. On a strand, the first is along it.
    Vec3 edges[2];
    PointShape shape;
};

// Where a ray that leaves the surface in this direction starts.
INLINE Vec3 spawn_point(const Surface& surface, Vec3 direction) {
    const Vec3 normal = surface.point.geometric_normal;
    return mad(normal, copysignf(surface.clearance, dot(normal, direction)), surface.position);
}

// Multiplies by the inverse transpose, up to a positive factor that keeps it within range.
INLINE Vec3 transform_normal(const Instance& instance, Vec3 n) {
    const float shrink = reciprocal(largest(absolute(instance.to_world.x) + absolute(instance.to_world.y)));
    const Vec3 x = instance.to_world.x * shrink;
    const Vec3 y = instance.to_world.y * shrink;
    const Vec3 z = instance.to_world.z * shrink;
    return mad(cross(y, z), n.x, mad(cross(z, x), n.y, cross(x, y) * n.z)) * instance.handedness;
}

// `Surface::bulge`: the mean height, along `normal`, of the point's projections onto the tangent planes of the corners.
// Hanika, "Hacking the Shadow Terminator", 2021.
INLINE Vec2 bulge_at(Vec3 ab, Vec3 ac, Vec3 normal, const Vec3 (&corner_normals)[3], float u, float v) {
    const Vec3 point = mad(ab, u, ac * v);
    Vec2 bulge = {};
    const auto add_corner = [&](u32 corner, Vec3 to_corner, float weight) {
        const Vec3 corner_normal = corner_normals[corner];
        const float cosine = dot(corner_normal, normal);
        // Beyond 45 degrees it is a hard edge that was smoothed, and the lift would clear whatever stands on the face.
        const float height = fabsf(cosine) > 0.7f ? weight * dot(to_corner, corner_normal) * cosine : 0.0f;
        bulge = bulge + Vec2{greater(height, 0.0f), greater(-height, 0.0f)};
    };
    add_corner(0, -point, 1.0f - u - v);
    add_corner(1, ab - point, u);
    add_corner(2, ac - point, v);
    return bulge;
}

// It is always an instance's. Its `normals` are the strand's tangents.
OUTLINED Surface round_surface_at(const Scene& scene, const Hit& hit, const Ray& ray, const Instance& instance,
                                  const Triangle& leaf) {
    const Round round = round_of(leaf);
    const Affine& to_world = instance.to_world;
    const bool is_strand = form_of(round) != ROUND_SPHERE;
    Vec3 tangent = {1.0f, 0.0f, 0.0f};
    if (is_strand) {
        const TriangleShading shading = fetch<TriangleShading>(scene, SLOT_SHADING + instance.set, leaf.primitive);
        const KeyedCorners keyed = keyed_corners(scene, instance.set, leaf.primitive, ray.time);
        const Vec3 between = mix(normal_of(shading, keyed, 0), normal_of(shading, keyed, 1), hit.u);
        if (dot(between, between) > 1e-12f) tangent = normalize(between);
    }
    const Vec3 way = untransform_vector(to_world, ray.direction);
    const Vec3 start = untransform_vector(to_world, ray.origin - to_world.origin) - mix(round.from, round.to, hit.u);
    const Vec3 own_normal = normal_of_round(round, hit.u, mad(way, hit.t, start), tangent, -normalize(way));
    Vec3 normal = normalize(transform_normal(instance, own_normal));
    if (!(dot(normal, ray.direction) < 0.0f)) normal = -normalize(ray.direction);

    Surface surface = {};
    surface.flags = override_material(leaf.material, instance.material);
    surface.point.geometric_normal = surface.point.normal = normal;
    surface.point.material = surface.flags & MATERIAL_INDEX_MASK;
    surface.position = mad(ray.direction, hit.t, ray.origin);
    surface.area = 1.0f;
    surface.id = surface_id(hit.instance, round.strand);
    surface.light = NONE;
    surface.time = ray.time;
    surface.set = instance.set;
    surface.primitive = leaf.primitive;
    surface.edges[0] = is_strand ? transform_vector(to_world, tangent) * greater(length(round.to - round.from), 1e-9f)
                                 : basis_around(normal).x;
    surface.edges[1] = cross(normal, surface.edges[0]);
    surface.shape = is_strand ? PointShape::STRAND : PointShape::SPHERE;
    return surface;
}

INLINE Surface surface_at(const Scene& scene, const Hit& hit, const Ray& ray) {
    const u32 time = ray.time;
    const bool instanced = uses(scene, FEATURE_INSTANCES);
    Instance instance = {{}, RIGID_SET, NONE, scene.frame.lighting.punctual, 1.0f};
    if (instanced) instance = fetch<Instance>(scene, SLOT_INSTANCES, hit.instance);
    const u32 track = instanced ? track_of(scene, SLOT_INSTANCE_TRACKS, hit.instance) : NONE;
    if (track != NONE) instance.to_world = transform_at(scene, track, time);
    const Triangle triangle = triangle_at(scene, instance.set, hit.leaf, time);
    // Copies, so that the others may stay in registers.
    if (is_round(scene, triangle.light))
        return round_surface_at(scene, Hit{hit}, Ray{ray}, Instance{instance}, Triangle{triangle});
    const u32 flags = override_material(triangle.material, instance.material);

    Vec3 a = {triangle.x.x, triangle.y.x, triangle.z.x};
    Vec3 b = {triangle.x.y, triangle.y.y, triangle.z.y};
    Vec3 c = {triangle.x.z, triangle.y.z, triangle.z.z};
    Vec3 ab = b - a;
    Vec3 ac = c - a;
    const Vec3 own_ab = ab, own_ac = ac;
    float object_clearance = 0.0f;
    if (instanced) {
        const Affine& m = instance.to_world;
        object_clearance =
            largest(transform_vector({absolute(m.x), absolute(m.y), absolute(m.z), {}}, absolute(a))) * 0x1p-20f;
        a = transform_point(m, a);
        ab = transform_vector(m, ab);
        ac = transform_vector(m, ac);
        b = a + ab;
        c = a + ac;
    }
    const Vec3 twice_area = cross(ab, ac);
    const float size = length(twice_area);

    Surface surface;
    SurfacePoint& point = surface.point;
    point.geometric_normal = twice_area / (instance.handedness * size);
    point.normal = point.geometric_normal;
    point.tangent = splat(0.0f);
    point.bitangent_sign = 1.0f;
    surface.bulge = {};
    point.material = flags & MATERIAL_INDEX_MASK;
    point.attributes = attributes_at(scene, instance.set, triangle.primitive, flags, hit.u, hit.v);
    if (flags & TRIANGLE_HAS_NORMALS) {
        const TriangleShading shading = fetch<TriangleShading>(scene, SLOT_SHADING + instance.set, triangle.primitive);
        const KeyedCorners keyed = keyed_corners(scene, instance.set, triangle.primitive, time);
        const Vec3 normals[3] = {normal_of(shading, keyed, 0), normal_of(shading, keyed, 1),
                                 normal_of(shading, keyed, 2)};
        Vec3 normal = interpolate(normals[0], normals[1], normals[2], hit.u, hit.v);
        if (instanced) normal = transform_normal(instance, normal);
        if (keyed.deforms || shading.normals[0] != shading.normals[1] || shading.normals[0] != shading.normals[2]) {
            const Vec3 own_normal = instanced ? normalize(cross(own_ab, own_ac)) : point.geometric_normal;
            const float scale =
                instanced ? dot(transform_vector(instance.to_world, own_normal), point.geometric_normal) : 1.0f;
            surface.bulge = bulge_at(own_ab, own_ac, own_normal, normals, hit.u, hit.v) * scale;
        }
        // Opposite normals can cancel, and some files give theirs against the winding. Cycles takes those as they are.
        const float agreement =
            is_graph(scene, point.material) ? dot(normal, normal) : dot(normal, point.geometric_normal);
        if (fabsf(agreement) > 1e-12f) point.normal = normal / copysignf(length(normal), agreement);
        if (uses(scene, FEATURE_TANGENTS) && flags & TRIANGLE_HAS_TANGENTS) {
            point.tangent = interpolate_direction(shading.tangents, hit.u, hit.v);
            if (instanced) point.tangent = transform_vector(instance.to_world, point.tangent);
            point.bitangent_sign = shading.tangents[0] & 1 ? -instance.handedness : instance.handedness;
        }
    }
    surface.position = mad(ab, hit.u, ac * hit.v) + a;
    surface.clearance = clearance_of(a, b, c, point.geometric_normal) + object_clearance;
    surface.area = 0.5f * size;
    surface.id = surface_id(hit.instance, triangle.primitive);
    surface.flags = flags;
    surface.light =
        triangle.light == NONE || instance.first_light == NONE ? NONE : instance.first_light + triangle.light;
    surface.time = time;
    surface.set = instance.set;
    surface.primitive = triangle.primitive;
    surface.edges[0] = ab;
    surface.edges[1] = ac;
    surface.shape = PointShape::TRIANGLE;
    return surface;
}
