//! The shaders of a frame, linked into one buffer.

use std::collections::HashMap;
use std::io;

use crate::kernel::layout::Features;
use crate::pack::Buffer;
use crate::shader::{ImageUse, Shader};

#[derive(Default)]
pub struct Programs {
    words: Vec<u32>,
    /// Equal shaders share one copy, so that a warp runs them in step.
    places: HashMap<Vec<u32>, u32>,
    features: Features,
}

impl Programs {
    /// Gives the shader's place. `texture_of` gives that of an image's use in `SLOT_TEXTURES`.
    pub fn add(&mut self, shader: &Shader, texture_of: impl FnMut(&ImageUse) -> u32) -> u32 {
        self.features |= shader.features();
        *self.places.entry(shader.link(texture_of)).or_insert_with_key(|code| {
            self.words.extend(code);
            (self.words.len() - code.len()) as u32
        })
    }

    pub fn features(&self) -> Features {
        self.features
    }

    pub fn buffer(&self) -> io::Result<Buffer> {
        Buffer::new(&self.words)
    }
}
