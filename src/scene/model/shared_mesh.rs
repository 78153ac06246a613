//! A mesh that frames and instances share.

use std::ops::Deref;

use super::{Bounds, Mesh, Shared};

/// A shared mesh with the box around its vertices, which is found once.
#[derive(Clone, Debug, PartialEq)]
pub struct SharedMesh {
    pub mesh: Shared<Mesh>,
    pub bounds: Bounds,
}

impl SharedMesh {
    /// `None` if the mesh is empty.
    pub fn new(mesh: Shared<Mesh>) -> Option<Self> {
        let Bounds { min, max } = Bounds::of(mesh.positions.iter().copied())?;
        let radius = mesh.round.iter().flat_map(|round| &round.radii).fold(0.0, |most, radius| radius.max(most));
        let bounds =
            if mesh.round.is_some() { Bounds { min: min - radius, max: max + radius } } else { Bounds { min, max } };
        Some(Self { bounds, mesh })
    }
}

impl Deref for SharedMesh {
    type Target = Mesh;

    fn deref(&self) -> &Mesh {
        &self.mesh
    }
}
