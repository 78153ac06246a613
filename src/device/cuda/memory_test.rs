//! The burn-in's test of a card's memory: patterns written over all that is free, then read back.

use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::api::Context;
use super::compiler::{Compiler, Source};
use super::driver::{self, OUT_OF_MEMORY};
use crate::device::ask::{answer, ask};
use crate::device::{Fault, Gpu};
use crate::kernel::layout::MemoryPass;
use crate::kernel::program::Program;

pub const MEMORY_TEST_COMMAND: &str = "__memory-test";

/// Each kernel covers this much, so none is long enough for a display's watchdog.
const BLOCK_BYTES: usize = 1 << 30;

/// Patterns and strides: every bit both ways, neighbours opposed, and each word distinct along with its complement.
const PASSES: [(u64, u64); 6] = [
    (0, 0),
    (u64::MAX, 0),
    (0x5555_5555_5555_5555, 0),
    (0xaaaa_aaaa_aaaa_aaaa, 0),
    (0, 0x9e37_79b9_7f4a_7c15),
    (u64::MAX, 0x9e37_79b9_7f4a_7c15_u64.wrapping_neg()),
];

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MemoryTest {
    pub bytes: u64,
    pub wrong_words: u64,
}

impl MemoryTest {
    /// Tests nine tenths of the card's free memory, in a child.
    pub fn run(gpu: &Gpu, timeout: Duration) -> Result<Self, Fault> {
        ask(MEMORY_TEST_COMMAND, &[("CUDA_VISIBLE_DEVICES", &gpu.uuid)], timeout)?
    }

    fn here() -> Result<Self, Fault> {
        let gpu = driver::list_gpus()?.pop().ok_or_else(|| Fault::cuda(driver::NO_DEVICE))?;
        let program = [Program::for_any_scene("memory_pass")];
        let cubins = Compiler::new(&gpu, Source::default())?.compile(&program, &|| ())?;
        let context = Context::open(&gpu)?;
        let kernel = context.kernel(&cubins[0], &program[0].name)?;
        let (stream, errors, mut count) = (context.stream()?, context.allocate(8)?, context.pin(8)?);
        stream.upload(&errors, 0, &[0; 8])?;

        let (mut blocks, mut left) = (Vec::new(), context.free_bytes()? / 80 * 72);
        while left > 0 {
            match context.allocate(left.min(BLOCK_BYTES)) {
                Err(fault) if fault.code == Some(OUT_OF_MEMORY) && !blocks.is_empty() => break,
                block => blocks.push(block?),
            }
            left = left.saturating_sub(BLOCK_BYTES);
        }
        for (pattern, stride) in PASSES {
            // All is written before any is read, or the cache would answer for the memory.
            for (errors, block) in
                [0, errors.address].into_iter().flat_map(|errors| blocks.iter().map(move |block| (errors, block)))
            {
                let pass = MemoryPass { start: block.address, words: block.bytes as u64 / 8, pattern, stride, errors };
                // SAFETY: that is the kernel's argument, and freeing memory waits for the kernels that use it.
                unsafe { stream.launch(&kernel, &pass) }?;
            }
        }
        // SAFETY: the count is read only after the wait that follows.
        unsafe { stream.download(&mut count, &errors, 8) }?;
        stream.mark()?.wait()?;
        Ok(Self { bytes: blocks.iter().map(|block| block.bytes as u64).sum(), wrong_words: count.words(1)[0] })
    }
}

/// The entry point of [`MEMORY_TEST_COMMAND`].
pub fn serve_memory_test() -> io::Result<()> {
    answer(MemoryTest::here)
}
