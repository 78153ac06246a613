// What a camera has beyond a pinhole and a round lens.
#pragma once
#include "layout/types.h"

// A point of a panorama's film is a longitude and a latitude, in turns.
constexpr u32 PANORAMA_EQUIRECTANGULAR = 0;
// A longitude in turns, and a height on a cylinder of radius 1.
constexpr u32 PANORAMA_CYLINDRICAL = 1;
// Two angles in turns, each about one axis of the film.
constexpr u32 PANORAMA_CUBE_FACE = 2;
// Its distance from the middle is the sine of half the angle from the line of sight.
constexpr u32 PANORAMA_EQUISOLID = 3;
// The angle from the line of sight, in turns, is a polynomial in its distance from the middle.
constexpr u32 PANORAMA_POLYNOMIAL = 4;

// The point (x, y) of the frame, in pixels from its top left, is corner + (x, y) * step on the film, which has y up.
struct Panorama {
    u32 mapping;
    // A fisheye sees nothing beyond this distance from the middle, or for a polynomial this angle.
    float rim;
    Vec2 corner;
    Vec2 step;
    // From the constant upwards.
    float polynomial[5];
};

// SLOT_SHUTTER_CURVE holds the times, from 0 to 1, by which each such share of the light has come in.
constexpr u32 SHUTTER_CURVE_STEPS = 64;

struct Optics {
    // At the frame's own time, in the camera's space as shaders have it.
    Affine to_camera;
    Affine from_camera;
    // To (u w, v w, w), where u and v run from 0 to 1 from the bottom left. For a panorama, to (right, up, forward).
    Affine to_window;
    Panorama panorama;
    // Where the upright aperture's axes go, both as (right, down).
    Vec2 aperture_right;
    Vec2 aperture_down;
    // The filter's width, over its usual one.
    float filter_scale;
    // The share of the exposure that the rows take to open, one after another from the top.
    float rolling_shutter;
    u32 has_shutter_curve;
    u32 unused[2];
};
