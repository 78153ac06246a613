// The Voronoi texture: octaves of cells.
#pragma once
#include "shader/patterns/cells.h"

struct CellOctaves {
    // From 0 to 15. Its fraction is the share of the last octave.
    float detail;
    // From 0 to 1.
    float roughness;
    float lacunarity;
};

INLINE CellSample sample_cells(const Cells& cells, Vec4 p) {
    if (is_plain(cells)) return sample_cells<3, true>(cells, p);
    if (cells.dimensions == 3) return sample_cells<3>(cells, p);
    if (cells.dimensions == 2) return sample_cells<2>(cells, p);
    return cells.dimensions == 1 ? sample_cells<1>(cells, p) : sample_cells<4>(cells, p);
}

// What a normalized distance is a share of.
INLINE float greatest_distance(const Cells& cells) {
    const float side = fmaf(0.5f, cells.randomness, 0.5f);
    if (cells.feature == VORONOI_EDGE) return side;
    const auto diagonal = coordinates_from<4>([&](u32 axis) { return axis < cells.dimensions ? side : 0.0f; });
    return rooted(cells, raised_length(cells, diagonal)) * (cells.feature == VORONOI_F2 ? 2.0f : 1.0f);
}

// Distances to sites add up. For an edge the nearest of any octave wins, as far as that octave's amplitude lets it.
INLINE CellSample fractal_cells(const Cells& cells, CellOctaves octaves, Vec4 p) {
    const bool is_edge = cells.feature == VORONOI_EDGE;
    const float detail = octaves.roughness == 0.0f ? 0.0f : octaves.detail;
    CellSample sum = {is_edge ? 8.0f : 0.0f, {}, {}};
    float range = is_edge ? 1.0f : 0.0f, amplitude = 1.0f, frequency = 1.0f;
#pragma unroll 1
    for (float octave = 0.0f; octave - 1.0f < detail; octave += 1.0f) {
        const CellSample own = sample_cells(cells, scaled(p, frequency));
        const float weight = amplitude * (octave <= detail ? 1.0f : fraction(detail)), period = 1.0f / frequency;
        if (is_edge) {
            const float nearest = lesser(own.distance * period, sum.distance);
            sum.distance = octave == 0.0f ? nearest : mix(sum.distance, nearest, weight);
            range = mix(range, period, weight);
        } else {
            sum.distance = fmaf(own.distance, weight, sum.distance);
            sum.colour = mad(own.colour, weight, sum.colour);
            sum.position = mad(own.position, weight * period, scaled(sum.position, 1.0f - weight));
            range += weight;
        }
        amplitude *= octaves.roughness;
        frequency *= octaves.lacunarity;
    }
    if (cells.flags & CELLS_NORMALIZED) {
        sum.distance /= range * greatest_distance(cells);
        sum.colour = sum.colour * (1.0f / range);
    }
    return sum;
}
