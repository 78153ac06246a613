//! The coordinator's handle on a worker process. Only `wait` and `kill` block, and only as long as they are told.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::WORKER_COMMAND;
use super::protocol::{self, Answer, PackLabel, Request};
use super::results::{Slot, Slots, Sums};
use crate::device::child::Child;
use crate::device::{
    Checksums, Device, Drill, Fault, Gpu, GuideChecksum, LaunchOptions, likely_result_words, result_words,
};
use crate::film::Unit;
use crate::pack::{Buffer, Pack};

/// One launch runs while the next waits, so the device never idles.
pub const MAX_IN_FLIGHT: usize = 2;

/// Silence is counted in slices this long at most, so that time spent suspended is not held against a worker.
const SLICE: Duration = Duration::from_millis(50);

#[derive(Debug)]
pub enum Reply {
    /// The device is open, after `spawn` or `recreate_context`. Devices of one class give the same bits.
    Ready { class: String },
    /// A `load` has ended.
    Loaded,
    /// The oldest launch in flight has ended.
    Rendered(Rendered),
}

#[derive(Debug)]
pub struct Rendered {
    pub sums: Sums,
    /// The device's time for this launch, without loading. Time shared with another launch is counted once.
    pub busy: Duration,
    pub checksums: Checksums,
    /// `None` if the frame is not guided.
    pub guide: Option<GuideChecksum>,
}

/// A request that has not been answered.
struct Awaited {
    launch: Option<AwaitedLaunch>,
    /// A fault came first, so the answer is to be thrown away.
    void: bool,
}

struct AwaitedLaunch {
    slot: Option<Arc<Slot>>,
    words: usize,
    doomed: bool,
}

/// Requests are queued and answered in order, so they may be made before the worker is ready. The handle may move
/// between threads. Dropping it kills the process.
pub struct Worker {
    child: Child,
    answers: Receiver<(Answer, Vec<u64>)>,
    gpu: Option<Gpu>,
    threads: Option<usize>,
    hang_timeout: Duration,
    silence: Duration,
    awaited: VecDeque<Awaited>,
    last_pack: Option<PackLabel>,
    slots: Slots,
}

impl Worker {
    /// Starts a worker, which opens its device and replies `Ready`.
    ///
    /// `threads` is for the CPU, and `drill` comes from `Drills::for_start`.
    pub fn spawn(
        device: &Device,
        threads: Option<usize>,
        hang_timeout: Duration,
        drill: Option<Drill>,
    ) -> Result<Self, Fault> {
        let cannot = |error: io::Error| Fault::crash(format!("cannot start a process: {error}"));
        let visible = device.gpu.as_ref().map_or("", |gpu| &gpu.uuid);
        let child = Child::spawn(WORKER_COMMAND, &[("CUDA_VISIBLE_DEVICES", visible)]).map_err(cannot)?;
        let (sender, answers) = crossbeam_channel::unbounded();
        let socket = child.socket();
        std::thread::Builder::new().name("listener".into()).spawn(move || listen(&socket, &sender)).map_err(cannot)?;
        let mut worker = Self {
            child,
            answers,
            gpu: device.gpu.clone(),
            threads,
            hang_timeout,
            silence: Duration::ZERO,
            awaited: VecDeque::new(),
            last_pack: None,
            slots: Slots::default(),
        };
        worker.open(drill);
        Ok(worker)
    }

    /// The cure for `FaultClass::Context`. The worker replies `Ready` again.
    pub fn recreate_context(&mut self) {
        self.open(None);
    }

    /// Has a pack compiled for and uploaded ahead of its launches, while others render. The worker replies `Loaded`.
    ///
    /// This is only ever a head start: `submit` loads what it needs, and reports whatever stands in the way.
    pub fn load(&mut self, pack: &Arc<Pack>) {
        let label = PackLabel::of(pack);
        self.last_pack = Some(label.clone());
        self.request(Request::Load(label), Some(pack), None, None);
        // A CPU's launches are small.
        if self.gpu.is_some() {
            self.slots.provide(likely_result_words(pack), MAX_IN_FLIGHT + 2);
        }
    }

    pub fn in_flight(&self) -> usize {
        self.launches().count()
    }

    /// Whether to submit another launch. There is no room behind a drill that will fail, so each draw is one fault.
    pub fn has_room(&self) -> bool {
        self.in_flight() < MAX_IN_FLIGHT && !self.launches().any(|launch| launch.doomed)
    }

    /// Queues a launch. Its drill comes from `Drills::for_launch`.
    pub fn submit(&mut self, pack: &Arc<Pack>, units: &[Unit], options: LaunchOptions) {
        let label = PackLabel::of(pack);
        let changed = self.last_pack.replace(label.clone()).is_none_or(|last| last != label);
        let words = result_words(pack, units);
        let (index, slot, descriptor) = match self.slots.lease(words) {
            Some(lease) => (Some(lease.index), Some(lease.slot), lease.descriptor),
            None => (None, None, None),
        };
        let request = Request::Launch { pack: changed.then_some(label), units: units.to_vec(), options, slot: index };
        let launch = AwaitedLaunch { slot, words, doomed: options.drill.is_some_and(Drill::fails) };
        self.request(request, changed.then_some(pack), descriptor, Some(launch));
    }

