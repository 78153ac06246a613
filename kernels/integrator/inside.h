// The stage between tracing a ray and shading its hit, for a path that is in a volume.
//
// A volume always gets a light sample, at a point of its own, whether or not the path then scatters there. So thin fog
// is as clean as thick.
#pragma once
#include "integrator/direct.h"
#include "volume/distance.h"

// The path's ray as far as `t`.
INLINE Segment segment_along(const Scene& scene, const Path& path, float t) {
    const Ray& ray = path.ray;
    return segment_of(scene, path.volumes, ray.origin, ray.direction, {ray.t_min, t}, ray.time, ray.kind & RAY_KINDS,
                      view_of(scene, path, t - ray.t_min));
}

INLINE Vec3 signs_of(const Scene& scene, const Path& path) {
    const auto sign = [&](u32 channel) {
        return has_mark(scene, path, MARK_NEGATIVE << channel, FEATURE_VARYING_VOLUMES) ? -1.0f : 1.0f;
    };
    return {sign(0), sign(1), sign(2)};
}

INLINE void weigh_signed(Path& path, Vec3 weight) {
    path.throughput = path.throughput * absolute(weight);
    path.marks.bits ^= ((weight.x < 0.0f) + 2 * (weight.y < 0.0f) + 4 * (weight.z < 0.0f)) * MARK_NEGATIVE;
}

struct VolumeInterface {
    const Phases& phases;
};

INLINE Response respond(const Scene&, const Path& path, const Surface& surface, const VolumeInterface& interface,
                        const LightSample& light) {
    const LobeValue value = evaluate_phases(interface.phases, dot(path.ray.direction, light.wi));
    return {value.value, value.pdf, RAY_DIFFUSE, surface.position, false, path.media, {}};
}

// The volume whose id, light group and light links the segment has: smoke before fog, and any object before the world.
INLINE u32 foremost_volume(const Segment& segment) {
    const u32 varying = varies(segment) ? segment.volumes[segment.uniform_count] : WORLD_VOLUME;
    return varying != WORLD_VOLUME ? varying : segment.volumes[0];
}

// A point in a volume, as much of a hit as a light sample asks for.
struct VolumePoint {
    Hit hit;
    Surface surface;
};

INLINE VolumePoint point_in(const Scene& scene, const Segment& segment, float t) {
    const Volume& volume = volume_at(scene, foremost_volume(segment));
    VolumePoint point = {};
    point.hit.kind = foremost_volume(segment) == WORLD_VOLUME ? PrimitiveKind::NONE : PrimitiveKind::INSIDE;
    point.hit.instance = load(&volume.instance);
    point.hit.t = t;
    point.surface.primitive = load(&volume.primitive);
    point.surface.position = mad(segment.direction, t, segment.origin);
    point.surface.id = NONE;
    point.surface.time = segment.time;
    return point;
}

INLINE u32 light_set_at(const Scene& scene, const VolumePoint& point) {
    return is_miss(point.hit) ? 0 : links_of(scene, point.hit.instance, point.surface.primitive).light_set;
}

// `weight` is that of scattering at `t`.
OUTLINED void light_volume(const Scene& scene, Path path, const Segment& segment, const Phases& phases, float t,
                           Vec3 weight, Bounce& bounce) {
    const VolumePoint point = point_in(scene, segment, t);
    path.throughput = path.throughput * absolute(weight);
    connect_to_light(scene, path, point.hit, point.surface, VolumeInterface{phases}, {1.0f, 0.0f, 1.0f}, bounce);
    bounce.shadow.light = bounce.shadow.light * each(weight, [](float part) { return copysignf(1.0f, part); });
}

// Half of the points go by the light that the path's own numbers choose, unless that is infinitely far.
INLINE void light_uniform_volume(const Scene& scene, const Path& path, const Segment& segment,
                                 const Coefficients& uniform, const Phases& phases, Vec2 u, Bounce& bounce) {
    const float length = segment.end - segment.start;
    const Vec3 worth = path.throughput * uniform.scattering;
    const float typical = 0.5f * largest(attenuated_length(uniform.extinction, length));
    const VolumePoint middle = point_in(scene, segment, segment.start + typical);
    const Receiver receiver = {middle.surface.position, segment.time, light_set_at(scene, middle), segment.view};
    const Vec4 u_light = draw_for(path, Choice::LIGHT);
    const LightSample light = sample_light(scene, receiver, u_light.z, {u_light.x, u_light.y});
    const Equiangular fan = equiangular_to(segment, length, light.target);
    const float share = light.pdf > 0.0f && !light.infinite && is_usable(fan) ? 0.5f : 0.0f;

    const float distance =
        u.y < share ? sample_equiangular(fan, length, u.x) : sample_attenuated(worth, uniform.extinction, length, u.x);
    float pdf = attenuated_pdf(worth, uniform.extinction, length, distance);
    if (share > 0.0f) pdf = mix(pdf, equiangular_pdf(fan, distance), share);
    const Vec3 weight = uniform.scattering * attenuation(uniform.extinction, distance) / pdf;
    if (pdf > 1e-30f) light_volume(scene, path, segment, phases, segment.start + distance, weight, bounce);
}

