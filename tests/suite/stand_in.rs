//! A node with stand-in GPUs: tests/stand_in built as the driver, NVRTC and NVML, and the files that steer them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::support::{Run, Running, Studio, build_library, files_under};

/// Builds the one library that plays all three parts, and returns the folder that has it under each name.
fn libraries() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let mut inputs = [files_under(&root.join("tests/stand_in")), files_under(&root.join("kernels"))].concat();
        inputs.sort();
        let mut hasher = blake3::Hasher::new();
        for input in inputs {
            hasher.update(&fs::read(input).unwrap());
        }
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join(format!("stand-in-{:.12}", hasher.finalize().to_hex().as_str()));
        if !folder.exists() {
            let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
            // The kernels' bits depend on these options.
            let mut arguments: Vec<_> = env!("KERNEL_COMPILER").split('\t').skip(1).collect();
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("fma") {
                arguments.push("-mfma");
            }
            arguments.extend([
                "-O1",
                "-w",
                "tests/stand_in/cuda.cpp",
                "tests/stand_in/kernels.cpp",
                "tests/stand_in/tools.cpp",
            ]);
            build_library(&draft.path().join("libcuda.so"), arguments);
            for name in ["libnvrtc.so.12", "libnvrtc.so.13", "libnvidia-ml.so.1"] {
                fs::hard_link(draft.path().join("libcuda.so"), draft.path().join(name)).unwrap();
            }
            // Another run of the tests may have won the race.
            assert!(fs::rename(draft.path(), &folder).is_ok() || folder.exists());
        }
        folder
    })
}

/// Dropping it fails the test if the driver was misused.
pub struct Rig {
    pub studio: Studio,
}

impl Rig {
    /// With `job.yaml`, which renders two frames in some dozens of launches into `out`.
    pub fn with_gpus(count: u64) -> Rig {
        let rig = Rig { studio: Studio::new() };
        rig.studio.job("job.yaml", "frames: 1-2\nsamples: 16\ntile_size: 16\noutput: out/#.exr");
        rig.set("gpus", count);
        rig
    }

    pub fn uuid(card: u32) -> String {
        format!("GPU-{}", [4, 2, 2, 2, 6].map(|bytes| format!("a{card}").repeat(bytes)).join("-"))
    }

    /// Puts a CUDA 12 toolkit of its own in `folder`, whose NVRTC has no architecture after `newest`.
    pub fn toolkit(&self, folder: &str, minor: u64, newest: u64) -> PathBuf {
        self.studio.write(format!("{folder}/libnvrtc.so.12"), fs::read(libraries().join("libcuda.so")).unwrap());
        self.studio.write(format!("{folder}/libnvrtc-builtins.so.12.{minor}"), "");
        self.set(&format!("{folder}-minor"), minor);
        self.set(&format!("{folder}-newest"), newest);
        self.studio.path(folder)
    }

    /// Changes a setting of the stand-in, also while it runs.
    pub fn set(&self, name: &str, value: u64) {
        let draft = self.studio.write("driver/draft", value.to_string());
        fs::rename(draft, self.studio.path("driver").join(name)).unwrap();
    }

    /// The numbers logged under `what`, such as the card of each `context` that was opened.
    pub fn log(&self, what: &str) -> Vec<u64> {
        let log = fs::read_to_string(self.studio.path("driver/log")).unwrap_or_default();
        log.lines().filter_map(|line| line.strip_prefix(what)?.trim().parse().ok()).collect()
    }

    pub fn cached_kernels(&self) -> usize {
        files_under(&self.studio.path(".."))
            .iter()
            .filter(|path| path.extension().is_some_and(|it| it == "cubin"))
            .count()
    }

    pub fn plug_in(&self, mut command: Command) -> Command {
        command.env("LD_LIBRARY_PATH", libraries()).env("TILEFARM_NVRTC", libraries());
        // Or a compiler might outlive the test.
        command.env("TILEFARM_KERNELS", "special");
        command.env("STAND_IN_DIR", self.studio.path("driver"));
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.plug_in(self.studio.command(arguments))
    }

    pub fn render_command(&self, arguments: &str) -> Command {
        self.command(&format!("render job.yaml --progress json --launch-samples 1024 {arguments}"))
    }

    pub fn start(&self, arguments: &str) -> Running {
        Running::start(&mut self.render_command(arguments))
    }

    pub fn render(&self, arguments: &str) -> Run {
        self.start(arguments).finish()
    }

    /// Asserts that the frames in `out` have the pixels that the CPU device gives, with `arguments`.
    #[track_caller]
    pub fn assert_right_pixels(&self, arguments: &str) {
        self.studio.render(&format!("job.yaml --output cpu/#.exr {arguments}")).succeeds();
        for name in self.studio.files("cpu").keys() {
            assert!(self.studio.exr(&format!("out/{name}")) == self.studio.exr(&format!("cpu/{name}")), "{name}");
        }
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.log("misuse").is_empty(), "misuse at lines {:?}", self.log("misuse"));
    }
}
