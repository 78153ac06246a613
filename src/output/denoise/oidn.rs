//! Finding Intel Open Image Denoise, and calling its C API. Only the denoiser's own process does either.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::ptr::null;

use libloading::Library;

use super::plane::{Plane, Size};
use crate::storage::places::{self, variable};
use crate::{external, storage};

const LIBRARY: &str = "libOpenImageDenoise.so.2";
/// How the name of its module for NVIDIA's cards begins.
const CUDA_MODULE: &str = "libOpenImageDenoise_device_cuda.so";
const DEVICE_TYPE_CPU: c_int = 1;
const DEVICE_TYPE_CUDA: c_int = 3;
const FORMAT_FLOAT3: c_int = 3;

type Handle = *mut c_void;
type Monitor = extern "C" fn(*mut c_void, f64) -> bool;
type SetImage = unsafe extern "C" fn(Handle, *const c_char, Handle, c_int, usize, usize, usize, usize, usize);
type Transfer = unsafe extern "C" fn(Handle, usize, usize, *mut c_void);

/// Called from the library's threads as the work advances.
pub type Pulse<'a> = &'a (dyn Fn() + Sync);

/// Each has a clause about the library.
pub enum Failure {
    /// It cannot run on this card, and trying again would not help.
    Unsuited(String),
    Failed(String),
}

/// Nothing of it is released, since it lasts as long as its process.
pub struct Device {
    oidn: Oidn,
    handle: Handle,
    /// For pictures of one size: the filter, and its buffers for the colour, the albedo and the normal.
    filter: Option<(Size, Handle, [Handle; 3])>,
}

impl Device {
    pub fn open(is_on_card: bool, threads: u32) -> Result<Self, Failure> {
        let failure = if is_on_card { Failure::Unsuited } else { Failure::Failed };
        let oidn = Oidn::load(is_on_card).map_err(failure)?;
        let handle = oidn.new_device(is_on_card, threads).map_err(failure)?;
        Ok(Self { oidn, handle, filter: None })
    }

    /// Denoises the colour, which is the first plane, in place. All must have this size.
    pub fn denoise(&mut self, size: Size, planes: &mut [Plane; 3], pulse: Pulse) -> Result<(), Failure> {
        assert!(self.filter.is_none_or(|(own, ..)| own == size), "a job's frames have one size");
        assert!(planes.iter().all(|plane| plane.len() == size[0] as usize * size[1] as usize));
        // SAFETY: that has been checked.
        unsafe { self.run(size, planes, pulse) }.map_err(Failure::Failed)
    }

    /// # Safety
    /// The planes have this size.
    unsafe fn run(&mut self, size: Size, planes: &mut [Plane; 3], mut pulse: Pulse) -> Result<(), String> {
        extern "C" fn monitor(pulse: *mut c_void, _: f64) -> bool {
            // SAFETY: it is the pointer given below, whose target outlives the filter's run.
            (unsafe { *pulse.cast::<Pulse>() })();
            true
        }
        let (oidn, bytes) = (&self.oidn, size_of_val(&planes[0][..]));
        // SAFETY: the signatures are those of oidn.h in release 2, no handle is used once it has failed,
        // and the buffers are as large as the planes.
        unsafe {
            let (_, filter, buffers) = match self.filter {
                Some(kept) => kept,
                None => *self.filter.insert(oidn.new_filter(self.handle, size)?),
            };
            for (buffer, plane) in buffers.into_iter().zip(&mut *planes) {
                oidn.function::<Transfer>("oidnWriteBuffer")?(buffer, 0, bytes, plane.as_mut_ptr().cast());
            }
            let watch = |name| oidn.function::<unsafe extern "C" fn(Handle, Monitor, *mut c_void)>(name);
            watch("oidnSetFilterProgressMonitorFunction")?(filter, monitor, (&raw mut pulse).cast());
            oidn.act("oidnCommitFilter", filter)?;
            oidn.act("oidnExecuteFilter", filter)?;
            oidn.function::<Transfer>("oidnReadBuffer")?(buffers[0], 0, bytes, planes[0].as_mut_ptr().cast());
            oidn.check(self.handle)
        }
    }
}

struct Oidn(ManuallyDrop<Library>);

fn has_cuda_module(library: &Path) -> bool {
    let beside = storage::list(storage::folder_of(library)).unwrap_or_default();
    beside.iter().any(|name| name.starts_with(CUDA_MODULE))
}

