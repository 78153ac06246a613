//! The worker process. One thread takes requests and starts launches; another finishes them and answers, in order.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};

use super::protocol::{self, Answer, PackLabel, Request};
use super::results::{self, Slot};
use crate::device::{
    self, Backend, Corruption, Drill, Fault, FaultClass, FaultKind, Finished, Gpu, LaunchOptions, Pending, child,
    result_words,
};
use crate::film::Unit;
use crate::identity::CLASS;
use crate::kernel::pixel_words;
use crate::pack::Pack;

/// The least time between two signs of life.
const PULSE_INTERVAL: Duration = Duration::from_millis(50);

/// Frames take turns at their boundary, so the last few packs stay mapped.
const RECENT_PACKS: usize = 3;

enum Task {
    Answer(Answer),
    Finish {
        pending: Box<dyn Pending>,
        words: usize,
        /// The words of one pixel.
        stride: usize,
        slot: Option<Arc<Slot>>,
        drill: Option<Drill>,
    },
    /// Reports that every earlier task is done.
    Flush(Sender<()>),
}

/// The socket's writing side, and when it was last used.
struct Outbox(Mutex<(UnixStream, Instant)>);

impl Outbox {
    fn send(&self, answer: &Answer, following: &[u64]) {
        let (socket, last) = &mut *self.0.lock().expect("a panic ends the process");
        if matches!(answer, Answer::Alive) && last.elapsed() < PULSE_INTERVAL {
            return;
        }
        *last = Instant::now();
        if protocol::send(socket, answer, &[]).and_then(|()| socket.write_all(bytemuck::cast_slice(following))).is_err()
        {
            child::leave(0);
        }
    }

    fn pulse(&self) {
        self.send(&Answer::Alive, &[]);
    }
}

struct Server {
    outbox: Arc<Outbox>,
    tasks: Sender<Task>,
    /// Or the fault that has put the device out of use until it is opened again.
    backend: Result<Box<dyn Backend>, Fault>,
    /// The newest first.
    packs: VecDeque<Arc<Pack>>,
    slots: Vec<Arc<Slot>>,
}

pub fn serve() -> io::Result<()> {
    let socket = child::attach()?;
    let outbox = Arc::new(Outbox(Mutex::new((socket.try_clone()?, Instant::now()))));
    let (tasks, to_finish) = crossbeam_channel::unbounded();
    let finishers_outbox = Arc::clone(&outbox);
    std::thread::Builder::new().name("finisher".into()).spawn(move || finish(&to_finish, &finishers_outbox))?;
    let backend = Err(Fault::crash("the device is not open"));
    let server = Server { outbox, tasks, backend, packs: VecDeque::new(), slots: Vec::new() };
    // Never dropped: closing a context waits for its kernels, which may not end.
    let mut server = std::mem::ManuallyDrop::new(server);
    while let Ok((request, descriptors)) = protocol::receive(&socket) {
        let task = server.handle(request, descriptors.into_iter())?;
        server.tasks.send(task).map_err(|_| io::ErrorKind::BrokenPipe)?;
    }
    Ok(())
}

impl Server {
    fn handle(&mut self, request: Request, mut descriptors: impl Iterator<Item = OwnedFd>) -> io::Result<Task> {
        Ok(match request {
            Request::Open { gpu, threads, drill } => Task::Answer(self.open(gpu.as_ref(), threads, drill)),
            Request::Load(label) => {
                self.receive_pack(&label, &mut descriptors)?;
                if let Ok(backend) = &mut self.backend {
                    // The pack's first launch will meet the same fault, and can be blamed for it.
                    let _ = backend.load(&self.packs[0], &|| self.outbox.pulse());
                }
                Task::Answer(Answer::Loaded)
            }
            Request::Launch { pack, units, options, slot } => {
                if let Some(label) = pack {
                    self.receive_pack(&label, &mut descriptors)?;
                }
                if let (Some(index), Some(descriptor)) = (slot, descriptors.next()) {
                    results::put(&mut self.slots, index, Arc::new(Slot::map(&descriptor)?));
                }
                let slot = slot.map(|index| Arc::clone(&self.slots[index]));
                match self.launch(&units, options) {
                    Ok(pending) => {
                        let (words, stride) = (result_words(&self.packs[0], &units), pixel_words(&self.packs[0].frame));
                        Task::Finish { pending, words, stride, slot, drill: options.drill }
                    }
                    Err(fault) => Task::Answer(Answer::Failed(fault)),
                }
            }
        })
    }

    fn open(&mut self, gpu: Option<&Gpu>, threads: Option<usize>, drill: Option<Drill>) -> Answer {
        // The old context must have gone, with its launches, before the new one is made.
        let (done, flushed) = crossbeam_channel::bounded(1);
        let _ = self.tasks.send(Task::Flush(done)).map(|()| flushed.recv());
        self.backend = Err(Fault::crash("the device is not open"));
        let opened = match (drill, gpu) {
            (Some(Drill::Busy), Some(_)) => Err(Fault::cuda(device::DEVICE_UNAVAILABLE)),
            (Some(Drill::Busy), None) => Err(Fault::new(FaultKind::Busy, FaultClass::Busy, "device is busy")),
            _ => device::open(gpu, threads),
        };
        let class = opened.and_then(|mut backend| {
            let class = match gpu {
                Some(_) => device::class_of_gpu(&mut *backend, &|| self.outbox.pulse())?,
                None => CLASS.to_owned(),
            };
            self.backend = Ok(backend);
            Ok(class)
        });
        class.map(|class| Answer::Ready { class }).unwrap_or_else(|fault| {
            self.backend = Err(fault.clone());
            Answer::Failed(fault)
        })
    }

    fn receive_pack(&mut self, label: &PackLabel, descriptors: &mut impl Iterator<Item = OwnedFd>) -> io::Result<()> {
        let pack = label.open(descriptors, self.packs.iter().flat_map(|pack| &pack.buffers))?;
        self.packs.push_front(Arc::new(pack));
        self.packs.truncate(RECENT_PACKS);
        Ok(())
    }

    fn launch(&mut self, units: &[Unit], options: LaunchOptions) -> Result<Box<dyn Pending>, Fault> {
        let backend = self.backend.as_mut().map_err(|fault| fault.clone())?;
        let pending = backend.submit(&self.packs[0], units, options, &|| self.outbox.pulse());
        if let Err(fault @ Fault { class: FaultClass::Context, .. }) = &pending {
            self.backend = Err(fault.clone());
        }
        pending
    }
}

fn finish(tasks: &Receiver<Task>, outbox: &Outbox) {
    for task in tasks {
        match task {
            Task::Answer(answer) => outbox.send(&answer, &[]),
            Task::Flush(done) => drop(done),
            Task::Finish { pending, words, stride, slot, drill } => {
                let mut following = vec![0; if slot.is_some() { 0 } else { words }];
                // SAFETY: the slot is this launch's alone until it is answered.
                let sums = slot.as_ref().map_or(&mut following[..], |slot| unsafe { &mut *slot.words(words) });
                match pending.finish(sums, &|| outbox.pulse()) {
                    Ok(Finished { busy, checksums, guide }) => {
                        if let Some((word, bit)) = drill.and_then(|it| it.flip(Corruption::Transit, words, stride)) {
                            sums[word] ^= bit;
                        }
                        following.extend(checksums.chunks);
                        let (salt, words_following) = (checksums.salt, following.len());
                        outbox.send(&Answer::Done { busy, guide, salt, words_following }, &following);
                    }
                    Err(fault) => outbox.send(&Answer::Failed(fault), &[]),
                }
            }
        }
    }
}
