//! The renderer in kernels/, as Rust sees it: its structs, its source for NVRTC, its build for the CPU, and the order
//! in which a GPU runs its stages.

pub mod host;
mod launch;
pub mod program;
mod stage;
pub mod training;
pub mod wavefront;

pub use launch::pixel_words;

/// Generated from kernels/layout, where each item is described.
#[allow(dead_code, reason = "some constants are for the kernels alone")]
#[allow(clippy::identity_op, reason = "the first feature is spelt as the others are")]
pub mod layout {
    include!(concat!(env!("OUT_DIR"), "/layout.rs"));
}

pub const SUM_WORDS: usize = layout::SUM_WORDS as usize;
pub const SLOT_COUNT: usize = layout::SLOT_COUNT as usize;

const _: () = assert!(layout::SUM_FRACTION_BITS == crate::film::FRACTION_BITS && SUM_WORDS == crate::film::BLOCK_WORDS);
const _: () = assert!(layout::ID_COUNT_BITS == crate::film::ids::ID_COUNT_BITS);

// Drivers before 530 allow a kernel 4 KiB of arguments.
const _: () = assert!(size_of::<layout::Wave>() <= 4096);
pub use stage::Stage;
