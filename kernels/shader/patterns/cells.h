// Worley, "A Cellular Texture Basis Function", 1996, with one site in each cell of a lattice. The smooth minimum and
// the distance to an edge are Quilez's.
#pragma once
#include "layout/shader/patterns.h"
#include "shader/hashes.h"
#include "shader/patterns/coordinates.h"

struct Cells {
    u32 dimensions;
    u32 feature;
    u32 metric;
    u32 flags;
    // From 0 to 1/2.
    float smoothness;
    float exponent;
    // From 0 to 1.
    float randomness;
    bool wants_colour;
};

struct CellSample {
    float distance;
    Vec3 colour;
    Vec4 position;
};

constexpr float NO_SITE = 0x1.fffffep127f;

OUTLINED Vec4 lookup3_site(u32 dimensions, Vec4 c) {
    if (dimensions == 4) {
        return {random_of(c.x, c.y, c.z, c.w), random_of(c.w, c.x, c.y, c.z), random_of(c.z, c.w, c.x, c.y),
                random_of(c.y, c.z, c.w, c.x)};
    }
    const Vec3 site = random_colour(dimensions, c);
    return {site.x, site.y, site.z, 0.0f};
}

template <u32 D>
INLINE Coordinates<D> pcg_site(Coordinates<D> cell) {
    u32 words[D];
    each_axis<D>([&](u32 axis) { words[axis] = static_cast<u32>(to_integer(cell.at[axis])); });
    pcg_hash(words);
    return coordinates_from<D>(
        [&](u32 axis) { return static_cast<float>(static_cast<i32>(words[axis] & 0x7fffffff)) * 0x1p-31f; });
}

// The site of the cell at `offset` from `home`, from the corner of `home`.
template <u32 D>
INLINE Coordinates<D> site_of(const Cells& cells, Coordinates<D> home, Coordinates<D> offset) {
    const Coordinates<D> cell = home + offset;
    Coordinates<D> jitter;
    if constexpr (D == 1) {
        jitter = {{random_of(cell.at[0])}};
    } else {
        jitter = cells.flags & CELLS_LOOKUP3 ? first_coordinates<D>(lookup3_site(D, padded(cell))) : pcg_site(cell);
    }
    return coordinates_from<D>([&](u32 axis) { return fmaf(jitter.at[axis], cells.randomness, offset.at[axis]); });
}

template <u32 D>
INLINE Vec3 colour_of_cell(const Cells& cells, Coordinates<D> cell) {
    if (!cells.wants_colour) return {};
    if (D == 1 || cells.flags & CELLS_LOOKUP3) return random_colour(D, padded(cell));
    return rgb(padded(pcg_site(first_coordinates<(D == 4 ? 4 : 3)>(padded(cell)))));
}

OUTLINED float minkowski_sum(Vec4 span, float exponent, u32 dimensions) {
    float sum = 0.0f;
#pragma unroll 1
    for (u32 axis = 0; axis < dimensions; ++axis) sum += safe_power(fabsf(coordinate(span, axis)), exponent);
    return sum;
}

// A span's length before any root is taken.
template <u32 D>
INLINE float raised_length(const Cells& cells, Coordinates<D> span) {
    if (cells.metric == METRIC_EUCLIDEAN) return dot(span, span);
    if (cells.metric == METRIC_MINKOWSKI) return minkowski_sum(padded(span), cells.exponent, D);
    float size = 0.0f;
    each_axis<D>([&](u32 axis) {
        const float side = fabsf(span.at[axis]);
        size = cells.metric == METRIC_MANHATTAN ? size + side : greater(size, side);
    });
    return size;
}

INLINE float rooted(const Cells& cells, float raised) {
    if (cells.metric == METRIC_EUCLIDEAN) return sqrtf(raised);
    return cells.metric == METRIC_MINKOWSKI ? safe_power(raised, 1.0f / cells.exponent) : raised;
}

// Of the cell whose site is nearest to `p`, or second nearest.
template <u32 D, bool UNROLLS>
INLINE Coordinates<D> offset_of_nearest(const Cells& cells, Coordinates<D> home, Coordinates<D> p) {
    float least = NO_SITE, next_least = NO_SITE;
    Coordinates<D> nearest = {}, next_nearest = {};
    each_neighbour<D, 1, UNROLLS>([&](Coordinates<D> offset) {
        const float size = raised_length(cells, site_of(cells, home, offset) - p);
        if (size < next_least) {
            next_least = greater(size, least);
            next_nearest = size < least ? nearest : offset;
        }
        if (size < least) {
            least = size;
            nearest = offset;
        }
    });
    return cells.feature == VORONOI_F2 ? next_nearest : nearest;
}

