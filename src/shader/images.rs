//! Looking up the scene's images in a graph.

use super::{Float, Graph, ImageUse, Vector};
use crate::kernel::layout::{OP_BOX_IMAGE, OP_IMAGE};

impl Graph {
    /// The colour and the alpha. `flags` are `IMAGE_` bits, and `projection` is a `PROJECTION_` constant.
    pub fn image(&self, image: u32, flags: u32, projection: u32, at: Vector) -> (Vector, Float) {
        color_and_alpha(self.call(OP_IMAGE).image(ImageUse { image }).word(flags).word(projection).vector(at).results())
    }

    /// The same from the sides of a box that `normal` faces.
    pub fn box_image(&self, image: u32, flags: u32, at: Vector, normal: Vector, blend: f32) -> (Vector, Float) {
        let call = self.call(OP_BOX_IMAGE).image(ImageUse { image }).word(flags);
        color_and_alpha(call.vector(at).vector(normal).float(blend).results())
    }
}

fn color_and_alpha([red, green, blue, alpha]: [Float; 4]) -> (Vector, Float) {
    (Vector([red, green, blue]), alpha)
}
