//! The kernels' source to machine code for one card, by way of the cache.
//!
//! NVRTC's threads wait for each other, so each program is compiled in a process of its own.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::cache::{self, Cache};
use super::nvrtc::{Nvrtc, Target};
use crate::device::backend::Pulse;
use crate::device::child::{self, Child};
use crate::device::{Fault, Gpu};
use crate::kernel::program::{self, Program};

pub const COMPILE_COMMAND: &str = "__compile";

/// A compiler reports no progress, so it is trusted for this many beats, ten minutes in all.
const BEAT: Duration = Duration::from_millis(50);
const MAX_BEATS: usize = 12_000;
/// Each takes up to a gigabyte.
const MOST_PROCESSES: usize = 16;
/// How long another process that compiles the same program is waited for.
const TWIN_PATIENCE: Duration = Duration::from_secs(90);

/// What to compile. The default is the kernels in the binary, as they are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    /// Each file's name, as `#include` spells it, and its text.
    pub files: Vec<(String, String)>,
    pub extra_options: Vec<String>,
}

impl Default for Source {
    fn default() -> Self {
        let files = program::FILES.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        Self { files, extra_options: Vec::new() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Compiler {
    nvrtc: Nvrtc,
    target: Target,
    source: Source,
    /// Of all three.
    digest: [u8; blake3::OUT_LEN],
}

impl Compiler {
    pub fn new(gpu: &Gpu, source: Source) -> Result<Self, Fault> {
        let (nvrtc, target) = Nvrtc::find(gpu)?;
        let mut hasher = blake3::Hasher::new();
        let compiler = format!("{} {} {target}", nvrtc.version, nvrtc.file_bytes);
        let files = source.files.iter().flat_map(|(name, text)| [name, text]);
        for part in files.chain(&source.extra_options).chain([&compiler]) {
            hasher.update(part.as_bytes()).update(&[0]);
        }
        Ok(Self { nvrtc, target, source, digest: hasher.finalize().into() })
    }

    /// Its CUBIN or its PTX, if that has been compiled.
    pub fn cached(&self, program: &Program) -> Option<Vec<u8>> {
        Cache::usual().get(self.key(program))
    }

    /// Whether the cache has an entry for it, sound or not.
    pub fn has(&self, program: &Program) -> bool {
        Cache::usual().has(self.key(program))
    }

    /// The CUBIN or the PTX of each.
    pub fn compile(&self, programs: &[Program], pulse: Pulse) -> Result<Vec<Vec<u8>>, Fault> {
        if programs.is_empty() {
            return Ok(Vec::new());
        }
        let jobs: Vec<_> = programs.iter().map(|program| (self, program)).collect();
        with_heartbeat(pulse, || compile_side_by_side(&jobs, cores())).into_iter().collect()
    }

    /// Runs `load`, which hands what was compiled to the driver. For PTX that takes as long as a compilation.
    pub fn loading<T>(&self, pulse: Pulse, load: impl FnOnce() -> T) -> T {
        match self.target {
            Target::Cubin(_) => load(),
            Target::Ptx(_) => with_heartbeat(pulse, load),
        }
    }

    fn compile_in_child(&self, program: &Program) -> Result<Vec<u8>, Fault> {
        let broken = |error: io::Error| Fault::crash(format!("cannot start the compiler: {error}"));
        let mut child = Child::spawn(COMPILE_COMMAND, &[]).map_err(broken)?;
        let order = serde_json::to_vec(&(self, program)).map_err(|error| broken(error.into()))?;
        child.send(move |mut socket| socket.write_all(&order).and_then(|()| socket.write_all(b"\n")));
        let socket = child.socket();
        let (mut answer, mut line) = (BufReader::new(&*socket), Vec::new());
        let read = answer.read_until(b'\n', &mut line).ok();
        let length: Option<Result<usize, Fault>> = read.and_then(|_| serde_json::from_slice(&line).ok());
        let mut cubin = vec![0; length.ok_or_else(|| child.post_mortem(false))??];
        answer.read_exact(&mut cubin).map(|()| cubin).map_err(|_| child.post_mortem(false))
    }

    fn compile_here(&self, program: &Program) -> Result<Vec<u8>, Fault> {
        let options = [program.options(), vec![format!("--gpu-architecture={}", self.target)]].concat();
        let options = [options, self.source.extra_options.clone()].concat();
        self.nvrtc.compile(&program.file(), &self.source.files, &options, self.target)
    }

    fn key(&self, program: &Program) -> blake3::Hash {
        blake3::keyed_hash(&self.digest, format!("{} {}", program.name, program.options().join(" ")).as_bytes())
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Begins them in order, up to `processes` at a time, and gives the results in that order.
pub fn compile_side_by_side(jobs: &[(&Compiler, &Program)], processes: usize) -> Vec<Result<Vec<u8>, Fault>> {
    let compile = |(place, &(compiler, program)): (usize, &(&Compiler, &Program))| {
        (place, compiler.cached(program).map_or_else(|| compiler.compile_in_child(program), Ok))
    };
    let threads = processes.min(jobs.len()).clamp(1, MOST_PROCESSES);
    let mut results: Vec<_> = match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => pool.install(|| jobs.iter().enumerate().par_bridge().map(compile).collect()),
        Err(error) => return vec![Err(Fault::crash(format!("cannot start a thread: {error}")))],
    };
    results.sort_by_key(|&(place, _)| place);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The entry point of [`COMPILE_COMMAND`].
pub fn serve_compiler() -> io::Result<()> {
    let (mut socket, mut line) = (child::attach()?, Vec::new());
    BufReader::new(&socket).read_until(b'\n', &mut line)?;
    let (compiler, program): (Compiler, Program) = serde_json::from_slice(&line)?;
    let key = compiler.key(&program);
    // A node's workers all ask for the same programs at once.
    let turn = cache::wait_for_turn(&key.to_hex(), TWIN_PATIENCE);
    let compile = || compiler.compile_here(&program).inspect(|cubin| Cache::usual().put(key, cubin));
    let cubin = compiler.cached(&program).map_or_else(compile, Ok);
    drop(turn);
    socket.write_all(format!("{}\n", serde_json::to_string(&cubin.as_ref().map(Vec::len))?).as_bytes())?;
    socket.write_all(&cubin.unwrap_or_default())
}

fn with_heartbeat<T>(pulse: Pulse, work: impl FnOnce() -> T) -> T {
    let (working, ended) = crossbeam_channel::bounded::<()>(0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let still_going = |_: &usize| ended.recv_timeout(BEAT) == Err(RecvTimeoutError::Timeout);
            (0..MAX_BEATS).take_while(still_going).for_each(|_| pulse());
        });
        let _working = working;
        work()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Stage;
    use crate::kernel::layout::{FEATURE_GRAPHS, FEATURE_INSTANCES, FEATURE_VOLUMES};

    fn assert_compiles(capability: (u32, u32), programs: impl Iterator<Item = Program>) {
        let gpu = Gpu { capability, driver: (13, 0), ..Gpu::default() };
        let compiler = Compiler::new(&gpu, Source::default()).unwrap();
        for program in programs {
            let cubin = compiler.compile_here(&program).unwrap_or_else(|fault| panic!("{fault}"));
            let section = format!(".text.{}\0", program.name);
            assert!(cubin.starts_with(b"\x7fELF"));
            assert!(cubin.windows(section.len()).any(|bytes| bytes == section.as_bytes()), "no {section}");
        }
    }

    #[test]
    #[ignore = "needs NVRTC; run scripts/setup/get_nvrtc.sh 13"]
    fn nvrtc_compiles_every_kernel() {
        // The front end reads all the source whatever the features, and a general kernel for graphs takes minutes.
        let special = Stage::ALL.into_iter().map(|stage| Program::special(stage, FEATURE_GRAPHS | FEATURE_VOLUMES));
        assert_compiles((9, 0), special.chain([Program::for_any_scene("memory_pass")]));
        assert_compiles(
            (9, 0),
            [Stage::Shade, Stage::Trace].into_iter().flat_map(|it| Program::general(it, 0).take(1)),
        );
        assert_compiles((7, 5), Stage::needed_by(0).map(|stage| Program::special(stage, FEATURE_INSTANCES)));
    }

    #[test]
    #[ignore = "needs NVRTC; run scripts/setup/get_nvrtc.sh 13"]
    fn a_card_newer_than_nvrtc_gets_ptx_whose_arithmetic_the_driver_may_not_fuse() {
        let gpu = Gpu { capability: (99, 0), driver: (99, 0), ..Gpu::default() };
        let compiler = Compiler::new(&gpu, Source::default()).unwrap();
        assert!(matches!(compiler.target, Target::Ptx(90..)));
        let of_stage = |stage| String::from_utf8(compiler.compile_here(&Program::special(stage, 0)).unwrap()).unwrap();
        let ptx = Stage::ALL.map(of_stage).concat();
        assert!(ptx.ends_with('\0') && ptx.contains("mul.rn.f32"));
        Stage::ALL.iter().for_each(|stage| assert!(ptx.contains(&format!(".entry {}(", stage.kernel_name()))));
        // Without a rounding mode, these may become a fused multiply-add.
        ["mul.f32", "add.f32", "sub.f32"]
            .iter()
            .for_each(|loose| assert!(!ptx.contains(&format!("\t{loose}")), "{loose}"));
    }
}
