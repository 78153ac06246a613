// The nodes that look up images and tables of directions.
#pragma once
#include "shader/images/ies.h"
#include "shader/images/lookup.h"
#include "shader/images/projection.h"
#include "shader/images/sky.h"
#include "shader/instruction.h"
#include "shader/point.h"

INLINE void run_ies(Instruction& in) {
    const float* table = take_table(in);
    const u32 azimuths = take_word(in), polar_angles = take_word(in);
    put(in, ies_intensity(table, azimuths, polar_angles, take_vector(in)));
}

INLINE Vec4 look_up_box(const Scene& scene, u32 texture, u32 flags, Instruction& in) {
    const Vec3 p = take_vector(in), normal = take_vector(in);
    const Vec3 weights = box_weights(normal, take_float(in));
    Vec4 sum = {};
#pragma unroll 1
    for (u32 axis = 0; axis < 3; ++axis) {
        const float weight = axis == 0 ? weights.x : (axis == 1 ? weights.y : weights.z);
        if (weight > 0.0f) sum = mad(look_up_image(scene, texture, flags, place_on_box(axis, p, normal)), weight, sum);
    }
    return sum;
}

INLINE void run_image_texture(const Scene& scene, Instruction& in) {
    const u32 texture = take_word(in);
    // Where alpha is not read, the colour is as it would be over black.
    const u32 flags = take_word(in) & (is_wanted(in, 3) ? ~0u : ~IMAGE_PREMULTIPLIED);
    Vec4 value;
    if (in.opcode == OP_BOX_IMAGE) {
        value = look_up_box(scene, texture, flags, in);
    } else {
        const u32 projection = take_word(in);
        value = look_up_image(scene, texture, flags, project_to_image(projection, take_vector(in)));
    }
    put(in, rgb(value));
    put(in, value.w);
}

FAMILY void run_image(const Scene& scene, const ShadingPoint&, Instruction in) {
    if (in.opcode == OP_IES) return run_ies(in);
    if (in.opcode >= OP_SKY) return run_sky(scene, in);
    run_image_texture(scene, in);
}
