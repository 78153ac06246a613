// The sampler: four Sobol dimensions at a time, shuffled and Owen-scrambled by hashing.
// Burley, "Practical Hash-based Owen Scrambling", 2020.
#pragma once
#include "maths.h"

INLINE u32 hash(u32 x) {
    x = (x ^ x >> 16) * 0x21f0aaad;
    x = (x ^ x >> 15) * 0x735a2d97;
    return x ^ x >> 15;
}

INLINE u32 hash(u32 a, u32 b) { return hash(hash(a) + b * 0x9e3779b9); }

INLINE float unit_float(u32 bits) { return static_cast<float>(bits >> 8) * 0x1p-24f; }

// Flips each bit by a hash of the seed and the bits below it.
INLINE u32 scramble_upwards(u32 x, u32 seed) {
    x ^= x * 0x3d20adea;
    x = (x + seed) * (seed >> 16 | 1);
    x ^= x * 0x05526c56;
    return x ^ x * 0x53a22864;
}

// For each byte of a 16-bit index, what it adds to the third dimension (lower half) and the fourth (upper half), with
// the most significant digit in the lowest bit.
struct SobolTable {
    u32 bytes[2][256];
};

constexpr SobolTable make_sobol_table() {
    // Direction numbers from x^2 + x + 1 and x^3 + x + 1, with Joe and Kuo's starting values.
    u32 third[16] = {1, 3};
    u32 fourth[16] = {1, 3, 1};
    for (u32 k = 2; k < 16; ++k) third[k] = 2 * third[k - 1] ^ 4 * third[k - 2] ^ third[k - 2];
    for (u32 k = 3; k < 16; ++k) fourth[k] = 4 * fourth[k - 2] ^ 8 * fourth[k - 3] ^ fourth[k - 3];
    SobolTable table = {};
    for (u32 k = 0; k < 16; ++k) {
        u32 column = 0;
        for (u32 digit = 0; digit <= k; ++digit) {
            column |= ((third[k] >> (k - digit) & 1) | (fourth[k] >> (k - digit) & 1) << 16) << digit;
        }
        for (u32 byte = 0; byte < 256; ++byte) table.bytes[k / 8][byte] ^= (byte >> k % 8 & 1) * column;
    }
    return table;
}

TABLE SobolTable SOBOL_TABLE = make_sobol_table();

// Names one sample of one pixel. Each run of 65,536 samples is a sequence of its own.
struct Sampler {
    u32 seed;
    u32 reversed_index;
};

INLINE Sampler make_sampler(u32 seed, u32 x, u32 y, u32 index) {
    return {hash(hash(hash(seed, index >> 16), x), y), reverse_bits(index & 0xffff)};
}

// Four numbers in [0, 1). Draws with different `stream`s are independent.
INLINE Vec4 draw(Sampler sampler, u32 stream) {
    const u32 seed = hash(sampler.seed + stream * 0x9e3779b9);
    const u32 first = reverse_bits(scramble_upwards(sampler.reversed_index, seed)) & 0xffff;
    // The second dimension's matrix is Pascal's triangle, modulo 2.
    u32 second = first ^ (first >> 1 & 0x5555);
    second ^= second >> 2 & 0x3333;
    second ^= second >> 4 & 0x0f0f;
    second ^= second >> 8;
    const u32 rest = load(&SOBOL_TABLE.bytes[0][first & 255]) ^ load(&SOBOL_TABLE.bytes[1][first >> 8]);
    const auto finish = [seed](u32 digits, u32 salt) {
        const u32 mixed = seed * salt;
        return unit_float(reverse_bits(scramble_upwards(digits, mixed ^ mixed >> 15)));
    };
    return {finish(first, 0x2c1b3c6d), finish(second, 0x297a2d39), finish(rest & 0xffff, 0x85ebca6b),
            finish(rest >> 16, 0xc2b2ae35)};
}