impl Oidn {
    /// From `TILEFARM_OIDN` if that is set. Else it is the fetched one, the loader's or Blender's own, in that order, but
    /// for a card first one that is seen to have a module for it.
    fn load(is_for_card: bool) -> Result<Self, String> {
        let fetched = places::data().map(|data| data.join("oidn").join(LIBRARY)).filter(|path| path.exists());
        let chosen = variable("TILEFARM_OIDN").map(|place| if place.is_dir() { place.join(LIBRARY) } else { place });
        let bundled = external::bundled_library(LIBRARY);
        let able = fetched.iter().chain(&bundled).find(|path| is_for_card && has_cuda_module(path)).cloned();
        // SAFETY: loading the library runs only its own initialisers.
        let open = |path: PathBuf| unsafe { Library::new(&path) };
        let blenders = |error| bundled.and_then(|path| open(path).ok()).ok_or(error);
        let library = chosen.or(able).or(fetched).map_or_else(|| open(LIBRARY.into()).or_else(blenders), open);
        library.map(|library| Self(ManuallyDrop::new(library))).map_err(|error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("it cannot be loaded ({cause}); run `tilefarm fetch oidn`, or set TILEFARM_OIDN to its folder")
        })
    }

    fn new_device(&self, is_on_card: bool, threads: u32) -> Result<Handle, String> {
        let kind = if is_on_card { DEVICE_TYPE_CUDA } else { DEVICE_TYPE_CPU };
        // SAFETY: the signatures are those of oidn.h, and the handle is not used once its creation has failed.
        unsafe {
            let device = self.function::<unsafe extern "C" fn(c_int) -> Handle>("oidnNewDevice")?(kind);
            self.check(device)?;
            if !is_on_card {
                let set_int =
                    self.function::<unsafe extern "C" fn(Handle, *const c_char, c_int)>("oidnSetDeviceInt")?;
                set_int(device, c"numThreads".as_ptr(), threads as c_int);
                // Pinned threads would crowd onto the cores that the render's own are using.
                self.set_bool("oidnSetDeviceBool", device, c"setAffinity", false)?;
            }
            self.act("oidnCommitDevice", device)?;
            self.check(device).map(|()| device)
        }
    }

    /// # Safety
    /// `device` has been committed.
    unsafe fn new_filter(&self, device: Handle, size: Size) -> Result<(Size, Handle, [Handle; 3]), String> {
        let [width, height] = size.map(|side| side as usize);
        // SAFETY: the signatures are those of oidn.h, and no handle is used once its creation has failed.
        unsafe {
            let new_filter = self.function::<unsafe extern "C" fn(Handle, *const c_char) -> Handle>("oidnNewFilter")?;
            let new_buffer = self.function::<unsafe extern "C" fn(Handle, usize) -> Handle>("oidnNewBuffer")?;
            let filter = new_filter(device, c"RT".as_ptr());
            let buffers = [(); 3].map(|()| new_buffer(device, width * height * size_of::<[f32; 3]>()));
            self.check(device)?;
            for (name, buffer) in [(c"color", 0), (c"albedo", 1), (c"normal", 2), (c"output", 0)] {
                let set_image = self.function::<SetImage>("oidnSetFilterImage")?;
                set_image(filter, name.as_ptr(), buffers[buffer], FORMAT_FLOAT3, width, height, 0, 0, 0);
            }
            self.set_bool("oidnSetFilterBool", filter, c"hdr", true).map(|()| (size, filter, buffers))
        }
    }

    /// # Safety
    /// The function takes nothing but this handle.
    unsafe fn act(&self, name: &str, handle: Handle) -> Result<(), String> {
        // SAFETY: the caller's promise.
        unsafe { self.function::<unsafe extern "C" fn(Handle)>(name).map(|act| act(handle)) }
    }

    /// # Safety
    /// The function sets a flag of such a handle.
    unsafe fn set_bool(&self, name: &str, handle: Handle, flag: &CStr, value: bool) -> Result<(), String> {
        type Set = unsafe extern "C" fn(Handle, *const c_char, bool);
        // SAFETY: the caller's promise.
        unsafe { self.function::<Set>(name).map(|set| set(handle, flag.as_ptr(), value)) }
    }

    /// # Safety
    /// `F` is the function's signature.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, String> {
        // SAFETY: the caller's promise.
        let symbol = unsafe { self.0.get::<F>(name) };
        symbol.map(|symbol| *symbol).map_err(|_| format!("the library has no {name}; tilefarm needs release 2"))
    }

    /// The device's first error. With a null device, that of its creation.
    ///
    /// # Safety
    /// `device` is what `oidnNewDevice` gave.
    unsafe fn check(&self, device: Handle) -> Result<(), String> {
        let mut message = null();
        // SAFETY: the signature is that of oidn.h, and the message is a C string that lasts until the next call.
        unsafe {
            let error = |name| self.function::<unsafe extern "C" fn(Handle, *mut *const c_char) -> c_int>(name);
            match error("oidnGetDeviceError")?(device, &raw mut message) {
                0 => Ok(()),
                code if message.is_null() => Err(format!("error {code}")),
                _ => Err(CStr::from_ptr(message).to_string_lossy().into_owned()),
            }
        }
    }
}
