//! Finding Intel Open Image Denoise, and calling its C API. Only the denoiser's own process does either.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::path::PathBuf;
use std::ptr::null;

use libloading::Library;

use super::plane::{Plane, Size};
use crate::external;
use crate::storage::places::{self, variable};

const LIBRARY: &str = "libOpenImageDenoise.so.2";
const DEVICE_TYPE_CPU: c_int = 1;
const FORMAT_FLOAT3: c_int = 3;

type Handle = *mut c_void;
type Monitor = extern "C" fn(*mut c_void, f64) -> bool;
type SetImage = unsafe extern "C" fn(Handle, *const c_char, *mut c_void, c_int, usize, usize, usize, usize, usize);

/// Called from the library's threads as the work advances.
pub type Pulse<'a> = &'a (dyn Fn() + Sync);

pub struct Oidn(Library);

impl Oidn {
    /// From `TILEFARM_OIDN` if that is set, else from where it is fetched to, else from the loader's folders, else
    /// Blender's own.
    pub fn load() -> Result<Self, String> {
        let fetched = places::data().map(|data| data.join("oidn").join(LIBRARY)).filter(|path| path.exists());
        let chosen = variable("TILEFARM_OIDN").map(|place| if place.is_dir() { place.join(LIBRARY) } else { place });
        // SAFETY: loading the library runs only its own initialisers.
        let open = |path: PathBuf| unsafe { Library::new(&path) };
        let blenders = |error| external::bundled_library(LIBRARY).and_then(|path| open(path).ok()).ok_or(error);
        chosen.or(fetched).map_or_else(|| open(LIBRARY.into()).or_else(blenders), open).map(Self).map_err(|error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            format!("it cannot be loaded ({cause}); run `tilefarm fetch oidn`, or set TILEFARM_OIDN to its folder")
        })
    }

    /// Denoises `colour` in place, on the CPU. Nothing is released, since the process ends next.
    pub fn denoise(
        self,
        size: Size,
        threads: u32,
        [colour, albedo, normal]: &mut [Plane; 3],
        mut pulse: Pulse,
    ) -> Result<(), String> {
        extern "C" fn monitor(pulse: *mut c_void, _: f64) -> bool {
            // SAFETY: it is the pointer given below, whose target outlives the filter's run.
            (unsafe { *pulse.cast::<Pulse>() })();
            true
        }
        let oidn = std::mem::ManuallyDrop::new(self);
        let [width, height] = size.map(|side| side as usize);
        assert!([&colour, &albedo, &normal].iter().all(|plane| plane.len() == width * height));
        let colour = colour.as_mut_ptr();
        let images = [
            (c"color", colour),
            (c"albedo", albedo.as_mut_ptr()),
            (c"normal", normal.as_mut_ptr()),
            (c"output", colour),
        ];
        // SAFETY: the signatures are those of oidn.h in release 2, no handle is used once its creation has failed, and
        // each image has the size that is given for it.
        unsafe {
            let set_int = |name| oidn.function::<unsafe extern "C" fn(Handle, *const c_char, c_int)>(name);
            let set_bool = |name| oidn.function::<unsafe extern "C" fn(Handle, *const c_char, bool)>(name);
            let act = |name| oidn.function::<unsafe extern "C" fn(Handle)>(name);
            let device = oidn.function::<unsafe extern "C" fn(c_int) -> Handle>("oidnNewDevice")?(DEVICE_TYPE_CPU);
            oidn.check(device)?;
            set_int("oidnSetDeviceInt")?(device, c"numThreads".as_ptr(), threads as c_int);
            // Pinned threads would crowd onto the cores that the render's own are using.
            set_bool("oidnSetDeviceBool")?(device, c"setAffinity".as_ptr(), false);
            act("oidnCommitDevice")?(device);
            let new_filter = oidn.function::<unsafe extern "C" fn(Handle, *const c_char) -> Handle>("oidnNewFilter")?;
            let filter = new_filter(device, c"RT".as_ptr());
            oidn.check(device)?;
            for (name, pixels) in images {
                let set_image = oidn.function::<SetImage>("oidnSetSharedFilterImage")?;
                set_image(filter, name.as_ptr(), pixels.cast(), FORMAT_FLOAT3, width, height, 0, 0, 0);
            }
            set_bool("oidnSetFilterBool")?(filter, c"hdr".as_ptr(), true);
            let watch = |name| oidn.function::<unsafe extern "C" fn(Handle, Monitor, *mut c_void)>(name);
            watch("oidnSetFilterProgressMonitorFunction")?(filter, monitor, (&raw mut pulse).cast());
            act("oidnCommitFilter")?(filter);
            act("oidnExecuteFilter")?(filter);
            oidn.check(device)
        }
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
