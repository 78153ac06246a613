//! What is asked of a mesh.

use super::view::DicingView;
use crate::export;
use crate::shader::MeshAttribute;

/// One way in which a frame draws one of its meshes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
    /// An index into the frame's meshes.
    pub mesh: usize,
    /// For each slot, what its shader reads. There is at least one.
    pub slots: Vec<Vec<MeshAttribute>>,
    /// Whether it may be asked for its shape at another time.
    pub deforms: bool,
    /// For a cage that is diced to the camera.
    pub view: Option<DicingView>,
    /// For one that is diced evenly.
    pub level: Option<u32>,
}

impl Request {
    /// Unless its mesh is drawn as it is.
    pub fn cage_of<'a>(&self, record: &'a export::Mesh) -> Option<&'a export::Cage> {
        record.cage.as_ref().filter(|_| self.level != Some(0))
    }
}
