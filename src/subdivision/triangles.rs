//! Fills the tiles of a layout with triangles, and evaluates positions and primvars at their points.

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::cage::{Cage, Primvar, Rule};
use super::layout::{FaceLayout, Layout, Tile};
use super::surface::Surface;
use super::topology::Joints;

/// A thread takes tiles with about this many triangles at a time.
const BATCH_TRIANGLES: usize = 4096;
/// This many batches are held before they are merged.
const WAVE: usize = 128;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Diced {
    pub positions: Vec<Vec3>,
    /// By point, and of unit length. On a sharp edge it is the mean of both sides.
    pub normals: Vec<Vec3>,
    /// Three points each, wound as their face is.
    pub triangles: Vec<[u32; 3]>,
    /// The cage's face that each triangle is of.
    pub triangle_faces: Vec<u32>,
    /// In the cage's order: a value for each point, or three for each triangle if the rule is by corner.
    pub primvars: Vec<Vec<f32>>,
}

/// Up to three numbers of a primvar.
struct Channel<'a> {
    primvar: usize,
    first: usize,
    surface: Surface<'a>,
}

/// Tiles that follow each other on one face.
struct Run<'a> {
    face: usize,
    tiles: &'a [Tile],
}

/// Where a tile needs a point. Tiles that share a point each have a sample for it.
struct Sample {
    patch: u32,
    uv: Vec2,
    point: u32,
}

#[derive(Default)]
struct Batch {
    samples: Vec<Sample>,
    /// Of samples.
    triangles: Vec<[u32; 3]>,
    triangle_faces: Vec<u32>,
    positions_and_normals: Vec<(Vec3, Vec3)>,
    /// By channel, then by sample.
    values: Vec<Vec<Vec3>>,
}

pub fn build(cage: &Cage, positions: &Surface, layout: &Layout) -> Diced {
    let cut =
        |primvar: &Primvar| (primvar.rule >= Rule::CornerSmooth).then(|| positions.topology.cut_at_seams(primvar));
    let seams: Vec<_> = cage.primvars.par_iter().map(cut).collect();
    let channels = channels(cage, positions, &seams);
    let room = |primvar: &Primvar| match primvar.rule.is_by_point() {
        true => vec![0.0; layout.points * primvar.width],
        false => vec![0.0; layout.triangles * 3 * primvar.width],
    };
    let mut diced = Diced {
        positions: vec![Vec3::ZERO; layout.points],
        normals: vec![Vec3::ZERO; layout.points],
        triangles: Vec::with_capacity(layout.triangles),
        triangle_faces: Vec::with_capacity(layout.triangles),
        primvars: cage.primvars.iter().map(room).collect(),
    };
    for wave in batches(layout).chunks(WAVE) {
        let filled: Vec<_> = wave.par_iter().map(|runs| Batch::new(runs, layout, positions, &channels)).collect();
        // In order, so that no rounding depends on the threads.
        filled.iter().for_each(|batch| batch.merge_into(&mut diced, cage, &channels));
    }
    diced.normals.par_iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Z));
    diced
}

fn channels<'a>(cage: &Cage, positions: &Surface<'a>, seams: &'a [Option<Joints>]) -> Vec<Channel<'a>> {
    let (topology, mut channels) = (positions.topology, Vec::new());
    for (primvar, Primvar { rule, width, values }) in cage.primvars.iter().enumerate() {
        let joints = if *rule == Rule::PointSmooth { Some(&topology.joints) } else { seams[primvar].as_ref() };
        for first in (0..*width).step_by(3) {
            let by_corner = cage.corner_verts.iter().enumerate().map(|(corner, &point)| {
                let value = &values[if rule.is_by_point() { point as usize } else { corner } * width..][first..*width];
                Vec3::from_array(std::array::from_fn(|i| value.get(i).copied().unwrap_or(0.0)))
            });
            channels.push(Channel { primvar, first, surface: Surface::new(topology, joints, by_corner.collect()) });
        }
    }
    channels
}

fn batches(layout: &Layout) -> Vec<Vec<Run<'_>>> {
    let (mut batches, mut runs, mut triangles) = (Vec::new(), Vec::new(), 0);
    for (face, FaceLayout { tiles, .. }) in layout.faces.iter().enumerate() {
        let mut start = 0;
        for (index, tile) in tiles.iter().enumerate() {
            triangles += tile.triangles();
            if triangles >= BATCH_TRIANGLES || index + 1 == tiles.len() {
                runs.push(Run { face, tiles: &tiles[start..=index] });
                start = index + 1;
            }
            if triangles >= BATCH_TRIANGLES {
                batches.push(std::mem::take(&mut runs));
                triangles = 0;
            }
        }
    }
    batches.push(runs);
    batches
}

