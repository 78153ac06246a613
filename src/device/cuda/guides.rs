//! The guides of the frames that are open on a card. Both streams read a frame's, and the first to need it trains it.

use std::sync::{Arc, OnceLock, Weak};

use super::api::{Context, Event, Memory};
use crate::device::{Fault, GuideChecksum};
use crate::kernel::training::guide_bytes;
use crate::pack::Pack;

pub struct Guide {
    pack: Weak<Pack>,
    /// Shared with the launches that read it.
    pub memory: Arc<Memory>,
    /// The end of its training, once that is queued.
    pub trained: Option<Event>,
    /// Known once its first launch has ended.
    pub checksum: Arc<OnceLock<GuideChecksum>>,
}

#[derive(Default)]
pub struct Guides(Vec<Guide>);

impl Guides {
    /// A new guide takes the memory of a finished frame's, since freeing that would wait for every running kernel.
    pub fn of(&mut self, pack: &Arc<Pack>, context: &Arc<Context>) -> Result<&mut Guide, Fault> {
        let index = match self.0.iter().position(|guide| guide.pack.as_ptr() == Arc::as_ptr(pack)) {
            Some(index) => index,
            None => {
                let bytes = guide_bytes(pack.frame.guiding);
                let is_idle = |guide: &Guide| guide.pack.strong_count() == 0 && Arc::strong_count(&guide.memory) == 1;
                self.0.retain(|guide| !is_idle(guide) || guide.memory.bytes >= bytes);
                let memory = match self.0.iter().position(is_idle) {
                    Some(idle) => self.0.swap_remove(idle).memory,
                    None => Arc::new(context.allocate(bytes)?),
                };
                self.0.push(Guide { pack: Arc::downgrade(pack), memory, trained: None, checksum: Arc::default() });
                self.0.len() - 1
            }
        };
        Ok(&mut self.0[index])
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
