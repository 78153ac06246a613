// What a scene uses, as a set of bits. A GPU's kernels are compiled without the rest.
#pragma once
#include "layout/types.h"

constexpr Features BIT = 1;

// The lowest 32 bits are also the flags of one material. Below bit 24 they are features, and a scene has those of all
// its materials.
constexpr Features FEATURE_SPECULAR = BIT << 0;
constexpr Features FEATURE_SPECULAR_COLOUR = BIT << 1;
constexpr Features FEATURE_TRANSMISSION = BIT << 2;
constexpr Features FEATURE_ROUGH_TRANSMISSION = BIT << 3;
constexpr Features FEATURE_ABSORPTION = BIT << 4;
constexpr Features FEATURE_TRANSLUCENCY = BIT << 5;
constexpr Features FEATURE_COAT = BIT << 6;
constexpr Features FEATURE_SHEEN = BIT << 7;
constexpr Features FEATURE_ANISOTROPY = BIT << 8;
constexpr Features FEATURE_UNLIT = BIT << 9;
constexpr Features FEATURE_COLOUR_MAP = BIT << 10;
constexpr Features FEATURE_EMISSION_MAP = BIT << 11;
constexpr Features FEATURE_NORMAL_MAP = BIT << 12;
// Any map but those three.
constexpr Features FEATURE_OTHER_MAPS = BIT << 13;
// A node graph stands in for all the rest.
constexpr Features FEATURE_GRAPHS = BIT << 14;
// KHR_materials_iridescence.
constexpr Features FEATURE_IRIDESCENCE = BIT << 15;
constexpr Features MATERIAL_FEATURES = (BIT << 24) - 1;
// For a graph, these are the sides that light samples go to.
constexpr Features MATERIAL_EMITS_FRONT = BIT << 24;
constexpr Features MATERIAL_EMITS_BACK = BIT << 25;
// It bounds a volume, rather than being a thin wall.
constexpr Features MATERIAL_SOLID = BIT << 26;
// Alpha is compared with the cutoff, rather than blended.
constexpr Features MATERIAL_MASKED = BIT << 27;
// It has a volume and no surface, so rays cross it without counting it.
constexpr Features MATERIAL_ONLY_VOLUME = BIT << 28;

// Geometry
constexpr Features FEATURE_INSTANCES = BIT << 32;
constexpr Features FEATURE_CUTOUTS = BIT << 33;
constexpr Features FEATURE_TANGENTS = BIT << 34;
// A second set of texture coordinates, or vertex colours.
constexpr Features FEATURE_VERTEX_EXTRAS = BIT << 35;
// Of instances or of lights.
constexpr Features FEATURE_OBJECT_MOTION = BIT << 36;
// Some triangle has TRIANGLE_TRANSPARENT.
constexpr Features FEATURE_TRANSPARENT_SURFACES = BIT << 37;
// Cutouts have it too, so that a ray meets them in order and counts them.
constexpr Features FEATURE_COUNTED_CUTOUTS = BIT << 38;
// One solid may lie inside another.
constexpr Features FEATURE_NESTING = BIT << 39;
// Some mesh changes shape while the shutter is open. Such a mesh always has a track too.
constexpr Features FEATURE_DEFORMATION = BIT << 40;
// Strands or spheres.
constexpr Features FEATURE_ROUND_PRIMITIVES = BIT << 41;

// Lights and light paths
constexpr Features FEATURE_TRIANGLE_LIGHTS = BIT << 48;
constexpr Features FEATURE_PUNCTUAL_LIGHTS = BIT << 49;
// Some sun, point or spot has a size.
constexpr Features FEATURE_SIZED_LIGHTS = BIT << 50;
constexpr Features FEATURE_SKY_MAP = BIT << 51;
constexpr Features FEATURE_GUIDING = BIT << 52;
// Some sun, point or spot has LIGHT_SHOWN.
constexpr Features FEATURE_SHOWN_LIGHTS = BIT << 53;
// Something is hidden from some kind of ray.
constexpr Features FEATURE_VISIBILITY = BIT << 54;
// Diffuse, glossy and transmitted rays are told apart, and counted.
constexpr Features FEATURE_RAY_KINDS = BIT << 55;
// Some light is one of Blender's lamps.
constexpr Features FEATURE_LAMPS = BIT << 56;
// The environment is a node graph that is not constant.
constexpr Features FEATURE_WORLD_GRAPH = BIT << 57;
// Some light leaves some object unlit.
constexpr Features FEATURE_LIGHT_LINKING = BIT << 58;
// Some object casts no shadow from some light. FEATURE_VISIBILITY comes with it.
constexpr Features FEATURE_SHADOW_LINKING = BIT << 59;

