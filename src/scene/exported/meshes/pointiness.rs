//! Pointiness: how far a mesh bends away from its normal at each point. It is a half where the mesh is flat.

use std::f32::consts::FRAC_1_PI;

use glam::Vec3;
use rayon::prelude::*;

use crate::export::MeshData;

/// The angle between the normal and the mean of the edges' directions, over pi, and then the mean of that over the
/// point and its neighbours. Points that coincide count as one, so a seam does not show.
pub fn of_points(data: &MeshData) -> Vec<f32> {
    // Splitting keeps the numbers of a mesh's points, and adds copies after them.
    let mut positions = data.positions.clone();
    positions.resize(positions.len().max(data.vertex_normals.len()), Vec3::ZERO);
    for (&copy, &point) in data.split_corner_verts.iter().zip(&data.corner_verts) {
        positions[copy as usize] = data.positions[point as usize];
    }
    let (welded, count) = (weld(&positions), positions.len());
    let mut edges: Vec<[usize; 2]> = data.edges.iter().map(|edge| edge.map(|point| welded[point as usize])).collect();
    edges.iter_mut().for_each(|edge| edge.sort_unstable());
    edges.par_sort_unstable();
    edges.dedup();
    let both_ways = || edges.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);

    let (mut normals, mut pulls, mut degrees) =
        (vec![Vec3::ZERO; count], vec![Vec3::ZERO; count], vec![0.0_f32; count]);
    welded.iter().zip(&data.vertex_normals).for_each(|(&point, &normal)| normals[point] += normal);
    for (from, to) in both_ways() {
        pulls[from] += (positions[to] - positions[from]).normalize_or_zero();
        degrees[from] += 1.0;
    }
    let angle = |point: usize| {
        let cosine = normals[point].normalize_or_zero().dot(pulls[point] / degrees[point]);
        if degrees[point] > 0.0 { libm::acosf(cosine.clamp(-1.0, 1.0)) * FRAC_1_PI } else { 0.0 }
    };
    let angles: Vec<f32> = (0..count).map(angle).collect();
    let mut sums = angles.clone();
    both_ways().for_each(|(from, to)| sums[from] += angles[to]);
    welded[..data.positions.len()].iter().map(|&point| sums[point] / (degrees[point] + 1.0)).collect()
}

/// For each point, the one that stands for all that coincide with it.
///
/// As in Cycles, points are in order of the sums of their coordinates, and each joins the next that has nearly the same
/// sum and is within a third of a millimetre.
fn weld(positions: &[Vec3]) -> Vec<usize> {
    // On a regular grid thousands of points have one sum. Those that are equal are side by side, so few need be tried.
    const MOST_TRIED: usize = 64;
    let sum = |point: usize| positions[point].x + positions[point].y + positions[point].z;
    let mut order: Vec<usize> = (0..positions.len()).collect();
    order.par_sort_by(|&a, &b| {
        let by_axis = |axis: usize| positions[a][axis].total_cmp(&positions[b][axis]);
        sum(a).total_cmp(&sum(b)).then_with(|| by_axis(0)).then_with(|| by_axis(1))
    });
    let mut welded = vec![0; positions.len()];
    for (rank, &point) in order.iter().enumerate().rev() {
        let later = order[rank + 1..].iter().take(MOST_TRIED);
        let mut close = later.take_while(|&&other| sum(other) - sum(point) <= 3.0 * f32::EPSILON);
        let twin = close.find(|&&other| positions[other].distance_squared(positions[point]) < f32::EPSILON);
        welded[point] = twin.map_or(point, |&twin| welded[twin]);
    }
    welded
}
