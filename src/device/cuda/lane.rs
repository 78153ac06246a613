//! A stream with the memory that its launches work in. A card has two, which take turns.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam_channel::Sender;

use super::api::{Context, Event, Memory, Pinned, Stream};
use super::driver::OUT_OF_MEMORY;
use super::resident::Placed;
use crate::device::Fault;
use crate::device::backend::{Pending, Pulse};
use crate::kernel::layout::{Frame, TraceCounts};
use crate::kernel::wavefront::{LEAST_CAPACITY, workspace_bytes};

/// A small job stays in a workspace of this many paths, and takes little of a card that others share.
const MODEST_CAPACITY: u32 = 1 << 18;
/// Pinning is slow and freeing waits for the card, so results are given one of these sizes if they fit it.
const RESULT_BYTES: [usize; 2] = [1 << 20, 1 << 25];

pub struct Lane {
    pub stream: Stream,
    /// With its capacity in paths.
    workspace: Option<(Memory, u32)>,
    results: Option<(Memory, Pinned)>,
}

impl Lane {
    pub fn new(context: &Arc<Context>) -> Result<Self, Fault> {
        Ok(Self { stream: context.stream()?, workspace: None, results: None })
    }

    pub fn release_memory(&mut self) {
        (self.workspace, self.results) = (None, None);
    }

    /// Returns the address of room for this many words of sums.
    pub fn reserve_results(&mut self, context: &Arc<Context>, words: usize) -> Result<u64, Fault> {
        let bytes = words * size_of::<u64>();
        let results = match self.results.take().filter(|(memory, _)| memory.bytes >= bytes) {
            Some(results) => results,
            None => {
                let bytes = RESULT_BYTES.into_iter().find(|&size| size >= bytes).unwrap_or(bytes.next_power_of_two());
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
            // A third leaves as much for the other lane, and for the next frame.
            let affordable = context.free_bytes()? / 3;
            while capacity > LEAST_CAPACITY && workspace_bytes(frame, capacity) > affordable {
                capacity = (capacity / 2).max(LEAST_CAPACITY);
            }
        }
        if let Some((memory, _)) = self.workspace.as_ref().filter(|_| held >= capacity) {
            return Ok((memory.address, held));
        }
        self.workspace = None;
        loop {
            match context.allocate(workspace_bytes(frame, capacity)) {
                Err(fault) if fault.code == Some(OUT_OF_MEMORY) && capacity > LEAST_CAPACITY => {
                    capacity = (capacity / 2).max(LEAST_CAPACITY);
                }
                memory => return Ok((self.workspace.insert((memory?, capacity)).0.address, capacity)),
            }
        }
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
        // SAFETY: a `Borrowed` lane is idle before it is given back, and nothing reads it before the event.
        unsafe { self.stream.download(pinned, memory, words * size_of::<u64>()) }?;
        self.stream.mark()
    }
}

/// A lane in use, with the buffers and the guide that its kernels read. Dropping it waits for the stream, and gives the lane back.
pub struct Borrowed {
    lane: Option<Lane>,
    pub pack: Option<(Placed, Arc<Memory>)>,
    context: Arc<Context>,
    home: Sender<Lane>,
}

impl Borrowed {
    pub fn new(lane: Lane, context: &Arc<Context>, home: &Sender<Lane>) -> Self {
        Self { lane: Some(lane), pack: None, context: Arc::clone(context), home: home.clone() }
    }

    pub fn lane(&mut self) -> &mut Lane {
        self.lane.as_mut().expect("held until dropped")
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        if let Some(lane) = self.lane.take() {
            // A fault here has been reported by the launch already, or will be by the next.
            let _ = self.context.bind().and_then(|()| lane.stream.synchronize());
            self.pack = None;
            let _ = self.home.send(lane);
        }
    }
}

/// Shares the card's busy time among launches that overlap, so that their shares add up to it.
#[derive(Default)]
pub struct Clock {
    latest_end: Option<Event>,
    /// Time given to launches that were hidden behind others, to be taken from later ones.
    owed: f64,
}

impl Clock {
    fn share(&mut self, start: &Event, end: Event) -> Result<Duration, Fault> {
        let span = end.seconds_since(start)?;
        let beyond = self.latest_end.as_ref().map_or(Ok(span), |latest| end.seconds_since(latest))?;
        if beyond >= 0.0 {
            self.latest_end = Some(end);
        }
        // A launch shares the card with one other at most, so it had at least half of its span.
        let unshared = beyond.min(span).max(0.0);
        let share = (unshared - self.owed).max(span / 2.0);
        self.owed += share - unshared;
        Ok(Duration::from_secs_f64(share.max(0.0)))
    }
}

/// A launch whose kernels and download are queued.
pub struct Flight {
    pub borrowed: Borrowed,
    pub start: Event,
    pub end: Event,
    pub downloaded: Event,
    pub clock: Arc<Mutex<Clock>>,
}

impl Pending for Flight {
    fn finish(mut self: Box<Self>, sums: &mut [u64], _: Pulse) -> Result<Duration, Fault> {
        self.borrowed.context.bind()?;
        self.downloaded.wait()?;
        let (_, pinned) = self.borrowed.lane().results.as_ref().expect("results are reserved before a launch");
        sums.copy_from_slice(pinned.words(sums.len()));
        self.clock.lock().expect("a panic ends the process").share(&self.start, self.end)
    }
}
