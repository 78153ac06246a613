// A packed frame as the kernels see it: a few numbers and a list of buffers.
#pragma once
#include "layout/features.h"
#include "layout/guide.h"
#include "layout/optics.h"
#include "layout/passes.h"
#include "layout/volumes.h"

// The first four slots are each followed by their twin for DEFORMED_SET.
constexpr u32 SLOT_NODES = 0;
constexpr u32 SLOT_TRIANGLES = 2;
constexpr u32 SLOT_SHADING = 4;
constexpr u32 SLOT_EXTRAS = 6;
constexpr u32 SLOT_INSTANCE_NODES = 8;
constexpr u32 SLOT_INSTANCES = 9;
constexpr u32 SLOT_MATERIALS = 10;
constexpr u32 SLOT_TEXTURES = 11;
constexpr u32 SLOT_TEXELS = 12;
constexpr u32 SLOT_TABLES = 13;
constexpr u32 SLOT_LIGHTS = 14;
constexpr u32 SLOT_LIGHT_TREE = 15;
constexpr u32 SLOT_SKY = 16;
// A world that is a graph has no texels there, but a `Lamp` for each of `World::portals`.
constexpr u32 SLOT_PORTALS = SLOT_SKY;
constexpr u32 SLOT_SKY_CDF = 17;
// A `Camera` for each key of the exposure.
constexpr u32 SLOT_CAMERAS = 18;
constexpr u32 SLOT_TRACK_KEYS = 19;
// For each instance and each light, its first `TrackKey`, or NONE. Without FEATURE_OBJECT_MOTION they are empty.
constexpr u32 SLOT_INSTANCE_TRACKS = 20;
constexpr u32 SLOT_LIGHT_TRACKS = 21;
constexpr u32 SLOT_PARTS = 22;
// A byte for each light: its group, and LIGHT_TRAIT_ bits.
constexpr u32 SLOT_LIGHT_GROUPS = 23;
constexpr u32 SLOT_MOTION_TRANSFORMS = 24;
// With FEATURE_DEFORMATION, a `KeyedTriangle` for each primitive of DEFORMED_SET.
constexpr u32 SLOT_KEYED_TRIANGLES = 25;
constexpr u32 SLOT_VERTEX_KEYS = 26;
// Each shader in turn, as layout/shader/program.h has it.
constexpr u32 SLOT_PROGRAMS = 27;
// These five are empty unless some material has a shader. The last is the twin of SLOT_ATTRIBUTES for DEFORMED_SET.
constexpr u32 SLOT_OBJECTS = 28;
constexpr u32 SLOT_OWNERS = 29;
constexpr u32 SLOT_BINDINGS = 30;
constexpr u32 SLOT_ATTRIBUTES = 31;
constexpr u32 SLOT_LAMPS = 33;
constexpr u32 SLOT_LIGHT_LINKS = 34;
// The instance of each light, in a scene that has instances, and also lamps or materials with graphs.
constexpr u32 SLOT_LIGHT_INSTANCES = 35;
constexpr u32 SLOT_SHUTTER_CURVE = 36;
// With FEATURE_VOLUMES: each `Volume`, the cells of their lattices, and their sparse grids.
constexpr u32 SLOT_VOLUMES = 37;
constexpr u32 SLOT_MAJORANTS = 38;
constexpr u32 SLOT_GRIDS = 39;
constexpr u32 SLOT_COUNT = 40;

constexpr u32 FILTER_BOX = 0;
constexpr u32 FILTER_GAUSSIAN = 1;
constexpr u32 FILTER_BLACKMAN_HARRIS = 2;

// The point (x, y) of the film, in pixels from its top left, lies at corner + x * right + y * down: relative to
// `position` in perspective, and in the world for an orthographic camera, whose rays all go `forward`. A
// panorama takes only its position and its axes from here.
struct Camera {
    Vec3 position;
    Vec3 corner;
    Vec3 right;
    Vec3 down;
    Vec3 forward;
    u32 orthographic;
};

