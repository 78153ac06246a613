//! What went wrong on a device, and what kind of cure it needs.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What happened, under the names that events and `--inject` use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    IllegalAddress,
    Trap,
    Hang,
    OutOfMemory,
    ContextLost,
    Busy,
    Corrupt,
    Crash,
    Other,
}

impl FaultKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::IllegalAddress => "illegal-address",
            Self::Trap => "trap",
            Self::Hang => "hang",
            Self::OutOfMemory => "out-of-memory",
            Self::ContextLost => "context-lost",
            Self::Busy => "busy",
            Self::Corrupt => "corrupt",
            Self::Crash => "crash",
            Self::Other => "other",
        }
    }
}

/// The least that can cure a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FaultClass {
    /// The worker is still good: try again, asking for less.
    Resources,
    /// The context is gone, and a new one in the same process works.
    Context,
    /// The process is lost.
    Sticky,
    /// The process is lost too, but for want of the host's memory or to a kill, so no one pixel can be to blame.
    Starved,
    /// Another program has the device or its memory. Drop the worker, and start another later.
    Busy,
    /// This pack can never fit on this device. The worker is still good for others.
    TooLarge,
    /// The node lacks something, such as NVRTC or a recent driver. Waiting will not help, and the card is not to blame.
    Unusable,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub class: FaultClass,
    /// The driver's error code, if the fault came from CUDA.
    pub code: Option<u32>,
    /// A few words, such as "illegal address".
    pub meaning: String,
    /// Where it happened or what to do about it, if that adds anything.
    pub detail: Option<String>,
}

impl Fault {
    pub fn new(kind: FaultKind, class: FaultClass, meaning: impl Into<String>) -> Self {
        Self { kind, class, code: None, meaning: meaning.into(), detail: None }
    }

    /// Classes a driver error. An unknown code counts as sticky, since a fresh process is always safe.
    pub fn cuda(code: u32) -> Self {
        use {FaultClass as Class, FaultKind as Kind};
        let (kind, class, meaning) = match code {
            2 => (Kind::OutOfMemory, Class::Resources, "out of memory"),
            701 => (Kind::OutOfMemory, Class::Resources, "too many resources asked for a launch"),
            720 => (Kind::OutOfMemory, Class::Resources, "cooperative launch too large"),
            201 => (Kind::ContextLost, Class::Context, "invalid context"),
            709 => (Kind::ContextLost, Class::Context, "context is destroyed"),
            46 => (Kind::Busy, Class::Busy, "device is busy or unavailable"),
            802 => (Kind::Busy, Class::Busy, "system not ready; is nvidia-fabricmanager running?"),
            807 => (Kind::Busy, Class::Busy, "the MPS server is not ready"),
            808 => (Kind::Busy, Class::Busy, "the MPS server has no room for another client"),
            809 => (Kind::Busy, Class::Busy, "the MPS server has no connection left"),
            34 => (Kind::Other, Class::Unusable, "libcuda is the toolkit's stub; take `stubs` off LD_LIBRARY_PATH"),
            35 | 36 => (Kind::Other, Class::Unusable, "the NVIDIA driver is too old; update it"),
            209 => (Kind::Other, Class::Unusable, "the compiled kernels do not suit this card"),
            218 | 222 => (Kind::Other, Class::Unusable, "the driver refuses this NVRTC's PTX; update the driver"),
            221 | 223 => (Kind::Other, Class::Unusable, "the driver's PTX compiler is missing or switched off"),
            803 => (Kind::Other, Class::Unusable, "libcuda does not match the kernel module; reboot the node"),
            804 => (Kind::Other, Class::Unusable, "this card does not support CUDA's compatibility package"),
            700 => (Kind::IllegalAddress, Class::Sticky, "illegal address"),
            716 => (Kind::IllegalAddress, Class::Sticky, "misaligned address"),
            717 => (Kind::IllegalAddress, Class::Sticky, "invalid address space"),
            702 => (Kind::Hang, Class::Sticky, "launch timed out"),
            710 => (Kind::Trap, Class::Sticky, "assertion in a kernel"),
            715 => (Kind::Trap, Class::Sticky, "illegal instruction"),
            719 => (Kind::Trap, Class::Sticky, "launch failed"),
            _ => (Kind::Other, Class::Sticky, other_meaning(code)),
        };
        Self { code: Some(code), ..Self::new(kind, class, meaning) }
    }

    /// A worker gave no sign of life for this long.
    pub fn hang(silence: Duration) -> Self {
        Self::new(FaultKind::Hang, FaultClass::Sticky, format!("no answer for {:.1} s", silence.as_secs_f64()))
    }

    /// A result lost an audit.
    pub fn corrupt() -> Self {
        Self::new(FaultKind::Corrupt, FaultClass::Sticky, "wrong result")
    }

    pub fn crash(meaning: impl Into<String>) -> Self {
        Self::new(FaultKind::Crash, FaultClass::Sticky, meaning)
    }

    pub fn unusable(meaning: impl Into<String>) -> Self {
        Self::new(FaultKind::Other, FaultClass::Unusable, meaning)
    }

    pub fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}

fn other_meaning(code: u32) -> &'static str {
    match code {
        1 => "invalid value",
        3 => "the driver could not initialise",
        4 => "the driver is shutting down",
        100 => "no such device; it may have fallen off the bus",
        101 => "invalid device",
        200 => "invalid kernel image",
        214 => "uncorrectable ECC error",
        220 => "uncorrectable NVLink error",
        226 => "an error that the GPU contained",
        304 => "a system call failed in the driver",
        400 => "invalid handle",
        500 => "kernel not found",
        714 => "hardware stack error",
        718 => "invalid program counter",
        721 => "tensor memory leak",
        810 => "the MPS server ended this client",
        911 => "an external device failed",
        _ => "unknown error",
    }
}

/// Reads as `illegal address (700)`, then the detail after a colon.
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.meaning)?;
        if let Some(code) = self.code {
            write!(f, " ({code})")?;
        }
        self.detail.iter().try_for_each(|detail| write!(f, ": {detail}"))
    }
}

impl std::error::Error for Fault {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_classed_by_their_cure_and_unknown_ones_are_sticky() {
        let classes: [(&[u32], _); 5] = [
            (
                &[214, 220, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911, 999, 4321],
                FaultClass::Sticky,
            ),
            (&[2, 701, 720], FaultClass::Resources),
            (&[201, 709], FaultClass::Context),
            (&[46, 802, 807, 808, 809], FaultClass::Busy),
            (&[209, 218, 221, 222, 223], FaultClass::Unusable),
        ];
        for (codes, class) in classes {
            for &code in codes {
                assert_eq!(Fault::cuda(code).class, class, "code {code}");
            }
        }
        assert_eq!(Fault::cuda(700).to_string(), "illegal address (700)");
    }
}
