//! The renderer in kernels/, as Rust sees it: its structs, its source for NVRTC, its build for the CPU, and the order
//! in which a GPU runs its stages.

pub mod host;
pub mod source;
pub mod training;
pub mod wavefront;

/// Generated from kernels/layout, where each item is described.
#[allow(dead_code, reason = "some constants are for the kernels alone")]
pub mod layout {
    include!(concat!(env!("OUT_DIR"), "/layout.rs"));
}

pub const SUM_WORDS: usize = layout::SUM_WORDS as usize;
pub const SLOT_COUNT: usize = layout::SLOT_COUNT as usize;

const _: () = assert!(layout::SUM_FRACTION_BITS == crate::film::FRACTION_BITS && SUM_WORDS == crate::film::BLOCK_WORDS);
const _: () = assert!(layout::ID_COUNT_BITS == crate::film::ids::ID_COUNT_BITS);

/// The length of one pixel's result.
pub fn pixel_words(frame: &layout::Frame) -> usize {
    frame.passes.blocks as usize * SUM_WORDS
}