impl Batch {
    fn new(runs: &[Run], layout: &Layout, positions: &Surface, channels: &[Channel]) -> Batch {
        let mut batch = Batch { values: vec![Vec::new(); channels.len()], ..Batch::default() };
        for run in runs {
            let start = batch.samples.len();
            run.tiles.iter().for_each(|tile| batch.fill(&layout.faces[run.face], tile));
            batch.triangle_faces.resize(batch.triangles.len(), run.face as u32);
            let (samples, mut face) = (&batch.samples[start..], positions.face(run.face));
            batch
                .positions_and_normals
                .extend(samples.iter().map(|it| face.evaluate::<true>(it.patch as usize, it.uv)));
            for (channel, values) in channels.iter().zip(&mut batch.values) {
                let mut face = channel.surface.face(run.face);
                values.extend(samples.iter().map(|it| face.value(it.patch as usize, it.uv)));
            }
        }
        batch
    }

    fn fill(&mut self, face: &FaceLayout, tile: &Tile) {
        let patch = tile.patch;
        let mut starts = [self.samples.len(); 5];
        for (i, &side) in tile.sides.iter().enumerate() {
            let knots = (0..side.segments()).map(|step| face.knot(side, step));
            self.samples.extend(knots.map(|(uv, point)| Sample { patch, uv, point }));
            starts[i + 1] = self.samples.len();
        }
        let segments = tile.sides.map(|side| side.segments());
        let rim =
            |side: usize, step: usize| if starts[side] + step == starts[4] { starts[0] } else { starts[side] + step };
        let [columns, rows] = tile.grid();
        if columns == 1 || rows == 1 {
            let (near, far) = if rows == 1 { (0, 2) } else { (1, 3) };
            return self.stitch(segments[near], |i| rim(near, i), segments[far], |i| rim(far, segments[far] - i), 0);
        }

        let [a, b, c, d] = [0, 1, 2, 3].map(|side| self.samples[starts[side]].uv);
        let mut point = face.first_point + tile.first_point;
        for row in 1..rows {
            let v = row as f32 / rows as f32;
            let (left, across) = (a.lerp(d, v), b.lerp(c, v) - a.lerp(d, v));
            for column in 1..columns {
                self.samples.push(Sample { patch, uv: left + across * (column as f32 / columns as f32), point });
                point += 1;
            }
        }
        let (last_column, last_row) = (columns - 2, rows - 2);
        let inner = |column: usize, row: usize| starts[4] + row * (columns - 1) + column;
        for row in 0..last_row {
            for column in 0..last_column {
                let (low, high) = (inner(column, row) as u32, inner(column, row + 1) as u32);
                self.triangles.push([low, low + 1, high + 1]);
                self.triangles.push([low, high + 1, high]);
            }
        }
        self.stitch(segments[0], |i| rim(0, i), last_column, |i| inner(i, 0), 1);
        self.stitch(segments[1], |i| rim(1, i), last_row, |i| inner(last_column, i), 1);
        self.stitch(segments[2], |i| rim(2, i), last_column, |i| inner(last_column - i, last_row), 1);
        self.stitch(segments[3], |i| rim(3, i), last_row, |i| inner(0, last_row - i), 1);
    }

    /// Joins a row of samples to the row on its left, which stops `inset` cells short at each end.
    fn stitch(
        &mut self,
        near_segments: usize,
        near: impl Fn(usize) -> usize,
        far_segments: usize,
        far: impl Fn(usize) -> usize,
        inset: usize,
    ) {
        let (mut i, mut j) = (0, 0);
        while i < near_segments || j < far_segments {
            let (a, c) = (near(i), far(j));
            // The row whose next segment has its middle further back goes first.
            let is_behind = (2 * i + 1) * (far_segments + 2 * inset) <= (2 * (j + inset) + 1) * near_segments;
            let b = if j == far_segments || (i < near_segments && is_behind) {
                i += 1;
                near(i)
            } else {
                j += 1;
                far(j)
            };
            self.triangles.push([a as u32, b as u32, c as u32]);
        }
    }

    fn merge_into(&self, diced: &mut Diced, cage: &Cage, channels: &[Channel]) {
        for (sample, &(position, normal)) in self.samples.iter().zip(&self.positions_and_normals) {
            diced.positions[sample.point as usize] = position;
            diced.normals[sample.point as usize] += normal;
        }
        for (channel, values) in channels.iter().zip(&self.values) {
            let (Primvar { rule, width, .. }, out) =
                (&cage.primvars[channel.primvar], &mut diced.primvars[channel.primvar]);
            let count = (width - channel.first).min(3);
            let mut put = |element: usize, value: Vec3| {
                out[element * width + channel.first..][..count].copy_from_slice(&value.to_array()[..count]);
            };
            if rule.is_by_point() {
                self.samples.iter().zip(values).for_each(|(sample, &value)| put(sample.point as usize, value));
            } else {
                let corners = self.triangles.as_flattened().iter().zip(diced.triangles.len() * 3..);
                corners.for_each(|(&sample, corner)| put(corner, values[sample as usize]));
            }
        }
        let point = |sample: u32| self.samples[sample as usize].point;
        diced.triangles.extend(self.triangles.iter().map(|&[a, b, c]| [point(a), point(b), point(c)]));
        diced.triangle_faces.extend_from_slice(&self.triangle_faces);
    }
}
