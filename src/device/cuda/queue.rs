//! A stream with the memory that its launches work in. A card has two, which take turns.

use std::sync::Arc;

use crossbeam_channel::Sender;

use super::api::{Context, Event, Memory, Pinned, Stream};
use super::driver::OUT_OF_MEMORY;
use super::resident::Placed;
use crate::device::Fault;
use crate::kernel::layout::{Frame, Span, TraceCounts};
use crate::kernel::wavefront::{LEAST_CAPACITY, workspace_bytes};

/// A small job stays in a workspace of this many paths, and takes little of a card that others share.
const MODEST_CAPACITY: u32 = 1 << 18;
const LEAST_RESULT_BYTES: usize = 1 << 20;

fn halved(capacity: u32) -> u32 {
    (capacity / 2).next_multiple_of(4).max(LEAST_CAPACITY)
}

pub struct Queue {
    pub stream: Stream,
    /// With its capacity in paths.
    workspace: Option<(Memory, u32)>,
    results: Option<(Memory, Pinned)>,
    spans: Option<Memory>,
    /// What `Wave::paths_left` points to.
    pub paths_left: Pinned,
}

impl Queue {
    pub fn new(context: &Arc<Context>) -> Result<Self, Fault> {
        Ok(Self {
            stream: context.stream()?,
            workspace: None,
            results: None,
            spans: None,
            paths_left: context.pin(size_of::<u32>())?,
        })
    }

    pub fn release_memory(&mut self) {
        (self.workspace, self.results, self.spans) = (None, None, None);
    }

    /// Returns the address of room for this many words of sums.
    pub fn reserve_results(&mut self, context: &Arc<Context>, words: usize) -> Result<u64, Fault> {
        let bytes = words * size_of::<u64>();
        let results = match self.results.take().filter(|(memory, _)| memory.bytes >= bytes) {
            Some(results) => results,
            None => {
                // Pinning is slow and freeing waits for the card, so it is given room to grow.
                let bytes = (bytes + bytes / 4).max(LEAST_RESULT_BYTES);
                (context.allocate(bytes)?, context.pin(bytes)?)
            }
        };
        Ok(self.results.insert(results).0.address)
    }

    /// Returns a workspace's address and capacity: up to `best` paths, or fewer while memory is short.
    pub fn reserve_workspace(
        &mut self,
        context: &Arc<Context>,
        frame: &Frame,
        paths: u64,
        best: u32,
    ) -> Result<(u64, u32), Fault> {
        let mut capacity = if paths <= MODEST_CAPACITY.into() { MODEST_CAPACITY.min(best) } else { best };
        // One that was made for a frame with fewer passes is too small.
        let fitting = self.workspace.as_ref().filter(|(memory, held)| memory.bytes >= workspace_bytes(frame, *held));
        let held = fitting.map_or(0, |&(_, held)| held);
        if held < capacity {
            // A third leaves as much for the other queue, and for the next frame.
            let affordable = context.free_bytes()? / 3;
            while capacity > LEAST_CAPACITY && workspace_bytes(frame, capacity) > affordable {
                capacity = halved(capacity);
            }
        }
        if let Some((memory, _)) = self.workspace.as_ref().filter(|_| held >= capacity) {
            return Ok((memory.address, held));
        }
        self.workspace = None;
        loop {
            match context.allocate(workspace_bytes(frame, capacity)) {
                Err(fault) if fault.code == Some(OUT_OF_MEMORY) && capacity > LEAST_CAPACITY => {
                    capacity = halved(capacity);
                }
                memory => return Ok((self.workspace.insert((memory?, capacity)).0.address, capacity)),
            }
        }
    }

    /// Returns the address of their copy.
    pub fn upload_spans(&mut self, context: &Arc<Context>, spans: &[Span]) -> Result<u64, Fault> {
        const LEAST_BYTES: usize = 1 << 16;
        let bytes = bytemuck::cast_slice(spans);
        let memory = match self.spans.take().filter(|memory| memory.bytes >= bytes.len()) {
            Some(memory) => memory,
            None => context.allocate(bytes.len().next_power_of_two().max(LEAST_BYTES))?,
        };
        let memory = self.spans.insert(memory);
        self.stream.upload(memory, 0, bytes).map(|()| memory.address)
    }

    pub fn clear_counts(&mut self) -> Result<(), Fault> {
        let (workspace, _) = self.workspace.as_ref().expect("the workspace is reserved before a launch");
        self.stream.upload(workspace, 0, &[0; size_of::<[TraceCounts; 2]>()])
    }

    pub fn read_counts(&mut self) -> Result<[TraceCounts; 2], Fault> {
        let ((workspace, _), (_, pinned)) =
            self.workspace.as_ref().zip(self.results.as_mut()).expect("both are reserved");
        let bytes = size_of::<[TraceCounts; 2]>();
        // SAFETY: the copy is waited for here.
        unsafe { self.stream.download(pinned, workspace, bytes) }?;
        self.stream.synchronize()?;
        Ok(bytemuck::pod_read_unaligned(bytemuck::cast_slice(pinned.words(bytes / size_of::<u64>()))))
    }

    /// Queues the copy of the sums to the host, and returns the event of its end.
    pub fn download(&mut self, words: usize) -> Result<Event, Fault> {
        let (memory, pinned) = self.results.as_mut().expect("results are reserved before a launch");
        // SAFETY: a `BorrowedQueue` queue is idle before it is given back, and nothing reads it before the event.
        unsafe { self.stream.download(pinned, memory, words * size_of::<u64>()) }?;
        self.stream.mark()
    }

    /// The first words of what `download` copied, once that has ended.
    pub fn downloaded(&self, words: usize) -> &[u64] {
        self.results.as_ref().expect("results are reserved before a launch").1.words(words)
    }
}

/// A queue in use, with the buffers and the guide that its kernels read. Dropping it waits for the stream, and gives
/// the queue back.
pub struct BorrowedQueue {
    queue: Option<Queue>,
    pub pack: Option<(Placed, Arc<Memory>)>,
    pub context: Arc<Context>,
    return_to: Sender<Queue>,
}

impl BorrowedQueue {
    pub fn new(queue: Queue, context: &Arc<Context>, return_to: &Sender<Queue>) -> Self {
        Self { queue: Some(queue), pack: None, context: Arc::clone(context), return_to: return_to.clone() }
    }

    pub fn queue(&mut self) -> &mut Queue {
        self.queue.as_mut().expect("held until dropped")
    }
}

impl Drop for BorrowedQueue {
    fn drop(&mut self) {
        if let Some(queue) = self.queue.take() {
            // A fault here has been reported by the launch already, or will be by the next.
            let _ = self.context.bind().and_then(|()| queue.stream.synchronize());
            self.pack = None;
            let _ = self.return_to.send(queue);
        }
    }
}