template <u32 D>
INLINE CellSample blend_of_sites(const Cells& cells, Coordinates<D> home, Coordinates<D> p) {
    float distance = 0.0f;
    Vec3 colour = {};
    Coordinates<D> position = {};
    const float steepness = 0.5f / cells.smoothness, damping = 1.0f / fmaf(3.0f, cells.smoothness, 1.0f);
    bool is_first = true;
    each_neighbour<D, 2>([&](Coordinates<D> offset) {
        const Coordinates<D> site = site_of(cells, home, offset);
        const float own = rooted(cells, raised_length(cells, site - p));
        const float share = is_first ? 1.0f : smooth_step(saturate(fmaf(distance - own, steepness, 0.5f)));
        is_first = false;
        if (share == 0.0f) return;
        const float dip = cells.smoothness * share * (1.0f - share);
        distance = mix(distance, own, share) - dip;
        colour = mix(colour, colour_of_cell(cells, home + offset), share) - splat(dip * damping);
        each_axis<D>(
            [&](u32 axis) { position.at[axis] = mix(position.at[axis], site.at[axis], share) - dip * damping; });
    });
    return {distance, colour, padded(home + position)};
}

// The least, over the sites round the one at `own`, of the distance from `p` to the plane halfway to each. For the
// radius `p` is that site itself.
template <u32 D, bool UNROLLS>
INLINE float distance_to_wall(const Cells& cells, Coordinates<D> home, Coordinates<D> p, Coordinates<D> own) {
    const bool is_radius = cells.feature == VORONOI_RADIUS;
    const Coordinates<D> site = site_of(cells, home, own), centre = is_radius ? own : Coordinates<D>{};
    float least = NO_SITE;
    each_neighbour<D, 1, UNROLLS>([&](Coordinates<D> offset) {
        const Coordinates<D> other = site_of(cells, home, centre + offset), across = other - site;
        const float squared = dot(across, across);
        if (is_radius ? dot(offset, offset) == 0.0f : !(squared > 1e-4f)) return;
        least = lesser(is_radius ? squared : dot((site - p) + (other - p), across) / sqrtf(squared), least);
    });
    return 0.5f * (is_radius ? sqrtf(least) : least);
}

// On a line only the two walls of the site in the point's own cell count.
INLINE float distance_to_wall_on_line(const Cells& cells, Coordinates<1> home, float x) {
    const auto site = [&](float offset) { return site_of<1>(cells, home, {{offset}}).at[0]; };
    return lesser(fabsf(0.5f * (site(0.0f) + site(-1.0f)) - x), fabsf(0.5f * (site(0.0f) + site(1.0f)) - x));
}

// What nearly every file asks for.
INLINE bool is_plain(const Cells& cells) {
    return cells.dimensions == 3 && cells.metric == METRIC_EUCLIDEAN && !(cells.flags & CELLS_LOOKUP3);
}

template <u32 D, bool IS_PLAIN = false>
FLATTENED_APART CellSample sample_cells(Cells cells, Vec4 point) {
    if (IS_PLAIN) cells.metric = METRIC_EUCLIDEAN, cells.flags = 0;
    const Coordinates<D> home = coordinates_from<D>([&](u32 axis) { return floorf(coordinate(point, axis)); });
    const Coordinates<D> p = first_coordinates<D>(point) - home;
    if (cells.feature == VORONOI_SMOOTH_F1 && cells.smoothness != 0.0f) return blend_of_sites(cells, home, p);
    if constexpr (D == 1) {
        if (cells.feature == VORONOI_EDGE) return {distance_to_wall_on_line(cells, home, p.at[0]), {}, {}};
    }
    const Coordinates<D> offset = offset_of_nearest<D, IS_PLAIN>(cells, home, p);
    if (cells.feature >= VORONOI_EDGE) return {distance_to_wall<D, IS_PLAIN>(cells, home, p, offset), {}, {}};
    const Coordinates<D> site = site_of(cells, home, offset);
    return {rooted(cells, raised_length(cells, site - p)), colour_of_cell(cells, home + offset), padded(home + site)};
}
