//! Which faces meet, and how sharply. A corner also stands for the edge that runs from it to the next corner.

use std::ops::Range;

use rayon::prelude::*;

use super::cage::{Cage, INFINITELY_SHARP, Primvar, Rule};

const NONE: u32 = u32::MAX;

pub struct Topology<'a> {
    pub cage: &'a Cage,
    face_starts: Vec<u32>,
    pub corner_faces: Vec<u32>,
    /// By corner. All faces at an edge share it, however many they are and however they are wound.
    pub corner_edges: Vec<u32>,
    /// The first corner of each edge.
    pub edge_corners: Vec<u32>,
    pub edge_sharpness: Vec<f32>,
    /// Of the positions.
    pub joints: Joints,
}

/// Where a value is continuous from face to face, and where it is pinned.
#[derive(Clone, Default)]
pub struct Joints {
    /// By corner: the one that runs back along the same edge, unless that is a boundary, a seam or not manifold.
    twins: Vec<u32>,
    /// By corner: that of its point.
    pub sharpness: Vec<f32>,
}

impl Joints {
    pub fn twin(&self, corner: usize) -> Option<usize> {
        Some(self.twins[corner] as usize).filter(|&twin| twin != NONE as usize)
    }
}

/// Faces that follow each other round a point.
struct Fan {
    point: u32,
    corners: Range<usize>,
    is_open: bool,
}

impl<'a> Topology<'a> {
    pub fn new(cage: &'a Cage) -> Self {
        let (mut face_starts, mut corner_faces) = (vec![0], Vec::with_capacity(cage.corner_verts.len()));
        for (face, &size) in cage.face_sizes.iter().enumerate() {
            corner_faces.resize(corner_faces.len() + size as usize, face as u32);
            face_starts.push(corner_faces.len() as u32);
        }
        let mut topology = Topology {
            cage,
            face_starts,
            corner_edges: vec![NONE; corner_faces.len()],
            edge_corners: Vec::new(),
            edge_sharpness: Vec::new(),
            joints: Joints { twins: vec![NONE; corner_faces.len()], sharpness: vec![0.0; corner_faces.len()] },
            corner_faces,
        };
        topology.find_edges();
        topology.sharpen_points();
        topology
    }

    pub fn corners(&self, face: usize) -> Range<usize> {
        self.face_starts[face] as usize..self.face_starts[face + 1] as usize
    }

    pub fn next(&self, corner: usize) -> usize {
        let face = self.corners(self.corner_faces[corner] as usize);
        if corner + 1 == face.end { face.start } else { corner + 1 }
    }

    pub fn previous(&self, corner: usize) -> usize {
        let face = self.corners(self.corner_faces[corner] as usize);
        if corner == face.start { face.end - 1 } else { corner - 1 }
    }

    /// Those of faces that have an area.
    pub fn live_corners(&self) -> impl Iterator<Item = usize> {
        (0..self.corner_faces.len()).filter(|&corner| self.cage.face_sizes[self.corner_faces[corner] as usize] >= 3)
    }

    fn find_edges(&mut self) {
        let verts = &self.cage.corner_verts;
        let key = |a: u32, b: u32| u64::from(a.min(b)) << 32 | u64::from(a.max(b));
        let mut sides: Vec<_> =
            self.live_corners().map(|it| (key(verts[it], verts[self.next(it)]), it as u32)).collect();
        sides.par_sort_unstable();
        let mut keys = Vec::new();
        for edge in sides.chunk_by(|a, b| a.0 == b.0) {
            for &(_, corner) in edge {
                self.corner_edges[corner as usize] = keys.len() as u32;
            }
            if let &[(_, a), (_, b)] = edge
                && verts[a as usize] != verts[b as usize]
            {
                self.joints.twins[a as usize] = b;
                self.joints.twins[b as usize] = a;
            }
            keys.push(edge[0].0);
            self.edge_corners.push(edge[0].1);
        }
        self.edge_sharpness = vec![0.0; keys.len()];
        for &([a, b], sharpness) in &self.cage.edge_creases {
            if let Ok(edge) = keys.binary_search(&key(a, b)) {
                self.edge_sharpness[edge] = in_range(sharpness);
            }
        }
    }