// The camera sees what lies between two planes, at these distances along its axis.
struct Clipping {
    float near;
    float far;
};

struct Lens {
    float radius;
    // From the camera to the plane that is sharp.
    float focus;
    // The corners of the aperture, or 0 for a circle.
    u32 blades;
};

// A ray's time counts from the opening of the shutter, which closes after this many steps.
constexpr u32 TIME_STEPS = 1 << 12;

struct Shutter {
    // One less than the keys in a track.
    u32 steps;
    // The time at which the scene is as the frame's number has it.
    u32 frame_time;
};

// The environment: `scale` times the map, or `scale` alone where the map's width is 0.
struct Sky {
    Vec3 scale;
    // The map's rotation about +Y, in turns.
    float turn;
    u32 width;
    u32 height;
    // RAY_ bits.
    u32 hidden_from;
    // The map's +Y is then the scene's +Z, and its +Z the scene's -Y.
    u32 has_z_up;
};

// With FEATURE_WORLD_GRAPH, what stands in for the environment's `scale` and map.
struct World {
    // Its place in SLOT_PROGRAMS.
    u32 shader;
    // Of the map whose tables are in SLOT_SKY_CDF, or 0 if it is not sampled.
    u32 width;
    u32 height;
    // Paths that have scattered more often than this do not sample it.
    u32 max_depth;
    // Towards the sun of a sky texture, and 1 less the cosine of its angular radius, or 0.
    Vec3 sun_direction;
    float sun_versine;
    // The share of its samples that go to that sun.
    float sun_chance;
    // About what its samples are worth to a surface in the open.
    float irradiance;
    // How many openings it is said to shine through.
    u32 portals;
    u32 unused;
};

// Cycles' Fast GI Approximation, which lights a scene by how open each point is.
struct FastGi {
    // From this bounce on, or never at 0, a ray that meets nothing within `distance` finds the environment.
    u32 first_bounce;
    float distance;
    // What multiplies the environment for such a ray.
    float sky_factor;
    // The radiance that diffuse lobes get, beside all other light, from wherever nothing is within `distance`.
    float ambient;
};

// Lights begin with the suns. A sample first chooses among each sun, the environment and the light tree as a whole.
struct Lighting {
    u32 suns;
    // Suns, points, spots and lamps. The triangles come after them.
    u32 punctual;
    // As `LightCluster::next`, or NONE.
    u32 tree_root;
    float choices;
    // 1 / choices
    float chance;
};

struct Aabb {
    Vec3 least;
    Vec3 most;
};

// A path's bounces by kind. Passing straight through a surface counts as `transparent`, and as nothing else.
struct BounceCounts {
    u16 diffuse;
    u16 glossy;
    u16 transmission;
    u16 transparent;
};

// What trades the truth of a path for less noise. Only node graphs heed any but the first.
struct PathRules {
    // As `Passes::clamp`, for light that has scattered once at most.
    float clamp_direct;
    // Glossy lobes are blurred once a path has taken a direction of a lower density than this.
    float filter_glossy;
    // The film's background shows through glass whose two alphas have this product or less. Negative for none.
    float clear_glass;
    u16 has_reflective_caustics;
    u16 has_refractive_caustics;
};

struct Frame {
    Features features;
    // At the frame's own time.
    Camera camera;
    Clipping clipping;
    Lens lens;
    Optics optics;
    Shutter shutter;
    Sky sky;
    World world;
    Lighting lighting;
    // Around every triangle that gives light, with room for rounding.
    Aabb glow;
    Guiding guiding;
    Passes passes;
    PathRules path_rules;
    Volumes volumes;
    FastGi fast_gi;
    u32 width;
    u32 height;
    u32 seed;
    u32 max_bounces;
    BounceCounts most_bounces;
    u32 filter;
};

struct Scene {
    Frame frame;
    // Addresses on the device that renders, or 0 for an empty buffer.
    u64 buffers[SLOT_COUNT];
    // Where the device keeps this frame's guide.
    u64 guide;
    u64 unused;
};
