//! The CUDA back end.
//!
//! Launches alternate between two streams, and each starts when the one before it is half done. So the card always has
//! a second kernel to fill the tail of the first, and work to do while results travel and the next frame uploads.

mod api;
mod cache;
mod compiler;
mod driver;
mod guides;
mod lane;
mod memory_test;
mod nvrtc;
mod resident;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytemuck::Zeroable;
use crossbeam_channel::{Receiver, Sender};
use indicatif::HumanBytes;

use api::{Context, Event, Kernel};
use compiler::Compiler;
pub use compiler::Source;
pub use driver::DEVICE_UNAVAILABLE;
use driver::OUT_OF_MEMORY;
pub(super) use driver::{NO_DEVICE, STUB_LIBRARY, driver_is_installed, list_gpus};
use guides::Guides;
use lane::{Borrowed, Clock, Flight, Lane};
pub use memory_test::{MEMORY_TEST_COMMAND, MemoryTest, serve_memory_test};
use resident::{Placed, Resident};

use super::backend::{Backend, Pending, Pulse, kernel_drill, result_words};
use super::{Drill, Fault, FaultClass, FaultKind, Gpu};
use crate::film::Unit;
use crate::kernel::training::guide_bytes;
use crate::kernel::wavefront::{self, LEAST_CAPACITY, MOST_CAPACITY, Stage, workspace_bytes};
use crate::kernel::{layout, source};
use crate::pack::Pack;

const LANES: usize = 2;

/// More than any card has, for the out-of-memory drill.
const ABSURD_BYTES: usize = 1 << 44;

pub struct Cuda {
    context: Arc<Context>,
    memory_bytes: u64,
    compiler: Compiler,
    /// For each set of features, a kernel for each of `Stage::ALL`.
    programs: HashMap<u32, Vec<Kernel>>,
    resident: Resident,
    guides: Guides,
    capacity: u32,
    idle_lanes: (Sender<Lane>, Receiver<Lane>),
    /// Of the latest launch.
    half_done: Option<Event>,
    clock: Arc<Mutex<Clock>>,
}

/// What one kernel needs of the card, and the time it took in a launch.
#[derive(Clone, Debug)]
pub struct KernelReport {
    pub name: &'static str,
    pub registers: u32,
    pub local_bytes: u32,
    pub blocks: u32,
    pub time: Duration,
    /// Zero unless it traces rays and was compiled with `COUNT_STEPS`.
    pub counts: layout::TraceCounts,
}

impl Cuda {
    /// `capacity` is the most paths in a workspace.
    pub fn open(gpu: &Gpu, source: Source, capacity: u32) -> Result<Self, Fault> {
        let compiler = Compiler::new(gpu, source)?;
        let context = Context::open(gpu)?;
        let idle_lanes = crossbeam_channel::bounded(LANES);
        for _ in 0..LANES {
            idle_lanes.0.send(Lane::new(&context)?).expect("the receiver is here");
        }
        Ok(Self {
            resident: Resident::new(&context)?,
            context,
            memory_bytes: gpu.memory_bytes,
            compiler,
            programs: HashMap::new(),
            guides: Guides::default(),
            capacity: capacity.clamp(LEAST_CAPACITY, MOST_CAPACITY),
            idle_lanes,
            half_done: None,
            clock: Arc::default(),
        })
    }

    /// Puts the kernels for a pack in the cache, with no context.
    pub fn compile(gpu: &Gpu, source: Source, pack: &Pack) -> Result<(), Fault> {
        Compiler::new(gpu, source)?.cubin(source::MAIN, pack.frame.features, &|| ()).map(drop)
    }

    /// Renders the units one kernel at a time, timing each, and throws the sums away.
    pub fn profile(&mut self, pack: &Arc<Pack>, units: &[Unit]) -> Result<Vec<KernelReport>, Fault> {
        let (mut borrowed, launch) = self.prepare(pack, units, None, &|| ())?;
        borrowed.lane().clear_counts()?;
        let (stream, kernels) = (&borrowed.lane().stream, &self.programs[&pack.frame.features]);
        let report = |stage: Stage| {
            let counts = Zeroable::zeroed();
            let Kernel { registers, local_bytes, blocks, .. } = kernels[stage as usize];
            KernelReport { name: stage.kernel_name(), registers, local_bytes, blocks, time: Duration::ZERO, counts }
        };
        let mut reports = Stage::ALL.map(report).to_vec();
        let mut timed = |stage: Stage, wave: &layout::Wave| {
            let started = Instant::now();
            // SAFETY: each stage takes a wave, whose memory the borrowed lane holds.
            unsafe { stream.launch(&kernels[stage as usize], wave) }?;
            stream.synchronize().map(|()| reports[stage as usize].time += started.elapsed())
        };
        launch.training_steps(&mut timed)?;
        launch.steps(timed)?;
        [reports[Stage::Trace as usize].counts, reports[Stage::Shadow as usize].counts] =
            borrowed.lane().read_counts()?;
        Ok(reports)
    }

    /// Waits for a lane to be free.
    fn borrow_lane(&self) -> Borrowed {
        Borrowed::new(self.idle_lanes.1.recv().expect("the sender is here"), &self.context, &self.idle_lanes.0)
    }

