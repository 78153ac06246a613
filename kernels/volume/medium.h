// What fills a stretch of a ray: the sum of the volumes that it is in.
#pragma once
#include "lobes/phase.h"
#include "shader/interpreter.h"
#include "volume/stack.h"

// A segment's volumes are those of its stack, and then the world's.
constexpr u32 SEGMENT_VOLUMES = MOST_NESTED_VOLUMES + 1;
constexpr u32 MOST_PHASES = 4;

struct Segment {
    Vec3 origin;
    // Of unit length.
    Vec3 direction;
    float start;
    float end;
    u32 time;
    PathView view;
    // The places in SLOT_VOLUMES of those that are the same throughout, and then of those that vary.
    u32 volumes[SEGMENT_VOLUMES];
    u32 uniform_count;
    u32 count;
};

struct Coefficients {
    Vec3 extinction;
    Vec3 scattering;
    Vec3 emission;
};

// The phase function at a point, as a sum of lobes.
struct Phases {
    Vec3 weights[MOST_PHASES];
    Phase lobes[MOST_PHASES];
    u32 count;
};

INLINE const Volume& volume_at(const Scene& scene, u32 index) { return buffer<Volume>(scene, SLOT_VOLUMES)[index]; }

// `kind` is a RAY_ bit. A ray that ends nowhere has left every object, whatever a mesh with holes has led it to think.
INLINE Segment segment_of(const Scene& scene, const VolumeStack& stack, Vec3 origin, Vec3 direction, Vec2 span,
                          u32 time, u32 kind, const PathView& view) {
    Segment segment = {origin, direction, span.x, span.y, time, view, {}, 0, 0};
    const auto add = [&](bool varying) {
        for (u32 place = 0; place < SEGMENT_VOLUMES; ++place) {
            const bool is_world = place == MOST_NESTED_VOLUMES;
            const u32 index = is_world ? WORLD_VOLUME : volume_in(stack, place);
            if (is_world ? !scene.frame.volumes.has_world : index == 0 || !(span.y < FAR)) continue;
            const Volume& volume = volume_at(scene, index);
            if ((load(&volume.first_cell) != NONE) == varying && !(load(&volume.hidden_from) & kind))
                segment.volumes[segment.count++] = index;
        }
    };
    add(false);
    segment.uniform_count = segment.count;
    if (uses(scene, FEATURE_VARYING_VOLUMES)) add(true);
    return segment;
}

INLINE bool varies(const Segment& segment) {
    return may_use(FEATURE_VARYING_VOLUMES) && segment.count > segment.uniform_count;
}

INLINE Affine volume_to_world(const Scene& scene, u32 index, u32 time) {
    if (index == WORLD_VOLUME) return {{1.0f, 0.0f, 0.0f}, {0.0f, 1.0f, 0.0f}, {0.0f, 0.0f, 1.0f}, {}};
    const u32 instance = load(&volume_at(scene, index).instance);
    const ObjectRecord* object = object_at(scene, instance, load(&volume_at(scene, index).primitive));
    return object_to_world(scene, load(object), instance, time);
}

INLINE bool is_masked_out(const Scene& scene, u32 index, Vec3 position, u32 time) {
    const Volume& volume = volume_at(scene, index);
    if (!uses(scene, FEATURE_GRIDS) || load(&volume.masks[0]) == NONE) return false;
    const Vec3 own = to_space(volume_to_world(scene, index, time), QUANTITY_POINT, position);
    for (u32 place = 0; place < MOST_MASKS && load(&volume.masks[place]) != NONE; ++place) {
        if (is_near_active(buffer<u32>(scene, SLOT_GRIDS) + load(&volume.masks[place]), own)) return false;
    }
    return true;
}

// Lobes beyond the last that there is room for take on its shape.
INLINE void add_phase(Phases& phases, Vec3 weight, const Phase& phase) {
    if (phases.count < MOST_PHASES) {
        phases.weights[phases.count] = {};
        phases.lobes[phases.count++] = phase;
    }
    phases.weights[phases.count - 1] = phases.weights[phases.count - 1] + weight;
}

