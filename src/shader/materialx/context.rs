//! What lowering needs to know from outside the tree.

use super::surface::Surface;
use crate::export;
use crate::shader::{Graph, Surroundings};

pub struct Context<'a> {
    /// The frame's records of its images, and the index in the scene of the first.
    pub images: &'a [export::Image],
    pub first_image: u32,
    pub surroundings: &'a Surroundings,
    /// Has the last word on the surface, as a light on its mesh does.
    pub finish: &'a dyn for<'g> Fn(&'g Graph, Surface<'g>) -> Surface<'g>,
}
