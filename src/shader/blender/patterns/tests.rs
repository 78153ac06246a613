//! A node of constants is worked out by the kernels' own code, so these need no scene.

use crate::kernel::layout::*;
use crate::shader::Graph;
use crate::shader::graph::Call;

const EXTREMES: [f32; 7] = [0.0, -1e-30, 123_456.7, -3e9, f32::MAX, f32::INFINITY, f32::NAN];

fn evaluate<const N: usize>(opcode: u32, dimensions: u32, point: [f32; 4], words: &[u32], floats: &[f32]) -> [f32; N] {
    let graph = Graph::default();
    let call = point.into_iter().fold(graph.call(opcode).word(dimensions), Call::float);
    let call = words.iter().copied().fold(call, Call::word);
    floats.iter().copied().fold(call, Call::float).pure().map(|result| result.constant().unwrap())
}

fn points() -> impl Iterator<Item = [f32; 4]> {
    (-40..40).map(|step| [0.137, -0.291, 0.473, 0.619].map(|along| along * step as f32 + 0.05))
}

#[test]
fn no_detail_makes_more_than_sixteen_octaves() {
    for detail in EXTREMES.into_iter().chain([16.0]) {
        let bounded = if detail > 15.0 { 15.0 } else { 0.0 };
        for point in points().take(4) {
            let noise = |it| evaluate::<3>(OP_NOISE, 3, point, &[FRACTAL_FBM], &[1.0, it, 1.0, 1.1, 0.0, 0.0, 0.0]);
            let words = [VORONOI_F1, METRIC_EUCLIDEAN, 0];
            let cells = |it| evaluate::<8>(OP_VORONOI, 3, point, &words, &[1.0, it, 1.0, 1.1, 0.0, 0.0, 1.0]);
            assert_eq!((noise(detail), cells(detail)), (noise(bounded), cells(bounded)), "{detail}");
        }
    }
}

#[test]
fn noise_keeps_its_range_and_its_variety_far_from_the_origin() {
    for (dimensions, far) in (1..=4).flat_map(|dimensions| [0.0, 2e5, -5e7].map(|far| (dimensions, far))) {
        let settings = [1.0, 2.0, 0.5, 2.0, 0.0, 0.0, 0.0];
        let at = |point: [f32; 4]| point.map(|part| part * 64.0 + far);
        let noise = |point| evaluate::<1>(OP_NOISE, dimensions, at(point), &[FRACTAL_NORMALIZED_FBM], &settings)[0];
        let (least, most) = points().map(noise).fold((1.0, 0.0), |(least, most), it| (it.min(least), it.max(most)));
        assert!(least >= 0.0 && most <= 1.0 && most - least > 0.15, "{dimensions}D at {far}: {least} to {most}");
    }
}

#[test]
fn a_cell_s_distance_is_to_the_position_that_it_gives() {
    for (dimensions, hash) in (1..=4).flat_map(|dimensions| [(dimensions, 0), (dimensions, CELLS_LOOKUP3)]) {
        for point in points() {
            let [first, second] = [VORONOI_F1, VORONOI_F2].map(|feature| {
                let settings = [1.0, 0.0, 0.5, 2.0, 0.0, 0.0, 1.0];
                let found: [f32; 8] =
                    evaluate(OP_VORONOI, dimensions, point, &[feature, METRIC_MANHATTAN, hash], &settings);
                let span: f32 = (0..dimensions as usize).map(|axis| (found[4 + axis] - point[axis]).abs()).sum();
                assert!((span - found[0]).abs() < 1e-4, "{span} and {found:?}");
                found[0]
            });
            assert!(first <= second);
        }
    }
}