    /// Runs `attempt`. If memory is short, frees all that can be rebuilt and runs it once more.
    fn with_room<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        match attempt(self) {
            Err(fault) if fault.code == Some(OUT_OF_MEMORY) => {
                for mut borrowed in [(); LANES].map(|()| self.borrow_lane()) {
                    borrowed.lane().release_memory();
                }
                self.resident.clear();
                self.guides.clear();
                attempt(self)
            }
            result => result,
        }
    }

    fn place(&mut self, pack: &Pack, pulse: Pulse) -> Result<Placed, Fault> {
        if least_bytes(pack) > self.memory_bytes {
            let (needs, has) = (HumanBytes(least_bytes(pack)), HumanBytes(self.memory_bytes));
            let message = format!("the scene needs {needs} of device memory, and the card has {has}");
            let cure = "use smaller textures, fewer triangles, a larger card or --devices cpu";
            return Err(Fault::new(FaultKind::OutOfMemory, FaultClass::TooLarge, message).with_detail(cure));
        }
        let features = pack.frame.features;
        if !self.programs.contains_key(&features) {
            let cubin = self.compiler.cubin(source::MAIN, features, pulse)?;
            let kernels = self.context.kernels(&cubin, &Stage::ALL.map(Stage::kernel_name), layout::BLOCK_THREADS)?;
            self.programs.insert(features, kernels);
        }
        self.resident.place(pack, pulse)
    }

    /// A lack of room for what a pack cannot do without means that another program has the memory.
    fn blame_others(&self, fault: Fault, pack: &Pack) -> Fault {
        let (Some(OUT_OF_MEMORY), Ok(free)) = (fault.code, self.context.free_bytes()) else { return fault };
        let [needs, free, has] =
            [least_bytes(pack), (free + self.resident.bytes()) as u64, self.memory_bytes].map(HumanBytes);
        let detail = format!("the scene needs {needs} of device memory, and only {free} of the card's {has} is free");
        Fault { class: FaultClass::Busy, ..fault.with_detail(detail) }
    }

    fn prepare<'a>(
        &mut self,
        pack: &Arc<Pack>,
        units: &'a [Unit],
        drill: Option<Drill>,
        pulse: Pulse,
    ) -> Result<(Borrowed, wavefront::Launch<'a>), Fault> {
        self.context.bind()?;
        self.with_room(|cuda| {
            let placed = cuda.place(pack, pulse).map_err(|fault| cuda.blame_others(fault, pack))?;
            let guide = cuda.guides.of(pack, &cuda.context).map(|guide| Arc::clone(&guide.memory));
            let guide = guide.map_err(|fault| cuda.blame_others(fault, pack))?;
            let scene = layout::Scene { frame: pack.frame, buffers: placed.addresses(), guide: guide.address };
            let mut borrowed = cuda.borrow_lane();
            borrowed.pack = Some((placed, guide));
            let sums = borrowed.lane().reserve_results(&cuda.context, result_words(pack, units))?;
            let paths = units.iter().map(|unit| unit.paths()).sum();
            let reserved = borrowed.lane().reserve_workspace(&cuda.context, &pack.frame, paths, cuda.capacity);
            let (workspace, capacity) = reserved.map_err(|fault| cuda.blame_others(fault, pack))?;
            Ok((borrowed, wavefront::Launch { scene, units, drill: kernel_drill(drill), workspace, capacity, sums }))
        })
    }
}

/// The device memory without which a pack cannot be rendered.
fn least_bytes(pack: &Pack) -> u64 {
    let scene: usize = pack.buffers.iter().map(|buffer| buffer.bytes().len()).sum();
    (scene + guide_bytes(pack.frame.guiding) + LANES * workspace_bytes(&pack.frame, LEAST_CAPACITY)) as u64
}

impl Backend for Cuda {
    fn class(&self) -> String {
        self.compiler.class()
    }

    fn load(&mut self, pack: &Arc<Pack>, pulse: Pulse) -> Result<(), Fault> {
        self.context.bind()?;
        self.place(pack, pulse).map(drop)
    }

    fn submit(
        &mut self,
        pack: &Arc<Pack>,
        units: &[Unit],
        drill: Option<Drill>,
        pulse: Pulse,
    ) -> Result<Box<dyn Pending>, Fault> {
        match drill {
            Some(Drill::OutOfMemory) => drop(self.context.bind().and_then(|()| self.context.allocate(ABSURD_BYTES))?),
            Some(Drill::ContextLost) => drop(self.context.unbind().and_then(|()| self.context.allocate(1))?),
            _ => {}
        }
        let (mut borrowed, launch) = self.prepare(pack, units, drill, pulse)?;
        let (lane, kernels) = (borrowed.lane(), &self.programs[&pack.frame.features]);

        // Launches that started together would end together, and leave the card idle while both were collected.
        self.half_done.take().map_or(Ok(()), |half_done| lane.stream.follow(&half_done))?;
        let start = lane.stream.mark()?;
        match &mut self.guides.of(pack, &self.context)?.trained {
            Some(trained) => lane.stream.follow(trained)?,
            untrained => {
                // SAFETY: as below.
                launch.training_steps(|stage, wave| unsafe { lane.stream.launch(&kernels[stage as usize], wave) })?;
                *untrained = Some(lane.stream.mark()?);
            }
        }
        let (mut steps, mut queued) = (0, 0);
        launch.steps(|_, _| {
            steps += 1;
            Ok::<_, Fault>(())
        })?;
        launch.steps(|stage, wave| {
            if queued == steps / 2 {
                self.half_done = Some(lane.stream.mark()?);
            }
            queued += 1;
            // SAFETY: each stage takes a wave, whose memory the borrowed lane holds until its stream is idle.
            unsafe { lane.stream.launch(&kernels[stage as usize], wave) }
        })?;
        let end = lane.stream.mark()?;
        let downloaded = lane.download(result_words(pack, units))?;
        Ok(Box::new(Flight { borrowed, start, end, downloaded, clock: Arc::clone(&self.clock) }))
    }
}