INLINE void scatter_in_volume(const Scene& scene, Path& path, const VolumePoint& point, const Phases& phases) {
    const Vec4 u = draw_for(path, Choice::DIRECTION);
    const Vec3 wi = sample_phases(phases, path.ray.direction, u.z, {u.x, u.y});
    const LobeValue value = evaluate_phases(phases, dot(path.ray.direction, wi));
    const float survival = path.depth < ROULETTE_FROM ? 1.0f : lesser(square_root(largest(path.throughput)), 1.0f);
    path.throughput =
        u.w < survival && value.pdf > 0.0f ? path.throughput * value.value / (value.pdf * survival) : Vec3{};
    path.ray = {point.surface.position, NONE, wi, FAR, path.ray.time, RAY_DIFFUSE};
    path.pdf = greater(value.pdf, LEFT_TO_LIGHT_SAMPLES);
    path.history = {PATH_FROM_VOLUME, lesser(path.history.least_pdf, value.pdf),
                    fmaf(path.history.spread, point.hit.t, path.history.width), path.history.spread};
    path.light_set = light_set_at(scene, point);
    path.marks.bits |= path.depth == 0 ? MARK_VOLUME_FIRST : 0;
    path.marks.volume_bounces += 1;
    path.depth += 1;
}

// What a segment's volumes do to the light, for the film.
struct VolumeLook {
    float opacity;
    Vec3 albedo;
    // One of them, as a place in SLOT_VOLUMES.
    u32 volume;
};

// For the path's ray as far as `t`. False if nothing along it varies.
INLINE bool begin_tracking_path(const Scene& scene, const Path& path, float t, Tracker& tracker) {
    tracker.segment = segment_along(scene, path, t);
    if (!varies(tracker.segment)) return false;
    begin_tracking(scene, tracker, uniform_coefficients(scene, tracker.segment, PROGRAM_VOLUME, nullptr),
                   path.throughput, PROGRAM_VOLUME, random_of(path.sampler, vertex_of(path) + 1), MOST_TRACKING_STEPS);
    return true;
}

OUTLINED Tracked track_path(const Scene& scene, const Path& path, float t) {
    Tracker tracker;
    if (!uses(scene, FEATURE_VARYING_VOLUMES) || !begin_tracking_path(scene, path, t, tracker)) return {};
    track_to_end(scene, tracker);
    return tracked_by(tracker);
}

// For a path in a volume, with what `track_path` gave. If it does not reach its hit, that becomes INSIDE. The light of
// `bounce` lacks the signs that the path came with.
OUTLINED VolumeLook cross_volumes(const Scene& scene, Path& path, Hit& hit, Tracked tracked, Bounce& bounce) {
    const Segment segment = segment_along(scene, path, hit.t);
    if (segment.count == 0) return {};
    // Its draws must not be those of the surface beyond.
    path.marks.detours += 1;
    const Vec4 u = draw_for(path, Choice::DISTANCE);
    const float length = segment.end - segment.start;
    Phases phases = {};
    const Coefficients uniform = uniform_coefficients(scene, segment, PROGRAM_VOLUME, &phases);
    if (!varies(segment)) {
        tracked = {attenuation(uniform.extinction, length), {}, 0.0f, {}};
        const Vec3 seen = attenuated_length(uniform.extinction, length);
        tracked.emission = uniform.emission *
                           each(seen, [&](float part) { return part < 0.1f * FAR ? part : scene.frame.volumes.reach; });
        tracked.scattered = uniform.scattering * seen;
    }
    bounce.found = path.throughput * tracked.emission;
    const VolumeLook look = {1.0f - average(tracked.transmittance), path.throughput * tracked.scattered,
                             foremost_volume(segment)};

    float scattered = may_scatter(scene, path) ? average(path.throughput * absolute(tracked.scattered)) : 0.0f;
    if (scattered > 0.0f && varies(segment)) {
        coefficients_at(scene, segment, segment.uniform_count, segment.count, tracked.t, PROGRAM_VOLUME, &phases);
        light_volume(scene, path, segment, phases, tracked.t, tracked.scattered, bounce);
    } else if (scattered > 0.0f) {
        light_uniform_volume(scene, path, segment, uniform, phases, {u.x, u.y}, bounce);
        const Vec3 worth = path.throughput * uniform.scattering;
        const float distance = sample_attenuated(worth, uniform.extinction, length, u.z);
        const float pdf = attenuated_pdf(worth, uniform.extinction, length, distance);
        tracked.t = segment.start + distance;
        tracked.scattered =
            pdf > 1e-30f ? uniform.scattering * attenuation(uniform.extinction, distance) / pdf : Vec3{};
    }

    const float passed = average(path.throughput * absolute(tracked.transmittance));
    const float chance = scattered > 0.0f && phases.count > 0 ? scattered / (scattered + passed) : 0.0f;
    if (u.w < chance) {
        weigh_signed(path, tracked.scattered / chance);
        scatter_in_volume(scene, path, point_in(scene, segment, tracked.t), phases);
        hit.kind = PrimitiveKind::INSIDE;
    } else {
        weigh_signed(path, tracked.transmittance / (1.0f - chance));
        path.marks.detours += 1;
        if (!(passed > 0.0f)) hit.kind = PrimitiveKind::INSIDE;
    }
    return look;
}
