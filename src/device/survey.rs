//! Finding the node's GPUs. The driver is asked in a child under a timeout, and no context is opened.

use std::io::{self, BufRead, BufReader, Write};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::child::{self, Child};
use super::{Fault, cuda};

pub const SURVEY_COMMAND: &str = "__survey";

/// Timeouts are counted in slices this long, so that time spent suspended is not held against a child.
const SLICE: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gpu {
    /// The N of `cuda:N`, counted within the GPUs that this process may use.
    pub index: usize,
    /// `GPU-…` or `MIG-…`, as `nvidia-smi -L` prints it.
    pub uuid: String,
    pub name: String,
    pub memory_bytes: u64,
    /// The compute capability, as major and minor.
    pub capability: (u32, u32),
    /// The newest CUDA that the driver supports, as major and minor.
    pub driver: (u32, u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Survey {
    /// Those that the queue allows. Never empty.
    Gpus(Vec<Gpu>),
    /// The machine has no NVIDIA GPU, or all were hidden on purpose. The text says which.
    NoGpu(String),
    /// There are GPUs, but the driver did not list any.
    Failed(Fault),
}

impl Survey {
    /// Honours `CUDA_VISIBLE_DEVICES` and OpenCue's `CUE_GPU_CORES`.
    pub fn take(timeout: Duration) -> Self {
        let list = |environment: &[_]| ask(SURVEY_COMMAND, environment, timeout).unwrap_or_else(Self::Failed);
        let cores = std::env::var("CUE_GPU_CORES").unwrap_or_default().replace(' ', "");
        if cores.is_empty() {
            return list(&[]);
        }
        // OpenCue counts cards as `nvidia-smi` does.
        let booked = list(&[("CUDA_VISIBLE_DEVICES", &cores), ("CUDA_DEVICE_ORDER", "PCI_BUS_ID")]);
        match (booked, std::env::var_os("CUDA_VISIBLE_DEVICES")) {
            (Self::Gpus(booked), Some(_)) => list(&[]).within(&booked),
            (booked, _) => booked,
        }
    }

    fn within(self, booked: &[Gpu]) -> Self {
        let Self::Gpus(mut gpus) = self else { return self };
        gpus.retain(|gpu| booked.iter().any(|other| other.uuid == gpu.uuid));
        if gpus.is_empty() {
            return Self::Failed(Fault::unusable("CUDA_VISIBLE_DEVICES and CUE_GPU_CORES have no GPU in common"));
        }
        Self::Gpus(gpus)
    }

    /// What the driver says in this process.
    pub(super) fn here() -> Self {
        let no_gpu = || Self::NoGpu("no NVIDIA GPU found".into());
        if !cuda::driver_is_installed() {
            let missing = "there is an NVIDIA GPU, but no libcuda.so.1; install the driver's compute libraries";
            return if has_device_file() { Self::Failed(Fault::unusable(missing)) } else { no_gpu() };
        }
        let fault = match cuda::list_gpus() {
            Ok(gpus) if !gpus.is_empty() => return Self::Gpus(gpus),
            Ok(_) => Fault::cuda(cuda::NO_DEVICE),
            Err(fault) => fault,
        };
        match (fault.code, std::env::var("CUDA_VISIBLE_DEVICES").as_deref()) {
            (Some(cuda::NO_DEVICE), Ok("" | "-1" | "NoDevFiles")) => {
                Self::NoGpu("CUDA_VISIBLE_DEVICES hides every GPU".into())
            }
            (Some(cuda::NO_DEVICE), Ok(visible)) => {
                Self::Failed(fault.with_detail(format!("the queue allows only `{visible}`, which names no GPU")))
            }
            (Some(cuda::NO_DEVICE | cuda::STUB_LIBRARY), _) if !has_device_file() && !has_pci_card() => no_gpu(),
            _ => Self::Failed(fault),
        }
    }
}

fn has_device_file() -> bool {
    let is_card = |name: &str| name.strip_prefix("nvidia").is_some_and(|number| number.parse::<u32>().is_ok());
    std::fs::read_dir("/dev").into_iter().flatten().flatten().any(|file| is_card(&file.file_name().to_string_lossy()))
}

/// Sees a card whose kernel module did not load, as happens after a kernel upgrade.
fn has_pci_card() -> bool {
    std::fs::read_dir("/sys/bus/pci/devices").into_iter().flatten().flatten().any(|device| {
        let read = |name| std::fs::read_to_string(device.path().join(name)).unwrap_or_default();
        read("vendor").trim() == "0x10de" && read("class").starts_with("0x03")
    })
}

/// Runs a child that [`answer`]s with one line.
pub(super) fn ask<T: DeserializeOwned>(
    subcommand: &str,
    environment: &[(&str, &str)],
    timeout: Duration,
) -> Result<T, Fault> {
    let broken = |error: io::Error| Fault::crash(format!("cannot ask the driver: {error}"));
    let mut child = Child::spawn(subcommand, environment).map_err(broken)?;
    let socket = child.socket();
    socket.set_read_timeout(Some(SLICE)).map_err(broken)?;
    let (mut reader, mut line) = (BufReader::new(&*socket), Vec::new());
    for _ in 0..=timeout.as_millis() / SLICE.as_millis() {
        match reader.read_until(b'\n', &mut line) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            _ => return serde_json::from_slice(&line).map_err(|_| child.post_mortem(false)),
        }
    }
    Err(Fault::hang(timeout))
}

/// The body of a child that was [`ask`]ed something.
pub(super) fn answer<T: Serialize>(find_out: impl FnOnce() -> T) -> io::Result<()> {
    let mut socket = child::attach()?;
    socket.write_all(format!("{}\n", serde_json::to_string(&find_out())?).as_bytes())
}

/// The entry point of [`SURVEY_COMMAND`].
pub fn serve_survey() -> io::Result<()> {
    answer(Survey::here)
}
