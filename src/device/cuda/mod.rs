//! The CUDA back end.
//!
//! Launches alternate between two streams, and each starts when the one before it is half done. So the card always has
//! a second kernel to fill the tail of the first, and work to do while results travel and the next frame uploads.

mod api;
mod background;
mod cache;
mod checks;
mod compiler;
mod driver;
mod guides;
mod launch;
mod library;
mod memory_test;
mod nvrtc;
mod profile;
mod queue;
mod resident;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use bytemuck::Zeroable;
use crossbeam_channel::{Receiver, Sender};
use indicatif::HumanBytes;

use api::Context;
pub use background::{BACKGROUND_COMMAND, serve_background};
use checks::Checks;
use compiler::Compiler;
pub use compiler::{COMPILE_COMMAND, Source, serve_compiler};
pub use driver::DEVICE_UNAVAILABLE;
use driver::OUT_OF_MEMORY;
pub(super) use driver::{NO_DEVICE, STUB_LIBRARY, driver_is_installed, list_gpus};
use guides::Guides;
use launch::{Clock, KernelStream, Prepared};
pub use library::KernelChoice;
use library::{Kernels, Library};
pub use memory_test::{MEMORY_TEST_COMMAND, MemoryTest, serve_memory_test};
use profile::KernelReport;
use queue::{BorrowedQueue, Queue};
use resident::{Placed, Resident};

use super::backend::{Backend, LaunchOptions, Pending, Pulse, kernel_drill, likely_result_words, result_words};
use super::{Drill, Fault, FaultClass, FaultKind, Gpu};
use crate::film::Unit;
use crate::kernel::Stage;
use crate::kernel::layout::{self, Features, Wave};
use crate::kernel::program::Program;
use crate::kernel::training::guide_bytes;
use crate::kernel::wavefront::{LEAST_CAPACITY, MOST_CAPACITY, Waves, workspace_bytes};
use crate::pack::Pack;

const QUEUES: usize = 2;

/// More than any card has, for the out-of-memory drill.
const ABSURD_BYTES: usize = 1 << 44;

pub struct Cuda {
    context: Arc<Context>,
    memory_bytes: u64,
    library: Library,
    resident: Resident,
    guides: Guides,
    capacity: u32,
    idle_queues: (Sender<Queue>, Receiver<Queue>),
    /// Disconnects when the latest launch is half done.
    halfway: Option<Receiver<()>>,
    clock: Arc<Mutex<Clock>>,
}

impl Cuda {
    /// `capacity` is the most paths in a workspace.
    pub fn open(gpu: &Gpu, source: Source, choice: KernelChoice, capacity: u32) -> Result<Self, Fault> {
        let compiler = Compiler::new(gpu, source)?;
        let context = Context::open(gpu)?;
        let idle_queues = crossbeam_channel::bounded(QUEUES);
        for _ in 0..QUEUES {
            idle_queues.0.send(Queue::new(&context)?).expect("the receiver is here");
        }
        Ok(Self {
            resident: Resident::new(&context)?,
            library: Library::new(&context, compiler, choice),
            context,
            memory_bytes: gpu.memory_bytes,
            guides: Guides::default(),
            capacity: capacity.clamp(LEAST_CAPACITY, MOST_CAPACITY).next_multiple_of(4),
            idle_queues,
            halfway: None,
            clock: Arc::default(),
        })
    }

    /// Fills the cache on all cores, for scenes with each of these sets of features. Whoever renders one will meet any
    /// error again.
    pub fn compile(gpu: &Gpu, sources: &[Source], choice: KernelChoice, scenes: &[Features]) {
        let of_stage = |stage: Stage| {
            scenes.iter().filter(move |&&it| stage.is_needed(it)).map(move |&it| choice.program(stage, it))
        };
        fill_cache(gpu, sources, Stage::ALL.into_iter().flat_map(of_stage));
    }

    /// Likewise with the general kernels.
    pub fn compile_for_any_scene(gpu: &Gpu) {
        fill_cache(gpu, &[Source::default()], Program::for_any_job());
    }

    /// Renders the units one kernel at a time, timing each, and throws the sums away.
    pub fn profile(&mut self, pack: &Arc<Pack>, units: &[Unit]) -> Result<Vec<KernelReport>, Fault> {
        self.prepare(pack, units, LaunchOptions::default(), &|| ()).and_then(profile::profile)
    }

    /// Waits for a queue to be free.
    fn borrow_queue(&self) -> BorrowedQueue {
        BorrowedQueue::new(self.idle_queues.1.recv().expect("the sender is here"), &self.context, &self.idle_queues.0)
    }