// The paths of a scene with node graphs
// Some material is the layered one all the same.
constexpr Features FEATURE_MIXED_MATERIALS = BIT << 110;
// Some material has an Ambient Occlusion or a Bevel node.
constexpr Features FEATURE_TRACING_NODES = BIT << 111;
// Some material's Displacement output is linked.
constexpr Features FEATURE_DISPLACED_NORMALS = BIT << 112;

// Volumes. FEATURE_TRANSPARENT_SURFACES comes with them.
constexpr Features FEATURE_VOLUMES = BIT << 120;
// Some volume is not the same throughout.
constexpr Features FEATURE_VARYING_VOLUMES = BIT << 121;
constexpr Features FEATURE_GRIDS = BIT << 122;
// A camera's ray may start inside an object's volume.
constexpr Features FEATURE_CAMERA_IN_VOLUME = BIT << 123;

// The camera and the film
constexpr Features FEATURE_LENS = BIT << 64;
constexpr Features FEATURE_CAMERA_MOTION = BIT << 65;
// A pixel has blocks beside the image's.
constexpr Features FEATURE_PASSES = BIT << 66;
// Some of those share out its light.
constexpr Features FEATURE_LIGHT_PASSES = BIT << 67;
constexpr Features FEATURE_FILM_ALPHA = BIT << 68;
constexpr Features FEATURE_CLAMP = BIT << 69;
constexpr Features FEATURE_CLIPPING = BIT << 70;
constexpr Features FEATURE_PANORAMA = BIT << 71;
// It rolls, or opens by a curve.
constexpr Features FEATURE_SHAPED_SHUTTER = BIT << 72;
// FEATURE_LIGHT_PASSES comes with these two.
constexpr Features FEATURE_SHADOW_CATCHERS = BIT << 73;
// Passes of light and colour by the kind of lobe, and emission, the environment, mist and AOVs.
constexpr Features FEATURE_LOBE_PASSES = BIT << 74;

// Textures
// Some texture has any of TEXTURE_BASIC_FLAGS.
constexpr Features FEATURE_TEXTURE_FLAGS = BIT << 80;
constexpr Features FEATURE_GREY_TEXTURES = BIT << 81;
// Of half or single precision.
constexpr Features FEATURE_FLOAT_TEXTURES = BIT << 82;
constexpr Features FEATURE_UDIM = BIT << 83;
// Nodes that are too large to compile for a scene that lacks them. Wave is built on noise.
constexpr Features FEATURE_NOISE = BIT << 84;
constexpr Features FEATURE_VORONOI = BIT << 85;
// Brick, Gabor, Magic or Radial Tiling.
constexpr Features FEATURE_RARE_PATTERNS = BIT << 86;
constexpr Features FEATURE_MATERIALX_NOISE = BIT << 87;

// The lobes of node graphs
// Glass, Refraction, or the Principled BSDF's transmission.
constexpr Features FEATURE_GLASS_LOBES = BIT << 96;
// Coats and microfibre sheen.
constexpr Features FEATURE_COVER_LOBES = BIT << 97;
constexpr Features FEATURE_ANISOTROPIC_LOBES = BIT << 98;
// A diffuse roughness above 0.
constexpr Features FEATURE_OREN_NAYAR_LOBES = BIT << 99;
constexpr Features FEATURE_BECKMANN_LOBES = BIT << 100;
// A thin film.
constexpr Features FEATURE_FILM_LOBES = BIT << 101;
// Ashikhmin and Shirley's, velvet, toon, physical conductors and ray portals.
constexpr Features FEATURE_RARE_LOBES = BIT << 102;
constexpr Features FEATURE_SUBSURFACE = BIT << 103;
constexpr Features FEATURE_HAIR_LOBES = BIT << 104;
// Facets that a graph describes in full, and layers itself, as MaterialX's do.
constexpr Features FEATURE_BARE_FACETS = BIT << 105;
