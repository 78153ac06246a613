// The nodes that turn values into other values.
#pragma once
#include "shader/converters/colour.h"
#include "shader/converters/math.h"
#include "shader/instruction.h"

INLINE void run_table(Instruction& in) {
    const float* table = take_table(in);
    const u32 rows = take_word(in), columns = take_word(in), flags = take_word(in);
    const float given = take_float(in);
    const float place = (flags & TABLE_EXTRAPOLATED ? given : saturate(given)) * static_cast<float>(rows - 1);
    const u32 row = static_cast<u32>(clamp(place, 0.0f, static_cast<float>(rows - (flags & TABLE_STEPPED ? 1 : 2))));
    for (u32 at = row * columns; at < (row + 1) * columns; ++at) {
        const float below = load(table + at);
        put(in, flags & TABLE_STEPPED ? below : mix(below, load(table + at + columns), place - row));
    }
}

INLINE void run_euler(Instruction& in) {
    const Vec3 angles = take_vector(in);
    const Vec2 x = cosine_and_sine(angles.x), y = cosine_and_sine(angles.y), z = cosine_and_sine(angles.z);
    const Vec3 first = {y.x * z.x, y.x * z.y, -y.y};
    const Vec3 second = {x.y * y.y * z.x - x.x * z.y, x.y * y.y * z.y + x.x * z.x, x.y * y.x};
    const Vec3 third = cross(first, second);
    const bool inverts = take_word(in);
    put(in, inverts ? Vec3{first.x, second.x, third.x} : first);
    put(in, inverts ? Vec3{first.y, second.y, third.y} : second);
}

FAMILY void run_converter(Instruction in) {
    switch (in.opcode) {
        case OP_ADD:
        case OP_SUBTRACT:
        case OP_MULTIPLY: {
            const float a = take_float(in), b = take_float(in);
            return put(in, in.opcode == OP_MULTIPLY ? a * b : (in.opcode == OP_ADD ? a + b : a - b));
        }
        case OP_CLAMP: {
            const float value = take_float(in), least = take_float(in), most = take_float(in);
            return put(in, clamp(value, least, most));
        }
        case OP_MIX: {
            const Vec3 a = take_vector(in), b = take_vector(in);
            const float share = take_float(in);
            return put(in, mad(b, share, a * (1.0f - share)));
        }
        case OP_MATH: {
            const u32 operation = take_word(in);
            const float a = take_float(in), b = take_float(in), c = take_float(in);
            return put(in, math(operation, a, b, c));
        }
        case OP_VECTOR_MATH: {
            const u32 operation = take_word(in);
            const Vec3 a = take_vector(in), b = take_vector(in);
            // The commonest need no third operand.
            if (operation == VECTOR_DOT) return put(in, splat(dot(a, b)));
            if (operation <= MATH_MULTIPLY)
                return put(in, operation == MATH_MULTIPLY ? a * b : (operation == MATH_ADD ? a + b : a - b));
            return put(in, vector_math(operation, a, b, take_vector(in)));
        }
        case OP_TRANSFORM: {
            const Vec3 point = take_vector(in);
            const Affine transform = {take_vector(in), take_vector(in), take_vector(in), take_vector(in)};
            return put(in, transform_point(transform, point));
        }
        case OP_EULER:
            return run_euler(in);
        case OP_ROTATE: {
            const Vec3 vector = take_vector(in), axis = take_vector(in);
            const float angle = take_float(in);
            return put(in, dot(axis, axis) > 0.0f ? rotated(vector, safe_normalize(axis), angle) : vector);
        }
        case OP_MAP_RANGE: {
            const u32 easing = take_word(in);
            const float value = take_float(in), start = take_float(in), end = take_float(in);
            const float first = take_float(in), last = take_float(in), steps = take_float(in);
            return put(in, mix(first, last, place_in_range(easing, value, start, end, steps)));
        }
        case OP_TABLE:
            return run_table(in);
        case OP_BLEND: {
            const u32 mode = take_word(in);
            const Vec3 a = take_vector(in), b = take_vector(in);
            return put(in, blend(mode, a, b, take_float(in)));
        }
        case OP_CONVERT_COLOUR: {
            const u32 conversion = take_word(in);
            return put(in, convert_colour(conversion, take_vector(in)));
        }
    }
}
