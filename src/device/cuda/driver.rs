//! Starting the driver and asking it about cards, none of which opens a context.

use std::ffi::CStr;

use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute as Attribute, CUresult};

use crate::device::{Fault, Gpu};

pub const OUT_OF_MEMORY: u32 = 2;
pub const STUB_LIBRARY: u32 = 34;
pub const DEVICE_UNAVAILABLE: u32 = 46;
pub const NO_DEVICE: u32 = 100;

/// The oldest CUDA whose driver has every call made here, and whose NVRTC can be had as a wheel.
const OLDEST_CUDA: u32 = 12;

pub fn check(result: CUresult) -> Result<(), Fault> {
    // As a number, because a newer driver can return a code that the enum lacks.
    match result as u32 {
        0 => Ok(()),
        code => Err(Fault::cuda(code)),
    }
}

/// Makes a driver call that answers through a pointer.
pub fn fetch<T>(call: impl FnOnce(*mut T) -> CUresult) -> Result<T, Fault> {
    let mut value = std::mem::MaybeUninit::zeroed();
    check(call(value.as_mut_ptr()))?;
    // SAFETY: the driver's out-parameters are integers, handles and arrays of them, and the call has filled this one.
    Ok(unsafe { value.assume_init() })
}

pub fn driver_is_installed() -> bool {
    // SAFETY: loading libcuda runs only its own initialisers.
    unsafe { sys::is_culib_present() }
}

/// Starts the driver, and returns the newest CUDA that it supports.
fn start() -> Result<(u32, u32), Fault> {
    if !driver_is_installed() {
        return Err(Fault::unusable("libcuda.so.1 is missing; install the NVIDIA driver"));
    }
    // SAFETY: the pointer is valid, and this call needs no `cuInit`.
    let version = fetch(|version| unsafe { sys::cuDriverGetVersion(version) })? as u32;
    let (major, minor) = (version / 1000, version % 1000 / 10);
    // SAFETY: no preconditions.
    check(unsafe { sys::cuInit(0) })?;
    if major < OLDEST_CUDA {
        return Err(Fault::unusable(format!(
            "the NVIDIA driver is too old: it supports CUDA {major}.{minor}, and tilefarm needs {OLDEST_CUDA}.0; \
             install driver 525 or later"
        )));
    }
    Ok((major, minor))
}

pub fn list_gpus() -> Result<Vec<Gpu>, Fault> {
    let driver = start()?;
    // SAFETY: the pointer is valid.
    let count = fetch(|count| unsafe { sys::cuDeviceGetCount(count) })?;
    let (gpus, faults): (Vec<_>, Vec<_>) = (0..count).map(|index| describe(index, driver)).partition(Result::is_ok);
    // One card that has fallen off the bus must not hide the others.
    if gpus.is_empty() { faults } else { gpus }.into_iter().collect()
}

pub fn handle(index: i32) -> Result<CUdevice, Fault> {
    // SAFETY: the pointer is valid.
    fetch(|device| unsafe { sys::cuDeviceGet(device, index) })
}

pub fn attribute(device: CUdevice, attribute: Attribute) -> Result<u32, Fault> {
    // SAFETY: the pointer is valid.
    fetch(|value| unsafe { sys::cuDeviceGetAttribute(value, attribute, device) }).map(|value| value as u32)
}

fn describe(index: i32, driver: (u32, u32)) -> Result<Gpu, Fault> {
    let device = handle(index)?;
    // SAFETY: each pointer is valid for what its call writes; the name's last byte stays zero.
    let (name, uuid, memory) = unsafe {
        (
            fetch(|name: *mut [u8; 256]| sys::cuDeviceGetName(name.cast(), 255, device))?,
            fetch(|uuid: *mut [u8; 16]| sys::cuDeviceGetUuid_v2(uuid.cast(), device))?,
            fetch(|bytes| sys::cuDeviceTotalMem_v2(bytes, device))?,
        )
    };
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    let groups = [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-");
    Ok(Gpu {
        index: index as usize,
        uuid: format!("{}-{groups}", if name.contains(" MIG ") { "MIG" } else { "GPU" }),
        name,
        memory_bytes: memory as u64,
        capability: (
            attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            attribute(device, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ),
        driver,
    })
}
