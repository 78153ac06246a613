//! The calls into NVRTC's library.

use std::ffi::{CString, c_char, c_int, c_void};
use std::fmt;
use std::ptr::null_mut;

use libloading::Library;

/// What to compile to, with a compute capability as NVRTC writes it: 90 for 9.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Target {
    /// Machine code.
    Cubin(u32),
    /// Code that the driver finishes compiling, for this architecture or any later one.
    Ptx(u32),
}

/// As `--gpu-architecture` takes it.
impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cubin(architecture) => write!(f, "sm_{architecture}"),
            Self::Ptx(architecture) => write!(f, "compute_{architecture}"),
        }
    }
}

/// What an NVRTC says of itself.
pub struct Abilities {
    pub release: (u32, u32),
    pub architectures: Vec<u32>,
}

type Program = *mut c_void;
type Text = *const c_char;
type Create = unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> c_int;
type Compile = unsafe extern "C" fn(Program, c_int, *const Text) -> c_int;
type Size = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type Get = unsafe extern "C" fn(Program, *mut u8) -> c_int;
type Destroy = unsafe extern "C" fn(*mut Program) -> c_int;
type Version = unsafe extern "C" fn(*mut u32, *mut u32) -> c_int;
type Numbers = unsafe extern "C" fn(*mut u32) -> c_int;

/// # Safety
/// `library` must be NVRTC.
pub unsafe fn abilities(library: &Library) -> Result<Abilities, libloading::Error> {
    let (mut release, mut count) = ((0, 0), 0);
    // SAFETY: the types are those of nvrtc.h but for their sign, and the list has the length asked for. The calls
    // fail only for a null pointer.
    unsafe {
        library.get::<Version>("nvrtcVersion")?(&mut release.0, &mut release.1);
        library.get::<Numbers>("nvrtcGetNumSupportedArchs")?(&mut count);
        let mut architectures = vec![0; count as usize];
        library.get::<Numbers>("nvrtcGetSupportedArchs")?(architectures.as_mut_ptr());
        Ok(Abilities { release, architectures })
    }
}

/// cudarc's own bindings cannot be pointed at a path, so the few calls are made here.
///
/// # Safety
/// `library` must be NVRTC.
pub unsafe fn compile(
    library: &Library,
    main: &str,
    files: &[(String, String)],
    options: &[String],
    target: Target,
) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let c_strings =
        |texts: Vec<&String>| texts.into_iter().map(|text| CString::new(&**text)).collect::<Result<Vec<_>, _>>();
    let pointers = |texts: &[CString]| texts.iter().map(|text| text.as_ptr()).collect::<Vec<_>>();
    let names = c_strings(files.iter().map(|(name, _)| name).collect())?;
    let texts = c_strings(files.iter().map(|(_, text)| text).collect())?;
    let options = c_strings(options.iter().collect())?;
    let (mut names, mut texts, options) = (pointers(&names), pointers(&texts), pointers(&options));
    let position = files.iter().position(|(name, _)| name == main).ok_or(format!("there is no {main}"))?;
    let (name, text) = (names.remove(position), texts.remove(position));

    // SAFETY: the types are those of nvrtc.h, each string outlives its call, and each buffer has the size asked for.
    unsafe {
        let mut program = null_mut();
        let create = library.get::<Create>("nvrtcCreateProgram")?;
        if create(&mut program, text, name, names.len() as c_int, texts.as_ptr(), names.as_ptr()) != 0 {
            return Err("nvrtcCreateProgram failed".into());
        }
        let status = library.get::<Compile>("nvrtcCompileProgram")?(program, options.len() as c_int, options.as_ptr());
        let product = match (status, target) {
            (0, Target::Cubin(_)) => "nvrtcGetCUBIN",
            (0, Target::Ptx(_)) => "nvrtcGetPTX",
            _ => "nvrtcGetProgramLog",
        };
        let mut size = 0;
        library.get::<Size>(format!("{product}Size"))?(program, &mut size);
        let mut bytes = vec![0; size];
        let fetched = size > 0 && library.get::<Get>(product)?(program, bytes.as_mut_ptr()) == 0;
        library.get::<Destroy>("nvrtcDestroyProgram")?(&mut program);
        if status == 0 && fetched {
            return Ok(bytes);
        }
        Err(format!("error {status}: {}", String::from_utf8_lossy(&bytes).trim_end_matches(['\0', '\n'])).into())
    }
}
