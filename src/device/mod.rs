//! Finding devices, rendering on them, and what each of their errors means.
//!
//! The coordinator uses the plain data here. Whatever calls the NVIDIA driver runs in a child process.

mod ask;
mod backend;
pub mod child;
mod class;
mod cpu;
mod cuda;
mod drill;
mod enumerate;
mod fault;
mod gpu;
mod health;
mod integrity;
mod select;
mod xid;

pub use backend::{
    Backend, Finished, LAUNCH_BLOCKS, LAUNCH_PIXELS, LaunchOptions, Pending, likely_result_words, result_words,
};
pub use class::class_of_gpu;
pub use cuda::{
    BACKGROUND_COMMAND, COMPILE_COMMAND, Cuda, DEVICE_UNAVAILABLE, KernelChoice, MEMORY_TEST_COMMAND, MemoryTest,
    Source, serve_background, serve_compiler, serve_memory_test,
};
pub use drill::{Corruption, Drill, Drills, split_mix};
pub use enumerate::{ENUMERATE_COMMAND, GpuList, serve_enumeration};
pub use fault::{Fault, FaultClass, FaultKind};
pub use gpu::Gpu;
pub use health::{HEALTH_COMMAND, Health, serve_health};
pub use integrity::{Checksums, GuideChecksum};
pub use select::{Device, DeviceList, NoDevice, Selection};

use crate::kernel::wavefront::BEST_CAPACITY;

/// Opens a GPU, or with none the CPU, in this process.
pub fn open(gpu: Option<&Gpu>, threads: Option<usize>) -> Result<Box<dyn Backend>, Fault> {
    Ok(match gpu {
        Some(gpu) => Box::new(Cuda::open(gpu, Source::default(), KernelChoice::of_user()?, BEST_CAPACITY)?),
        None => Box::new(cpu::Cpu::open(threads)?),
    })
}
