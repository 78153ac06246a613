//! A card, as the driver describes it.

use serde::{Deserialize, Serialize};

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
