// A path's state, and what one bounce adds to it.
#pragma once
#include "camera.h"
#include "camera/footprint.h"
#include "guide/field.h"
#include "integrator/shadow.h"
#include "light/receiver.h"
#include "sobol.h"
#include "subsurface/entry.h"
#include "volume/enclosing.h"

// What graphs and Cycles' rules need to know of a path's past.
struct PathHistory {
    // Its ray's RAY_ and PATH_ bits.
    u32 flags;
    // The least density that the lobes gave any of its directions.
    float least_pdf;
    // A pixel's width at the ray's origin, and what a unit of distance adds to that.
    float width;
    float spread;
};

// It has gone in under a surface, and has yet to walk.
constexpr u32 MARK_UNDER_SURFACE = 1 << 0;
// Its hit is where it comes out again.
constexpr u32 MARK_EMERGED = 1 << 1;
// The camera has seen a shadow catcher along it.
constexpr u32 MARK_CAUGHT = 1 << 2;
// It is the sample's second. It takes the same way to the catcher, and from there its rays are RAY_BARE.
constexpr u32 MARK_SECOND = 1 << 3;
// A volume was the first to scatter it.
constexpr u32 MARK_VOLUME_FIRST = 1 << 4;
// This and the next two bits are the signs of its throughput's channels, which is kept without them.
constexpr u32 MARK_NEGATIVE = 1 << 5;

// For volumes, subsurface scattering and shadow catchers.
struct PathMarks {
    // Its steps that draw numbers and are no bounce, such as entering a surface or crossing a volume.
    u16 detours;
    u16 volume_bounces;
    // MARK_ bits.
    u32 bits;
};

struct Path {
    Ray ray;
    Vec3 throughput;
    // For weighting light that the ray finds: the density of its direction, divided by the chance that its vertex also
    // sampled a light. After a specular bounce it is one of the values below.
    float pdf;
    Sampler sampler;
    Media media;
    // How bright the guide expects the pixel to be, or 0 until the path has met the guide.
    float expected;
    // How many times it has scattered.
    u32 depth;
    BounceCounts bounces;
    PathHistory history;
    // The throughput that Cycles' sampling and roulette would have given it, over its own. The clamp goes by that.
    float clamp_gain;
    // As `Receiver::light_set`, of the surface that scattered it last.
    u32 light_set = 0;
    PathMarks marks = {};
    VolumeStack volumes = {};
    // With MARK_UNDER_SURFACE.
    Entry entry = {};
};

INLINE bool has_mark(const Scene& scene, const Path& path, u32 mark, Features feature) {
    return uses(scene, feature) && path.marks.bits & mark;
}

INLINE bool is_under_surface(const Scene& scene, const Path& path) {
    return has_mark(scene, path, MARK_UNDER_SURFACE, FEATURE_SUBSURFACE);
}

// The path has met nothing, or only the holes of cutouts.
constexpr float FROM_CAMERA = 0.0f;
// It has met only specular lobes.
constexpr float SEEN_DIRECTLY = -2.0f;
// Its last lobe was specular, and an earlier one was not.
constexpr float SEEN_SPECULARLY = -1.0f;
// A density so low that light samples get all the weight.
constexpr float LEFT_TO_LIGHT_SAMPLES = 1e-30f;

INLINE bool is_seen_directly(const Path& path) { return path.pdf == FROM_CAMERA || path.pdf == SEEN_DIRECTLY; }

// How the light that a surface scatters is shared among the passes. The rest is transmission's.
struct LobeShares {
    Vec3 diffuse;
    Vec3 glossy;
};

INLINE LobeShares shares_of(Vec3 diffuse, Vec3 glossy, Vec3 all) {
    const auto share = [](float part, float whole) { return saturate(safe_divide(part, whole)); };
    return {each(diffuse, all, share), each(glossy, all, share)};
}

// Passes go by a path's first bounce.
INLINE bool shares_out(const Scene& scene, const Path& path) {
    return uses(scene, FEATURE_LOBE_PASSES) && path.depth == 0;
}

struct Bounce {
    // Light that the ray found.
    Vec3 found;
    // What a holdout there takes from the sample's alpha.
    float held_out;
    Shadow shadow;
    // Where the shadow ray's light comes from, as `LightSample::index`.
    u32 light;
    bool has_shadow;
    bool continues;
    // A limit on bounces ended the path at glass, which is then too dark.
    bool is_cut_short_in_glass;
    // Where `shares_out`, those of the shadow ray's light and of all that the next ray brings.
    LobeShares shadow_shares;
    LobeShares ray_shares;
    // The rest is for training the guide. The albedo is 0 where the surface is too glossy for it.
    float albedo;
    GuidePlace place;
    // The scattered ray's cosine, and its density with roulette.
    float cosine;
    float density;
};

INLINE PathHistory history_from_camera(const Scene& scene, const Ray& ray) {
    if (!follows_cycles(scene)) return {};
    const CameraFootprint footprint = camera_footprint(scene, ray);
    return {RAY_CAMERA | PATH_SEES_BACKGROUND, FAR, footprint.width, footprint.spread};
}

