//! The packs' buffers that are on the card, by content.
//!
//! Freeing device memory waits for every running kernel. So a buffer that has gone out of use is kept for the next of
//! its size, and an animation settles into reusing the same few allocations.

use std::collections::HashMap;
use std::sync::Arc;

use super::api::{Context, Memory, Stream};
use crate::device::Fault;
use crate::device::backend::Pulse;
use crate::kernel::SLOT_COUNT;
use crate::pack::{ContentHash, Pack};

/// A buffer is stale once this many other packs have been uploaded since it was used: more than are open at once.
const RECENT_UPLOADS: u64 = 4;
const MAX_STALE_BUFFERS: usize = 4 * SLOT_COUNT;
const SMALL_BYTES: usize = 64 << 20;

struct Entry {
    /// Shared with the launches that read it.
    memory: Arc<Memory>,
    last_used: u64,
}

pub struct Resident {
    context: Arc<Context>,
    /// Its own stream, so that uploads run beside launches.
    stream: Stream,
    entries: HashMap<ContentHash, Entry>,
    uploads: u64,
}

/// A pack on the card, which stays there while this lives.
pub struct Placed([Option<Arc<Memory>>; SLOT_COUNT]);

impl Placed {
    pub fn addresses(&self) -> [u64; SLOT_COUNT] {
        self.0.each_ref().map(|memory| memory.as_ref().map_or(0, |memory| memory.address))
    }
}

impl Resident {
    pub fn new(context: &Arc<Context>) -> Result<Self, Fault> {
        Ok(Self { context: Arc::clone(context), stream: context.stream()?, entries: HashMap::new(), uploads: 0 })
    }

    /// Uploads the buffers that are not there yet.
    pub fn place(&mut self, pack: &Pack, pulse: Pulse) -> Result<Placed, Fault> {
        // Those that are there are claimed first, or the others might take their memory.
        let mut placed = pack.buffers.each_ref().map(|buffer| self.claim(buffer.hash()));
        let mut uploaded = false;
        for (buffer, place) in pack.buffers.iter().zip(&mut placed) {
            if place.is_none() && !buffer.bytes().is_empty() {
                if !self.entries.contains_key(&buffer.hash()) {
                    let memory = self.upload(buffer.bytes(), pulse)?;
                    self.entries.insert(buffer.hash(), Entry { memory, last_used: self.uploads });
                }
                *place = self.claim(buffer.hash());
                uploaded = true;
            }
        }
        if uploaded {
            self.uploads += 1;
            self.trim();
        }
        Ok(Placed(placed))
    }

    pub fn bytes(&self) -> usize {
        self.entries.values().map(|entry| entry.memory.bytes).sum()
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }

    fn claim(&mut self, hash: ContentHash) -> Option<Arc<Memory>> {
        let entry = self.entries.get_mut(&hash)?;
        entry.last_used = self.uploads;
        Some(Arc::clone(&entry.memory))
    }

    fn upload(&mut self, bytes: &[u8], pulse: Pulse) -> Result<Arc<Memory>, Fault> {
        // A tree over moving things varies a little in size from frame to frame.
        let slack = (bytes.len() / 16).clamp(256, SMALL_BYTES / 4);
        let fits = bytes.len()..=bytes.len() + 2 * slack;
        let reusable = self.stale().find(|(_, size)| fits.contains(size)).map(|(hash, _)| hash);
        let memory = match reusable.and_then(|hash| self.entries.remove(&hash)) {
            Some(entry) => entry.memory,
            None => Arc::new(self.context.allocate(bytes.len() + slack)?),
        };
        for (index, chunk) in bytes.chunks(SMALL_BYTES).enumerate() {
            self.stream.upload(&memory, index * SMALL_BYTES, chunk)?;
            pulse();
        }
        Ok(memory)
    }

    fn stale(&self) -> impl Iterator<Item = (ContentHash, usize)> {
        let is_stale =
            |entry: &Entry| entry.last_used + RECENT_UPLOADS < self.uploads && Arc::strong_count(&entry.memory) == 1;
        self.entries.iter().filter(move |(_, entry)| is_stale(entry)).map(|(&hash, entry)| (hash, entry.memory.bytes))
    }

    /// Frees the stale buffers, all in one wait, once they outweigh those in use.
    fn trim(&mut self) {
        let stale: Vec<_> = self.stale().collect();
        let bytes: usize = stale.iter().map(|(_, bytes)| bytes).sum();
        if stale.len() > MAX_STALE_BUFFERS || bytes > (self.bytes() - bytes).max(SMALL_BYTES) {
            stale.iter().for_each(|(hash, _)| drop(self.entries.remove(hash)));
        }
    }
}
