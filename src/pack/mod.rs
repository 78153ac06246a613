//! A scene at one time, as the flat arrays that kernels read.
//!
//! A pack is the same to the byte on any host and at any number of threads, and whatever frames came before it.

mod arrangement;
mod buffer;
mod bvh;
mod fingerprint;
mod geometry;
mod guiding;
mod instances;
mod light_tree;
mod lights;
mod mapping;
mod materials;
mod memo;
mod packer;
mod passes;
mod shifts;
mod sky;
#[cfg(test)]
mod tests;
mod textures;
#[cfg(test)]
mod tracing;
mod view;
mod world;

pub use buffer::{Buffer, ContentHash};
pub use fingerprint::fingerprint;
pub use packer::Packer;

use crate::kernel::SLOT_COUNT;
use crate::kernel::host::HostScene;
use crate::kernel::layout::Frame;

/// Rises only when a build changes the image that a job converges to.
pub const LOOK: u32 = 1;

/// All that a device needs to render one frame. Frames share the buffers that did not change.
#[derive(Clone, Debug)]
pub struct Pack {
    pub frame: Frame,
    /// Indexed by the `SLOT_` constants.
    pub buffers: [Buffer; SLOT_COUNT],
}

impl Pack {
    pub fn on_host(&self) -> HostScene<'_> {
        // SAFETY: a pack is made by the packer, or received whole from a process that made it so.
        unsafe { HostScene::new(self.frame, self.buffers.each_ref().map(Buffer::bytes)) }
    }
}
