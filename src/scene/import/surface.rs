//! A mesh as a reader found it, and the cleaning that makes it one that the renderer can trust.

use glam::DVec3;

use super::tangents;
use crate::scene::Mesh;
use crate::scene::deform::Rig;
use crate::scene::mesh::is_in_reach;

/// Its indices are in range and its attributes are the right length, but its numbers may be anything.
#[derive(Default)]
pub struct Surface {
    pub mesh: Mesh,
    pub rig: Rig,
}

pub struct Cleaned {
    pub surface: Surface,
    /// How many triangles were dropped for a corner that is not a number or is out of reach.
    pub unreachable: usize,
}

impl Surface {
    pub fn rigid(mesh: Mesh) -> Surface {
        Surface { mesh, rig: Rig::default() }
    }

    /// These triangles, over copies of these vertices.
    pub fn gather(&self, vertices: &[u32], triangles: Vec<[u32; 3]>) -> Surface {
        Surface { mesh: Mesh { triangles, ..self.mesh.gather(vertices) }, rig: self.rig.gather(vertices) }
    }

    pub fn clean(mut self, needs_tangents: bool) -> Cleaned {
        let mut triangles = std::mem::take(&mut self.mesh.triangles);
        let declared = triangles.len();
        triangles.retain(|&triangle| self.mesh.corners(triangle).into_iter().all(is_in_reach));
        let unreachable = declared - triangles.len();
        // A triangle with no area may gain some when it is deformed, unless two of its corners are one vertex.
        let is_rigid = self.rig.morphs.is_empty() && self.rig.influences.is_empty();
        triangles.retain(|&[a, b, c]| {
            if is_rigid { self.mesh.area_vector([a, b, c]) != DVec3::ZERO } else { a != b && b != c && c != a }
        });
        self = self.with_only(triangles);
        self.mesh.mend_attributes();
        if needs_tangents && self.mesh.tangents.is_empty() && !self.mesh.uvs[0].is_empty() {
            self = tangents::generate(self);
        }
        Cleaned { surface: self, unreachable }
    }

    /// These triangles, and no vertex that they do not use.
    fn with_only(mut self, mut triangles: Vec<[u32; 3]>) -> Surface {
        let mut is_used = vec![false; self.mesh.positions.len()];
        triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
        if !is_used.contains(&false) {
            self.mesh.triangles = triangles;
            return self;
        }
        let used: Vec<u32> = (0..).zip(&is_used).filter(|(_, used)| **used).map(|(vertex, _)| vertex).collect();
        let mut numbers = vec![0; is_used.len()];
        (0..).zip(&used).for_each(|(number, &vertex)| numbers[vertex as usize] = number);
        triangles.as_flattened_mut().iter_mut().for_each(|vertex| *vertex = numbers[*vertex as usize]);
        self.gather(&used, triangles)
    }
}
