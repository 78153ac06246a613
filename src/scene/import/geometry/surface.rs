//! A mesh as a reader found it, and the cleaning that makes it one that the renderer can trust.

use crate::scene::Mesh;
use crate::scene::graph::deform::Rig;

/// Its indices are in range and its attributes are the right length, but its numbers may be anything.
#[derive(Default)]
pub struct Surface {
    pub mesh: Mesh,
    pub rig: Rig,
}

impl Surface {
    pub fn rigid(mesh: Mesh) -> Surface {
        Surface { mesh, rig: Rig::default() }
    }

    /// These triangles, over copies of these vertices.
    pub fn gather(&self, vertices: &[u32], triangles: Vec<[u32; 3]>) -> Surface {
        Surface { mesh: Mesh { triangles, ..self.mesh.gather(vertices) }, rig: self.rig.gather(vertices) }
    }

    /// These triangles, and no vertex that they do not use.
    pub fn with_only(mut self, mut triangles: Vec<[u32; 3]>) -> Surface {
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
