//! Compiling into the cache while a card renders.
//!
//! The process that does so outlives its job, or a script of short jobs would never get the kernels that they ask for.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cache;
use super::compiler::{Compiler, compile_side_by_side, cores};
use crate::device::child;
use crate::kernel::program::Program;

pub const BACKGROUND_COMMAND: &str = "__compile-ahead";

/// One that is killed, as for want of memory, is started again.
const ATTEMPTS: usize = 3;
const PATIENCE: Duration = Duration::from_secs(600);
const NICENESS: i32 = 10;

/// Those of one line take turns, so that many workers or unlike scenes do not fill the node with compilers.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Line {
    /// Every worker orders the same, so none waits for its turn.
    General,
    Special,
}

/// Returns at once. If they never reach the cache, the card only stays on slower kernels.
pub fn compile_in_background(line: Line, compiler: Compiler, programs: Vec<Program>) {
    let attempt = move || -> io::Result<bool> {
        let mut order = File::from(rustix::fs::memfd_create("order", rustix::fs::MemfdFlags::CLOEXEC)?);
        order.write_all(&serde_json::to_vec(&(line, &compiler, &programs))?)?;
        order.rewind()?;
        Ok(child::run_detached(BACKGROUND_COMMAND, order)?.success())
    };
    let insist = move || (0..ATTEMPTS).any(|_| attempt().is_ok_and(|has_succeeded| has_succeeded));
    let _ = std::thread::Builder::new().name("background".into()).spawn(insist);
}

/// The entry point of [`BACKGROUND_COMMAND`].
pub fn serve_background() -> io::Result<()> {
    child::detach()?;
    rustix::process::nice(NICENESS)?;
    let (line, compiler, programs): (Line, Compiler, Vec<Program>) = serde_json::from_reader(io::stdin().lock())?;
    let turn = match line {
        Line::General => cache::wait_for_turn("general", Duration::ZERO),
        Line::Special => cache::wait_for_turn("special", PATIENCE),
    };
    let _turn = match turn {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Err(error),
        turn => turn.ok(),
    };
    let jobs: Vec<_> = programs.iter().map(|program| (&compiler, program)).collect();
    let failure = compile_side_by_side(&jobs, cores().div_ceil(2)).into_iter().find_map(Result::err);
    failure.map_or(Ok(()), |fault| Err(io::Error::other(fault.to_string())))
}
