//! The shared memory that a launch's sums come back in.

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};
use rustix::process::Resource;

/// Slots beyond this many are not worth their memory: the film is lagging, and the socket will do.
const MAX_SLOTS: usize = 16;
const LEAST_SLOT_BYTES: usize = 1 << 16;

/// One mapping, in the coordinator or in the worker. The worker may touch it only from a launch's request to its
/// answer, and the coordinator only outside that time.
#[derive(Debug)]
pub struct Slot(MmapRaw);

impl Slot {
    pub fn map(descriptor: &OwnedFd) -> io::Result<Self> {
        // Faulting the pages in one by one would take longer than the launch that fills them.
        MmapOptions::new().populate().map_raw(descriptor).map(Self)
    }

    fn create(words: usize) -> io::Result<(Self, OwnedFd)> {
        let bytes = (words * size_of::<u64>()).max(LEAST_SLOT_BYTES) as u64;
        // A file-size limit binds a memfd too, and going past it raises SIGXFSZ.
        if rustix::process::getrlimit(Resource::Fsize).current.is_some_and(|limit| bytes > limit) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let file = File::from(rustix::fs::memfd_create("tilefarm-sums", rustix::fs::MemfdFlags::CLOEXEC)?);
        file.set_len(bytes)?;
        let descriptor = file.into();
        Ok((Self::map(&descriptor)?, descriptor))
    }

    fn capacity(&self) -> usize {
        self.0.len() / size_of::<u64>()
    }

    /// The first `count` words. Whose turn it is to use them is the caller's concern.
    pub fn words(&self, count: usize) -> *mut [u64] {
        assert!(count <= self.capacity());
        std::ptr::slice_from_raw_parts_mut(self.0.as_mut_ptr().cast(), count)
    }
}

/// The coordinator's slots for one worker. A slot is free when nothing else refers to it.
#[derive(Default)]
pub struct Slots {
    slots: Vec<Arc<Slot>>,
    /// Those that were made ahead, and that the worker has not been sent.
    spare: Vec<(Slot, OwnedFd)>,
    /// A new one has room for this much, however small its first launch is.
    likely_words: usize,
}

pub struct Lease {
    pub index: usize,
    pub slot: Arc<Slot>,
    /// For the worker to map, if the slot is new.
    pub descriptor: Option<OwnedFd>,
}

impl Slots {
    /// Makes the slots that a busy worker goes through, if it has none of this size.
    pub fn provide(&mut self, likely_words: usize, count: usize) {
        self.likely_words = likely_words;
        self.spare.retain(|(slot, _)| slot.capacity() >= likely_words);
        let held = self.slots.iter().filter(|slot| slot.capacity() >= likely_words).count() + self.spare.len();
        self.spare.extend((held..count).map_while(|_| Slot::create(likely_words).ok()));
    }

    /// `None` where no shared memory can be had.
    pub fn lease(&mut self, words: usize) -> Option<Lease> {
        let slots = &mut self.slots;
        let free: Vec<_> = (0..slots.len()).filter(|&index| Arc::get_mut(&mut slots[index]).is_some()).collect();
        if let Some(&index) = free.iter().find(|&&index| slots[index].capacity() >= words) {
            return Some(Lease { index, slot: Arc::clone(&slots[index]), descriptor: None });
        }
        let index = free.first().copied().or((slots.len() < MAX_SLOTS).then_some(slots.len()))?;
        let spare = self.spare.pop().filter(|(slot, _)| slot.capacity() >= words);
        let roomy = if words <= self.likely_words { self.likely_words } else { words + words / 2 };
        let (slot, descriptor) = spare.or_else(|| Slot::create(roomy).ok())?;
        let slot = Arc::new(slot);
        put(slots, index, Arc::clone(&slot));
        Some(Lease { index, slot, descriptor: Some(descriptor) })
    }
}

/// Replaces the slot at `index`, or adds it as the next.
pub fn put(slots: &mut Vec<Arc<Slot>>, index: usize, slot: Arc<Slot>) {
    match slots.get_mut(index) {
        Some(old) => *old = slot,
        None => slots.push(slot),
    }
}

/// The results of a launch's units, one after another, as a `[u64]`.
///
/// It can be sent to another thread, and outlives its worker. Dropping it frees its memory for a later launch.
#[derive(Debug)]
pub struct Sums(Memory);

#[derive(Debug)]
enum Memory {
    Shared(Arc<Slot>, usize),
    Own(Vec<u64>),
}

impl Sums {
    /// For a slot whose launch has been answered.
    pub(super) fn shared(slot: Arc<Slot>, words: usize) -> Self {
        Self(Memory::Shared(slot, words))
    }
}

impl From<Vec<u64>> for Sums {
    fn from(words: Vec<u64>) -> Self {
        Self(Memory::Own(words))
    }
}

impl Deref for Sums {
    type Target = [u64];

    fn deref(&self) -> &[u64] {
        match &self.0 {
            // SAFETY: the worker has answered, and the slot is not leased again while this reference to it lives.
            Memory::Shared(slot, words) => unsafe { &*slot.words(*words) },
            Memory::Own(words) => words,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_leased_again_only_once_its_sums_are_dropped() {
        let mut slots = Slots::default();
        let held = Sums::shared(slots.lease(4).unwrap().slot, 4);
        assert_eq!(slots.lease(4).unwrap().index, 1);
        drop(held);
        let again = slots.lease(4).unwrap();
        assert!(again.index == 0 && again.descriptor.is_none());
        let larger = slots.lease(LEAST_SLOT_BYTES).unwrap();
        assert!(larger.index == 1 && larger.descriptor.is_some());
    }
}