INLINE Path start_path(const Scene& scene, u32 x, u32 y, Sampler sampler) {
    const Ray ray = camera_ray(scene, x, y, sampler);
    const Vec3 throughput = splat(is_blind(scene, ray) ? 0.0f : 1.0f);
    Path path = {ray, throughput, FROM_CAMERA, sampler, in_air(), 0.0f, 0, {}, history_from_camera(scene, ray), 1.0f};
    if (uses(scene, FEATURE_CAMERA_IN_VOLUME)) path.volumes = volumes_round(scene, ray.origin, ray.time);
    return path;
}

// For a shader at this distance along the path's ray.
INLINE PathView view_of(const Scene& scene, const Path& path, float distance) {
    constexpr float BLURRED_BELOW = 8.0f;
    const PathHistory& history = path.history;
    const PathRules& rules = scene.frame.path_rules;
    u32 flags = (history.flags & ~RAY_KINDS) | (history.least_pdf < BLURRED_BELOW ? PATH_BLURRED : 0);
    if (history.flags & RAY_DIFFUSE) {
        flags |= (rules.has_reflective_caustics ? 0 : PATH_NO_REFLECTIVE_CAUSTICS) |
                 (rules.has_refractive_caustics ? 0 : PATH_NO_REFRACTIVE_CAUSTICS);
    }
    const float footprint = fmaf(history.spread, distance, history.width);
    return {history.flags & RAY_KINDS, distance, path.depth, path.bounces, flags, footprint};
}

// Where the path's ray began, for the lights that it finds.
INLINE Receiver receiver_behind(const Scene& scene, const Path& path) {
    return {path.ray.origin, path.ray.time, path.light_set, view_of(scene, path, 0.0f)};
}

// A shadow-linked light's samples stand alone wherever their rays cross a surface, since it may stop the one ray and
// not the other. So a scattered ray that has crossed any must bring none of its light.
INLINE bool is_left_to_linked_samples(const Scene& scene, const Path& path, const Hit& hit, u32 link) {
    return is_shadow_linked(scene, link) && path.pdf > 0.0f &&
           (path.ray.t_min > 0.0f || hit.flags & HIT_BEHIND_HIDDEN_CASTER);
}

// Whether the film's background and holdouts are transparent to the path.
INLINE bool sees_background(const Scene& scene, const Path& path) {
    return follows_cycles(scene) ? (path.history.flags & PATH_SEES_BACKGROUND) != 0 : path.pdf == FROM_CAMERA;
}

// In Cycles a path that has used up its transparent bounces sees only the emission of the next surface.
INLINE bool is_out_of_transparency(const Scene& scene, const Path& path) {
    return follows_cycles(scene) && path.bounces.transparent >= greater(scene.frame.most_bounces.transparent + 0u, 1u);
}

// Whether Fast GI stands in for the rest of the path. Transmission and one glossy bounce do not count.
INLINE bool is_left_to_fast_gi(const Scene& scene, const Path& path) {
    const u32 first = scene.frame.fast_gi.first_bounce;
    return follows_cycles(scene) && first > 0 &&
           path.depth >= first + path.bounces.transmission + (path.bounces.glossy > 0);
}

INLINE bool may_scatter(const Scene& scene, const Path& path) {
    const BounceCounts &done = path.bounces, &most = scene.frame.most_bounces;
    if (path.depth == scene.frame.max_bounces || is_out_of_transparency(scene, path)) return false;
    if (uses(scene, FEATURE_VOLUMES) && path.marks.volume_bounces >= scene.frame.volumes.most_bounces) return false;
    if (is_left_to_fast_gi(scene, path)) return false;
    return !counts_ray_kinds(scene) ||
           (done.diffuse < most.diffuse && done.glossy < most.glossy && done.transmission < most.transmission);
}

// Each vertex draws from streams of its own, whether the one before scattered the path or let it through.
enum class Choice : u32 { LIGHT = 1, DIRECTION = 2, RAY_KIND = 0x4b000000, DISTANCE = 0x4c000000 };

INLINE u32 vertex_of(const Path& path) { return path.depth + path.bounces.transparent + path.marks.detours; }

INLINE Vec4 draw_for(const Path& path, Choice choice) {
    return draw(path.sampler, 2 * vertex_of(path) + static_cast<u32>(choice));
}

INLINE Sampler sampler_of_nodes(const Path& path) {
    return {hash(path.sampler.seed, vertex_of(path)), path.sampler.reversed_index};
}

// The weight of a sample drawn with density `own`, which another technique has density `other` for.
INLINE float power_heuristic(float own, float other) {
    const float ratio = other * reciprocal(own);
    return reciprocal(fmaf(ratio, ratio, 1.0f));
}

INLINE Vec3 weigh_found_light(const Path& path, Vec3 radiance, float light_pdf) {
    return path.throughput * radiance * (path.pdf > 0.0f ? power_heuristic(path.pdf, light_pdf) : 1.0f);
}

// Direct light goes by what casts shadows. So where a ray's own way to a light disagrees, it must not bring any.
INLINE void leave_light_to_samples(Path& path) { path.pdf = lesser(path.pdf, LEFT_TO_LIGHT_SAMPLES); }

// True for NaN too, which must reach the film to be counted.
INLINE bool carries_light(Vec3 light) { return !(light.x + light.y + light.z <= 0.0f); }
