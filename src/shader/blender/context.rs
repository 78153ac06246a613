//! What lowering needs to know from outside the tree.

use crate::export;
use crate::shader::Surroundings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Material,
    Light,
    World,
}

#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub owner: Owner,
    /// Of the Blender that evaluated the tree, such as `[5, 0]`.
    pub version: [u32; 2],
    /// The frame's records of its images. A node's `image` is an index into these, and into the scene's images.
    pub images: &'a [export::Image],
    pub surroundings: &'a Surroundings,
}
