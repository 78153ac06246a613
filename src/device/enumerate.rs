//! Finding the node's GPUs. The driver is asked in a child under a timeout, and no context is opened.

use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ask::{answer, ask};
use super::{Fault, Gpu, cuda};

pub const ENUMERATE_COMMAND: &str = "__enumerate";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GpuList {
    /// Those that the queue allows. Never empty.
    Gpus(Vec<Gpu>),
    /// The machine has no NVIDIA GPU, or all were hidden on purpose. The text says which.
    NoGpu(String),
    /// There are GPUs, but the driver did not list any.
    Failed(Fault),
}

impl GpuList {
    /// Honours `CUDA_VISIBLE_DEVICES` and OpenCue's `CUE_GPU_CORES`.
    pub fn enumerate(timeout: Duration) -> Self {
        let list = |environment: &[_]| ask(ENUMERATE_COMMAND, environment, timeout).unwrap_or_else(Self::Failed);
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

pub(super) fn has_card_without_driver() -> bool {
    has_pci_card() && !has_device_file()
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

/// The entry point of [`ENUMERATE_COMMAND`].
pub fn serve_enumeration() -> io::Result<()> {
    answer(GpuList::here)
}
