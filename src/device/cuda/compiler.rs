//! The kernels' source to machine code for one card, by way of the cache.

use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

use super::cache::Cache;
use super::nvrtc::{Nvrtc, Target};
use crate::device::backend::Pulse;
use crate::device::{Fault, Gpu};
use crate::kernel::layout::Features;
use crate::kernel::source;

/// A compiler reports no progress, so it is trusted for this many beats, ten minutes in all.
const BEAT: Duration = Duration::from_millis(50);
const MAX_BEATS: usize = 12_000;

/// What to compile. The default is the kernels in the binary, as they are.
#[derive(Clone, Debug)]
pub struct Source {
    /// Each file's name, as `#include` spells it, and its text.
    pub files: Vec<(String, String)>,
    pub extra_options: Vec<String>,
}

impl Default for Source {
    fn default() -> Self {
        let files = source::FILES.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        Self { files, extra_options: Vec::new() }
    }
}

pub struct Compiler {
    nvrtc: Nvrtc,
    target: Target,
    source: Source,
}

impl Compiler {
    pub fn new(gpu: &Gpu, source: Source) -> Result<Self, Fault> {
        let (nvrtc, target) = Nvrtc::find(gpu)?;
        Ok(Self { nvrtc, target, source })
    }

    /// The CUBIN or the PTX of the file `main`, for a scene with these features.
    pub fn cubin(&self, main: &str, features: Features, pulse: Pulse) -> Result<Vec<u8>, Fault> {
        let options = self.options(features);
        let (cache, key) = (Cache::usual(), self.key(main, &options));
        if let Some(cubin) = cache.get(key) {
            return Ok(cubin);
        }
        let compile = || self.nvrtc.compile(main, &self.source.files, &options, self.target);
        with_heartbeat(pulse, compile).inspect(|cubin| cache.put(key, cubin))
    }

    /// Runs `load`, which hands what was compiled to the driver. For PTX that takes as long as a compilation.
    pub fn loading<T>(&self, pulse: Pulse, load: impl FnOnce() -> T) -> T {
        match self.target {
            Target::Cubin(_) => load(),
            Target::Ptx(_) => with_heartbeat(pulse, load),
        }
    }

    fn options(&self, features: Features) -> Vec<String> {
        let architecture = format!("--gpu-architecture={}", self.target);
        // The assembler takes most of the time, and can give each kernel a core. Early releases of 12 cannot.
        let threads = (self.nvrtc.version >= 13).then(|| "--ptxas-options=--split-compile=0".into());
        [source::options(features), vec![architecture], Vec::from_iter(threads), self.source.extra_options.clone()]
            .concat()
    }

    fn key(&self, main: &str, options: &[String]) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        let compiler = format!("{} {}", self.nvrtc.version, self.nvrtc.file_bytes);
        let files = self.source.files.iter().flat_map(|(name, text)| [name, text]);
        for part in files.chain(options).map(String::as_str).chain([main, &compiler]) {
            hasher.update(part.as_bytes()).update(&[0]);
        }
        hasher.finalize()
    }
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
    use rayon::prelude::*;

    use super::*;
    use crate::kernel::layout::FEATURE_INSTANCES;
    use crate::kernel::wavefront::Stage;

    #[test]
    #[ignore = "needs NVRTC; run scripts/setup/get_nvrtc.sh 13"]
    fn nvrtc_compiles_every_kernel_with_no_features_and_with_all() {
        let stages = Stage::ALL.map(Stage::kernel_name);
        let variants: [(_, _, _, &[&str]); 4] = [
            (source::MAIN, (9, 0), 0, &stages),
            (source::MAIN, (9, 0), Features::MAX, &stages),
            (source::MAIN, (7, 5), FEATURE_INSTANCES, &stages),
            ("memory_test.cu", (9, 0), 0, &["memory_pass"]),
        ];
        variants.into_par_iter().for_each(|(main, capability, features, kernels)| {
            let gpu = Gpu { capability, driver: (13, 0), ..Gpu::default() };
            let compiler = Compiler::new(&gpu, Source::default()).unwrap();
            let compiled =
                compiler.nvrtc.compile(main, &compiler.source.files, &compiler.options(features), compiler.target);
            let cubin = compiled.unwrap_or_else(|fault| panic!("{fault}"));
            assert!(cubin.starts_with(b"\x7fELF"));
            for section in kernels.iter().map(|kernel| format!(".text.{kernel}\0")) {
                assert!(cubin.windows(section.len()).any(|bytes| bytes == section.as_bytes()), "no {section}");
            }
        });
    }

    #[test]
    #[ignore = "needs NVRTC; run scripts/setup/get_nvrtc.sh 13"]
    fn a_card_newer_than_nvrtc_gets_ptx_whose_arithmetic_the_driver_may_not_fuse() {
        let gpu = Gpu { capability: (99, 0), driver: (99, 0), ..Gpu::default() };
        let Compiler { nvrtc, target, source } = &Compiler::new(&gpu, Source::default()).unwrap();
        assert!(matches!(target, Target::Ptx(90..)));
        let options = [source::options(0), vec![format!("--gpu-architecture={target}")]].concat();
        let ptx = String::from_utf8(nvrtc.compile(source::MAIN, &source.files, &options, *target).unwrap()).unwrap();
        assert!(ptx.ends_with('\0') && ptx.contains("mul.rn.f32"));
        Stage::ALL.iter().for_each(|stage| assert!(ptx.contains(&format!(".entry {}(", stage.kernel_name()))));
        // Without a rounding mode, these may become a fused multiply-add.
        ["mul.f32", "add.f32", "sub.f32"]
            .iter()
            .for_each(|loose| assert!(!ptx.contains(&format!("\t{loose}")), "{loose}"));
    }
}