// The sum over a range of the segment's volumes, at a distance along it. Their lobes join `phases`, unless that is
// null.
OUTLINED Coefficients coefficients_at(const Scene& scene, const Segment& segment, u32 first, u32 end, float t,
                                      u32 program, Phases* phases) {
    ShadingPoint point = {};
    point.kind = PointKind::VOLUME;
    point.position = mad(segment.direction, t, segment.origin);
    point.wo = point.normal = point.geometric_normal = -segment.direction;
    point.time = segment.time;
    point.path = segment.view;
    Coefficients sum = {};
    Closures closures;
    for (u32 place = first; place < end; ++place) {
        if (is_masked_out(scene, segment.volumes[place], point.position, point.time)) continue;
        const Volume& volume = volume_at(scene, segment.volumes[place]);
        const float density = load(&volume.density);
        point.instance = load(&volume.instance);
        point.set = load(&volume.set);
        point.primitive = load(&volume.primitive);
        run_shader(scene, load(&volume.shader), program, point, closures);
        sum.extinction = mad(closures.extinction, density, sum.extinction);
        const Vec3 emission = each(closures.emission, [](float part) { return clamp(part, 0.0f, 1e15f); });
        sum.emission = mad(emission, density, sum.emission);
        for (u32 index = 0; index < closures.count; ++index) {
            const Vec3 weight = closures.lobes[index].weight * density;
            sum.scattering = sum.scattering + weight;
            if (phases) add_phase(*phases, weight, closures.lobes[index].phase);
        }
    }
    return sum;
}

INLINE Coefficients uniform_coefficients(const Scene& scene, const Segment& segment, u32 program, Phases* phases) {
    if (segment.uniform_count == 0) return {};
    return coefficients_at(scene, segment, 0, segment.uniform_count, segment.start, program, phases);
}

INLINE Vec3 attenuation(Vec3 extinction, float distance) {
    return each(extinction, [&](float part) { return exponential(-lesser(part * distance, 100.0f)); });
}

// The integral of that from 0 to the distance.
INLINE Vec3 attenuated_length(Vec3 extinction, float distance) {
    return each(extinction, [&](float part) {
        const float depth = lesser(part * distance, 100.0f);
        return depth < 0.02f ? distance * fmaf(depth, fmaf(depth, 1.0f / 6.0f, -0.5f), 1.0f)
                             : (1.0f - exponential(-depth)) / part;
    });
}

// Each channel's own phase function, and the density with which `sample_phases` gives that turn.
INLINE LobeValue evaluate_phases(const Phases& phases, float cosine) {
    LobeValue sum = {};
    Vec3 scattering = {};
    for (u32 index = 0; index < phases.count; ++index) {
        const float density = henyey_greenstein(cosine, phases.lobes[index].anisotropy);
        sum.value = mad(phases.weights[index], density * draine_factor(phases.lobes[index], cosine), sum.value);
        sum.pdf = fmaf(average(phases.weights[index]), density, sum.pdf);
        scattering = scattering + phases.weights[index];
    }
    return {each(sum.value, scattering, [](float a, float b) { return safe_divide(a, b); }),
            safe_divide(sum.pdf, average(scattering))};
}

// There must be one.
INLINE Vec3 sample_phases(const Phases& phases, Vec3 direction, float u_lobe, Vec2 u) {
    float sum = 0.0f;
    for (u32 index = 0; index < phases.count; ++index) sum += average(phases.weights[index]);
    u32 index = 0;
    for (u_lobe *= sum; index + 1 < phases.count && u_lobe >= average(phases.weights[index]); ++index)
        u_lobe -= average(phases.weights[index]);
    return sample_henyey_greenstein(direction, phases.lobes[index].anisotropy, u);
}
