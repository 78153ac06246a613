// Scalars and vectors.
//
// Every target rounds + - * /, sqrtf, fmaf and floorf alike, and neither compiler may fuse or reorder them. So code
// that keeps to these, and converts to integers only what is in range, gives the same bits on the CPU and any GPU.
//
// Hot code uses the targets' `reciprocal` and `square_root`, which round as `/` and sqrtf do but give up on the ends of
// the range. On a GPU those ends cost a branch and a call at every use.
#pragma once
#ifdef __CUDACC__
#include "target/cuda.h"
#else
#include "target/host.h"
#endif

constexpr float PI = 3.14159265358979f;
constexpr float INV_PI = 0.318309886183791f;
constexpr float BELOW_ONE = 0.99999994f;

// Whether code for any of these features is compiled in. It must do nothing to a scene that lacks them.
INLINE constexpr bool may_use(Features features) { return (COMPILED_FEATURES & features) != 0; }

// Both give `b` if either is NaN.
INLINE float lesser(float a, float b) { return a < b ? a : b; }
INLINE float greater(float a, float b) { return a > b ? a : b; }
INLINE u32 lesser(u32 a, u32 b) { return a < b ? a : b; }
INLINE u32 greater(u32 a, u32 b) { return a > b ? a : b; }
// NaN becomes `low`.
INLINE float clamp(float value, float low, float high) { return lesser(greater(value, low), high); }
INLINE float square(float value) { return value * value; }
INLINE float safe_sqrt(float value) { return square_root(greater(value, 0.0f)); }
INLINE float mix(float a, float b, float t) { return fmaf(t, b - a, a); }
INLINE bool is_finite(float value) { return (bits_of(value) & 0x7f800000) != 0x7f800000; }

INLINE Vec2 operator+(Vec2 a, Vec2 b) { return {a.x + b.x, a.y + b.y}; }
INLINE Vec2 operator-(Vec2 a, Vec2 b) { return {a.x - b.x, a.y - b.y}; }
INLINE Vec2 operator*(Vec2 a, float b) { return {a.x * b, a.y * b}; }
// a * b + c
INLINE Vec2 mad(Vec2 a, float b, Vec2 c) { return {fmaf(a.x, b, c.x), fmaf(a.y, b, c.y)}; }

INLINE Vec3 splat(float value) { return {value, value, value}; }
INLINE Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
INLINE Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
INLINE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
INLINE Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
INLINE Vec3 operator*(Vec3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
INLINE Vec3 operator/(Vec3 a, float b) { return a * reciprocal(b); }
INLINE Vec3 mad(Vec3 a, float b, Vec3 c) { return {fmaf(a.x, b, c.x), fmaf(a.y, b, c.y), fmaf(a.z, b, c.z)}; }
INLINE Vec3 mix(Vec3 a, Vec3 b, float t) { return mad(b - a, t, a); }
INLINE Vec3 absolute(Vec3 a) { return {fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }
INLINE float dot(Vec3 a, Vec3 b) { return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z)); }
INLINE float length(Vec3 a) { return square_root(dot(a, a)); }
INLINE Vec3 normalize(Vec3 a) { return a / length(a); }
INLINE float largest(Vec3 a) { return greater(a.x, greater(a.y, a.z)); }
INLINE float average(Vec3 a) { return (a.x + a.y + a.z) * (1.0f / 3.0f); }

INLINE Vec3 cross(Vec3 a, Vec3 b) {
    return {fmaf(a.y, b.z, -a.z * b.y), fmaf(a.z, b.x, -a.x * b.z), fmaf(a.x, b.y, -a.y * b.x)};
}

INLINE Vec3 rgb(Vec4 a) { return {a.x, a.y, a.z}; }
INLINE Vec4 operator*(Vec4 a, Vec4 b) { return {a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w}; }

INLINE Vec4 mad(Vec4 a, float b, Vec4 c) {
    return {fmaf(a.x, b, c.x), fmaf(a.y, b, c.y), fmaf(a.z, b, c.z), fmaf(a.w, b, c.w)};
}

INLINE Vec3 transform_vector(const Affine& m, Vec3 v) { return mad(m.x, v.x, mad(m.y, v.y, m.z * v.z)); }
INLINE Vec3 transform_point(const Affine& m, Vec3 p) { return transform_vector(m, p) + m.origin; }
INLINE Vec3 transform_transposed(const Affine& m, Vec3 v) { return {dot(m.x, v), dot(m.y, v), dot(m.z, v)}; }

// Three unit vectors at right angles.
struct Basis {
    Vec3 x;
    Vec3 y;
    Vec3 z;
};

// Duff et al., "Building an Orthonormal Basis, Revisited", 2017.
INLINE Basis basis_around(Vec3 z) {
    const float sign = copysignf(1.0f, z.z);
    const float a = -reciprocal(sign + z.z);
    const float b = z.x * z.y * a;
    return {{fmaf(sign * z.x, z.x * a, 1.0f), sign * b, -sign * z.x}, {b, fmaf(z.y, z.y * a, sign), -z.y}, z};
}

INLINE Vec3 to_world(const Basis& basis, Vec3 v) { return mad(basis.x, v.x, mad(basis.y, v.y, basis.z * v.z)); }
