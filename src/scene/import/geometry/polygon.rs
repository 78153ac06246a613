//! Cutting polygons into triangles, by clipping ears (Meisters 1975).

use std::collections::VecDeque;

use glam::{DVec2, DVec3, Vec3};

use crate::scene::error::{Result, ensure};
use crate::scene::limits::MAX_POLYGON_CORNERS;

/// Adds triangles that cover the polygon and face as it does. It may be concave, bent, or joined to its holes by
/// doubled edges. One with under three corners adds nothing.
pub fn triangulate<T: Copy>(corners: &[T], position: impl Fn(T) -> Vec3, triangles: &mut Vec<[T; 3]>) -> Result<()> {
    let count = corners.len();
    ensure!(count <= MAX_POLYGON_CORNERS, "a face has {count} corners, and the limit is {MAX_POLYGON_CORNERS}");
    match *corners {
        [] | [_] | [_, _] => {}
        [a, b, c] => triangles.push([a, b, c]),
        [a, b, c, d] => {
            let [p, q, r, s] = [a, b, c, d].map(|corner| position(corner).as_dvec3());
            let folds_over = (q - p).cross(r - p).dot((r - p).cross(s - p)) < 0.0;
            triangles.extend(if folds_over { [[a, b, d], [b, c, d]] } else { [[a, b, c], [a, c, d]] });
        }
        _ => {
            let points = projected(&corners.iter().map(|&corner| position(corner).as_dvec3()).collect::<Vec<_>>());
            clip_ears(&points, |triangle| triangles.push(triangle.map(|index| corners[index])));
        }
    }
    Ok(())
}

/// On the axis plane that the polygon faces most, running anticlockwise.
fn projected(points: &[DVec3]) -> Vec<DVec2> {
    let normal: DVec3 = points.windows(2).map(|edge| (edge[0] - points[0]).cross(edge[1] - points[0])).sum();
    let axis = normal.abs().max_position();
    points
        .iter()
        .map(|point| DVec2::new(point[(axis + 1) % 3], point[(axis + 2) % 3] * normal[axis].signum()))
        .collect()
}

fn clip_ears(points: &[DVec2], mut emit: impl FnMut([usize; 3])) {
    let count = points.len();
    let mut before: Vec<usize> = (0..count).map(|corner| (corner + count - 1) % count).collect();
    let mut after: Vec<usize> = (0..count).map(|corner| (corner + 1) % count).collect();
    let turn = |a: usize, b: usize, c: usize| (points[b] - points[a]).perp_dot(points[c] - points[a]);
    // Only a corner that is not convex can lie inside a would-be ear.
    let hollow: Vec<usize> = (0..count).filter(|&corner| turn(before[corner], corner, after[corner]) <= 0.0).collect();
    let mut is_clipped = vec![false; count];
    // Clipping an ear can only make ears of its two neighbours, so a corner needs a second look only then.
    let mut candidates: VecDeque<usize> = (0..count).collect();
    let (mut left, mut survivor) = (count, 0);
    while left > 3
        && let Some(b) = candidates.pop_front()
    {
        let (a, c) = (before[b], after[b]);
        let intrudes = |&other: &usize| {
            !is_clipped[other]
                && [a, b, c].iter().all(|&corner| points[corner] != points[other])
                && turn(a, b, other).min(turn(b, c, other)).min(turn(c, a, other)) >= 0.0
        };
        let is_repeat = points[b] == points[a] || points[b] == points[c] || points[a] == points[c];
        if !is_clipped[b] && (is_repeat || (turn(a, b, c) > 0.0 && !hollow.iter().any(intrudes))) {
            emit([a, b, c]);
            (is_clipped[b], after[a], before[c]) = (true, c, a);
            (left, survivor) = (left - 1, a);
            candidates.extend([a, c]);
        }
    }
    // More than a triangle is left only of a polygon that crosses itself, for which no answer is right.
    let mut corner = after[survivor];
    while after[corner] != survivor {
        emit([survivor, corner, after[corner]]);
        corner = after[corner];
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Asserts that the triangles all face as the polygon does and add up to its area, so that they cover just it.
    fn assert_covered(outline: &[[f32; 2]]) {
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        let area: f32 = edges.map(|(from, to)| from[0] * to[1] - from[1] * to[0]).sum();
        for shift in 0..outline.len() {
            let mut corners: Vec<Vec3> = outline.iter().map(|&[y, z]| Vec3::new(7.0, y, z)).collect();
            corners.rotate_left(shift);
            let mut triangles = Vec::new();
            triangulate(&corners, |corner| corner, &mut triangles).unwrap();
            let covered: f32 = triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a).x.abs()).sum();
            assert_eq!(triangles.len(), outline.len() - 2);
            assert!((covered - area.abs()).abs() <= 1e-4 * area.abs(), "{covered} of {area} from corner {shift}");
        }
    }

    #[test]
    fn a_dart_is_cut_along_its_inside() {
        assert_covered(&[[0.0, 0.0], [2.0, 1.0], [0.0, 2.0], [1.0, 1.0]]);
    }

    #[test]
    fn a_hole_that_is_joined_by_a_doubled_edge_stays_open() {
        let outer = [[0.0, 0.0], [4.0, 0.0], [4.0, 4.0], [0.0, 4.0], [0.0, 0.0]];
        assert_covered(&[outer, [[1.0, 1.0], [1.0, 3.0], [3.0, 3.0], [3.0, 1.0], [1.0, 1.0]]].concat());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..ProptestConfig::default() })]

        #[test]
        fn a_skyline_is_covered_exactly_either_way_round(heights in prop::collection::vec(1_u8..5, 2..12)) {
            let roofs = (0_u8..).zip(&heights).flat_map(|(x, &height)| [[x, height], [x + 1, height]]);
            let outline = roofs.chain([[heights.len() as u8, 0], [0, 0]]).map(|corner| corner.map(f32::from));
            let mut outline: Vec<[f32; 2]> = outline.collect();
            assert_covered(&outline);
            outline.reverse();
            assert_covered(&outline);
        }
    }
}