    /// Waits at most `timeout` for the next reply.
    ///
    /// A fault voids every launch and load in flight: none of them will be replied to. Its class says whether this
    /// worker is still of use.
    ///
    /// This is also the watchdog. A worker that owes a reply and shows no progress for `hang_timeout` is a hang. Only
    /// time spent waiting in here counts, and neither compiling, uploading, a slow CPU nor being suspended does.
    pub fn wait(&mut self, timeout: Duration) -> Result<Option<Reply>, Fault> {
        let reply = self.next_reply(timeout);
        if reply.is_err() {
            self.awaited.iter_mut().for_each(|awaited| awaited.void = true);
        }
        reply
    }

    /// Renders one launch, for a caller with nothing else in flight.
    pub fn render(&mut self, pack: &Arc<Pack>, units: &[Unit]) -> Result<Rendered, Fault> {
        self.submit(pack, units, LaunchOptions::default());
        loop {
            if let Some(Reply::Rendered(rendered)) = self.wait(self.hang_timeout)? {
                return Ok(rendered);
            }
        }
    }

    /// Kills the process and waits at most `patience` for it to go, since an exclusive card admits no successor until
    /// then. Returns whether it went. One that cannot be killed is left to a thread of its own.
    pub fn kill(mut self, patience: Duration) -> bool {
        self.child.kill(patience).is_some()
    }

    fn launches(&self) -> impl Iterator<Item = &AwaitedLaunch> {
        self.awaited.iter().filter(|awaited| !awaited.void).filter_map(|awaited| awaited.launch.as_ref())
    }

    fn open(&mut self, drill: Option<Drill>) {
        self.request(Request::Open { gpu: self.gpu.clone(), threads: self.threads, drill }, None, None, None);
    }

    fn request(
        &mut self,
        request: Request,
        pack: Option<&Arc<Pack>>,
        slot: Option<OwnedFd>,
        launch: Option<AwaitedLaunch>,
    ) {
        self.awaited.push_back(Awaited { launch, void: false });
        let pack = pack.cloned();
        self.child.send(move |socket| {
            let buffers = pack.iter().flat_map(|pack| &pack.buffers).filter_map(Buffer::descriptor);
            protocol::send(socket, &request, &buffers.chain(slot.as_ref().map(AsFd::as_fd)).collect::<Vec<_>>())
        });
    }

    fn next_reply(&mut self, timeout: Duration) -> Result<Option<Reply>, Fault> {
        let started = Instant::now();
        loop {
            let slice = timeout.saturating_sub(started.elapsed()).min(SLICE);
            match self.answers.recv_timeout(slice) {
                Ok((answer, words)) => {
                    self.silence = Duration::ZERO;
                    if let Some(reply) = self.accept(answer, words)? {
                        return Ok(Some(reply));
                    }
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.child.post_mortem(self.gpu.is_none())),
                Err(RecvTimeoutError::Timeout) => {
                    if !self.awaited.is_empty() {
                        self.silence += slice;
                    }
                    if self.silence > self.hang_timeout {
                        return Err(Fault::hang(self.hang_timeout));
                    }
                    if started.elapsed() >= timeout {
                        return Ok(None);
                    }
                }
            }
        }
    }

    fn accept(&mut self, answer: Answer, mut following: Vec<u64>) -> Result<Option<Reply>, Fault> {
        if matches!(answer, Answer::Alive) {
            return Ok(None);
        }
        let Some(awaited) = self.awaited.pop_front().filter(|awaited| !awaited.void) else { return Ok(None) };
        match (answer, awaited.launch) {
            (Answer::Failed(fault), _) => Err(fault),
            (Answer::Ready { class }, None) => Ok(Some(Reply::Ready { class })),
            (Answer::Loaded, None) => Ok(Some(Reply::Loaded)),
            (Answer::Done { busy, guide, salt, .. }, Some(AwaitedLaunch { slot, words, .. })) => {
                let checksums = Checksums { salt, chunks: following.split_off(if slot.is_some() { 0 } else { words }) };
                let sums = slot.map_or_else(|| following.into(), |slot| Sums::shared(slot, words));
                Ok(Some(Reply::Rendered(Rendered { sums, busy, checksums, guide })))
            }
            _ => Err(Fault::crash("the worker answered out of turn")),
        }
    }
}

/// Reads answers until the socket ends.
fn listen(mut socket: &UnixStream, answers: &Sender<(Answer, Vec<u64>)>) -> io::Result<()> {
    loop {
        let (answer, _) = protocol::receive(socket)?;
        let mut words = vec![0u64; if let Answer::Done { words_following, .. } = answer { words_following } else { 0 }];
        socket.read_exact(bytemuck::cast_slice_mut(&mut words))?;
        answers.send((answer, words)).map_err(|_| io::ErrorKind::BrokenPipe)?;
    }
}
