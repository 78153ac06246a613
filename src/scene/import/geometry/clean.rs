//! Making a mesh from a file fit to render: no triangle out of range or without area, and tangents where they are needed.

use glam::DVec3;

use super::surface::Surface;
use super::tangents;
use crate::scene::model::mesh::is_in_range;

pub struct Cleaned {
    pub surface: Surface,
    /// How many triangles were dropped for a corner that is not a number or is out of reach.
    pub out_of_range: usize,
}

impl Surface {
    pub fn clean(mut self, needs_tangents: bool) -> Cleaned {
        let mut triangles = std::mem::take(&mut self.mesh.triangles);
        let declared = triangles.len();
        triangles.retain(|&triangle| self.mesh.corners(triangle).into_iter().all(is_in_range));
        let out_of_range = declared - triangles.len();
        // A triangle with no area may gain some when it is deformed, unless two of its corners are one vertex.
        let is_rigid = self.rig.morphs.is_empty() && self.rig.influences.is_empty();
        triangles.retain(|&[a, b, c]| {
            if is_rigid { self.mesh.area_vector([a, b, c]) != DVec3::ZERO } else { a != b && b != c && c != a }
        });
        self = self.with_only(triangles);
        self.mesh.sanitize_attributes();
        if needs_tangents && self.mesh.tangents.is_empty() && !self.mesh.uvs[0].is_empty() {
            self = tangents::generate(self);
        }
        Cleaned { surface: self, out_of_range }
    }
}