    fn sharpen_points(&mut self) {
        let mut creases = vec![0.0; self.cage.positions.len()];
        for &(point, sharpness) in &self.cage.vertex_creases {
            creases[point as usize] = in_range(sharpness);
        }
        let (fans, corners) = self.fans(&self.joints);
        for fans in fans.chunk_by(|a, b| a.point == b.point) {
            let ends = |fan: &Fan| {
                let first = self.corner_edges[corners[fan.corners.start]];
                let last = self.corner_edges[self.previous(corners[fan.corners.end - 1])];
                (first.min(last), first.max(last))
            };
            let is_pinned = match fans {
                [fan] => self.cage.keeps_corners && fan.corners.len() == 1,
                // Sheets that meet along one line agree on the curve there. Others agree only on the point itself.
                _ => !fans.iter().all(|fan| fan.is_open && ends(fan) == ends(&fans[0])),
            };
            for &corner in fans.iter().flat_map(|fan| &corners[fan.corners.clone()]) {
                self.joints.sharpness[corner] =
                    if is_pinned { INFINITELY_SHARP } else { creases[fans[0].point as usize] };
            }
        }
    }

    /// All fans in the order of their points, and the corners that their ranges are of.
    fn fans(&self, joints: &Joints) -> (Vec<Fan>, Vec<usize>) {
        let (mut fans, mut corners, mut is_met) = (Vec::new(), Vec::new(), vec![false; self.corner_faces.len()]);
        // An open fan is walked from its first face, so what is left after those is closed.
        for is_open in [true, false] {
            for first in self.live_corners().filter(|&corner| joints.twin(corner).is_none() == is_open) {
                let (start, mut at) = (corners.len(), Some(first));
                while let Some(corner) = at.filter(|&corner| !is_met[corner]) {
                    is_met[corner] = true;
                    corners.push(corner);
                    at = joints.twin(self.previous(corner));
                }
                if corners.len() > start {
                    fans.push(Fan { point: self.cage.corner_verts[first], corners: start..corners.len(), is_open });
                }
            }
        }
        fans.sort_by_key(|fan| fan.point);
        (fans, corners)
    }

    /// The joints of a smooth primvar by corner.
    pub fn cut_at_seams(&self, primvar: &Primvar) -> Joints {
        let value = |corner: usize| &primvar.values[corner * primvar.width..][..primvar.width];
        let mut joints = self.joints.clone();
        for corner in self.live_corners() {
            if let Some(twin) = joints.twin(corner)
                && (value(corner) != value(self.next(twin)) || value(twin) != value(self.next(corner)))
            {
                joints.twins[corner] = NONE;
            }
        }
        let (fans, corners) = self.fans(&joints);
        let is_corner = |fan: &Fan| fan.corners.len() == 1;
        let first = |fan: &Fan| corners[fan.corners.start];
        for fans in fans.chunk_by(|a, b| a.point == b.point) {
            let are_all_pinned = match fans {
                _ if primvar.rule == Rule::KeepBoundaries => true,
                [fan] => primvar.rule >= Rule::KeepConcave && self.joints.twin(first(fan)).is_some(),
                [a, b] if value(first(a)) == value(first(b)) => true,
                [a, b] => primvar.rule >= Rule::KeepConcave && (is_corner(a) || is_corner(b)),
                _ => primvar.rule >= Rule::KeepJunctions,
            };
            for fan in fans.iter().filter(|fan| fan.is_open) {
                if are_all_pinned || (primvar.rule >= Rule::KeepCorners && is_corner(fan)) {
                    corners[fan.corners.clone()].iter().for_each(|&it| joints.sharpness[it] = INFINITELY_SHARP);
                }
            }
        }
        joints
    }
}

fn in_range(sharpness: f32) -> f32 {
    if sharpness > 0.0 { sharpness.min(INFINITELY_SHARP) } else { 0.0 }
}
