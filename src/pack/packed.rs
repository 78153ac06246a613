//! One frame, ready for a device.

use super::Buffer;
use crate::kernel::SLOT_COUNT;
use crate::kernel::host::HostScene;
use crate::kernel::layout::Frame;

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