    /// Runs `attempt`. If memory is short, frees all that can be rebuilt and runs it once more.
    fn with_room<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        match attempt(self) {
            Err(fault) if fault.code == Some(OUT_OF_MEMORY) => {
                for mut borrowed in [(); QUEUES].map(|()| self.borrow_queue()) {
                    borrowed.queue().release_memory();
                }
                self.resident.clear();
                self.guides.clear();
                attempt(self)
            }
            result => result,
        }
    }

    fn place(&mut self, pack: &Pack, pulse: Pulse) -> Result<(Kernels, Placed), Fault> {
        if least_bytes(pack) > self.memory_bytes {
            let (needs, has) = (HumanBytes(least_bytes(pack)), HumanBytes(self.memory_bytes));
            let message = format!("the scene needs {needs} of device memory, and the card has {has}");
            let cure = "use smaller textures, fewer triangles, a larger card or --devices cpu";
            return Err(Fault::new(FaultKind::OutOfMemory, FaultClass::TooLarge, message).with_detail(cure));
        }
        Ok((self.library.kernels(pack.frame.features, pulse)?, self.resident.place(pack, pulse)?))
    }

    /// A lack of room for what a pack cannot do without means that another program has the memory.
    fn blame_others(&self, fault: Fault, pack: &Pack) -> Fault {
        let (Some(OUT_OF_MEMORY), Ok(free)) = (fault.code, self.context.free_bytes()) else { return fault };
        let [needs, free, has] =
            [least_bytes(pack), (free + self.resident.bytes()) as u64, self.memory_bytes].map(HumanBytes);
        let detail = format!("the scene needs {needs} of device memory, and only {free} of the card's {has} is free");
        Fault { class: FaultClass::Busy, ..fault.with_detail(detail) }
    }

    fn prepare(
        &mut self,
        pack: &Arc<Pack>,
        units: &[Unit],
        options: LaunchOptions,
        pulse: Pulse,
    ) -> Result<Prepared, Fault> {
        self.context.bind()?;
        self.with_room(|cuda| {
            let (kernels, placed) = cuda.place(pack, pulse).map_err(|fault| cuda.blame_others(fault, pack))?;
            let guide =
                cuda.guides.of(pack, &cuda.context).map(|it| (Arc::clone(&it.memory), Arc::clone(&it.checksum)));
            let (guide, checksum) = guide.map_err(|fault| cuda.blame_others(fault, pack))?;
            let scene =
                layout::Scene { frame: pack.frame, buffers: placed.addresses(), guide: guide.address, unused: 0 };
            let mut borrowed = cuda.borrow_queue();
            borrowed.pack = Some((placed, guide));
            let (queue, result_words) = (borrowed.queue(), result_words(pack, units));
            let room = Checks::room(&pack.frame, result_words.max(likely_result_words(pack)));
            let sums = queue.reserve_results(&cuda.context, room)?;
            let checks = Checks::new(scene, options, sums, result_words, checksum);
            let paths =
                units.iter().map(|unit| unit.paths()).sum::<u64>().max(pack.frame.guiding.training_paths.into());
            let reserved = queue.reserve_workspace(&cuda.context, &pack.frame, paths, cuda.capacity);
            let (workspace, capacity) = reserved.map_err(|fault| cuda.blame_others(fault, pack))?;
            let (drill, paths_left) = (kernel_drill(options.drill), queue.paths_left.address());
            let blank = Wave { scene, drill, workspace, sums, paths_left, capacity, ..Wave::zeroed() };
            let waves = Waves::new(blank, units);
            let spans = queue.upload_spans(&cuda.context, &waves.spans)?;
            Ok(Prepared { queue: borrowed, kernels, blank, waves, spans, checks })
        })
    }
}

fn fill_cache(gpu: &Gpu, sources: &[Source], programs: impl Iterator<Item = Program>) {
    let compilers: Vec<_> = sources.iter().filter_map(|source| Compiler::new(gpu, source.clone()).ok()).collect();
    let mut seen = HashSet::new();
    let programs: Vec<_> = programs.filter(|program| seen.insert(program.clone())).collect();
    let jobs: Vec<_> = programs.iter().flat_map(|program| compilers.iter().map(move |it| (it, program))).collect();
    compiler::compile_side_by_side(&jobs, compiler::cores());
}

/// The device memory without which a pack cannot be rendered.
fn least_bytes(pack: &Pack) -> u64 {
    let scene: usize = pack.buffers.iter().map(|buffer| buffer.bytes().len()).sum();
    (scene + guide_bytes(pack.frame.guiding) + QUEUES * workspace_bytes(&pack.frame, LEAST_CAPACITY)) as u64
}

impl Backend for Cuda {
    fn load(&mut self, pack: &Arc<Pack>, pulse: Pulse) -> Result<(), Fault> {
        // Allocating and pinning take as long as a launch, and so does the driver's first sight of a deep stack.
        for _ in 0..QUEUES {
            let mut launch = self.prepare(pack, &[], LaunchOptions::default(), pulse)?;
            let queue = launch.queue.queue();
            Waves::rehearse(launch.blank, &mut KernelStream { queue, kernels: &launch.kernels, first_half: None })?;
        }
        self.library.provide_for_any_scene();
        Ok(())
    }

    fn submit(
        &mut self,
        pack: &Arc<Pack>,
        units: &[Unit],
        options: LaunchOptions,
        pulse: Pulse,
    ) -> Result<Box<dyn Pending>, Fault> {
        match options.drill {
            Some(Drill::OutOfMemory) => drop(self.context.bind().and_then(|()| self.context.allocate(ABSURD_BYTES))?),
            Some(Drill::ContextLost) => drop(self.context.unbind().and_then(|()| self.context.allocate(1))?),
            _ => {}
        }
        let mut launch = self.prepare(pack, units, options, pulse)?;
        // Launches that started together would end together, and leave the card idle while both were collected.
        let (first_half, halfway) = crossbeam_channel::bounded(0);
        if let Some(previous) = self.halfway.replace(halfway) {
            let _ = previous.recv();
        }
        let queue = &*launch.queue.queue();
        let start = queue.stream.mark()?;
        match &mut self.guides.of(pack, &self.context)?.trained {
            Some(trained) => queue.stream.follow(trained)?,
            untrained => {
                let mut stream = KernelStream { queue, kernels: &launch.kernels, first_half: None };
                launch.checks.train(&launch.blank, &mut stream, pulse)?;
                *untrained = Some(queue.stream.mark()?);
            }
        }
        Ok(Box::new(launch.run(start, first_half, &self.clock)?))
    }
}
