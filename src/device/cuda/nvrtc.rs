//! Finding NVIDIA's run-time compiler, and calling it. Finding it does not load it, which is slow.

use std::env;
use std::ffi::{CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use libloading::Library;

use crate::device::{Fault, Gpu};
use crate::storage::places::{self, variable};

/// The CUDA versions whose NVRTC will do, best first, each with the oldest compute capability that it compiles for.
const VERSIONS: [(u32, (u32, u32)); 2] = [(13, (7, 5)), (12, (5, 0))];

/// Where, below a toolkit, a Python installation's site-packages or an unpacked wheel, the library is.
const LAYOUTS: [&str; 5] = ["", "lib64", "lib", "nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"];

#[derive(Clone, Debug)]
pub struct Nvrtc {
    path: PathBuf,
    pub version: u32,
    /// Tells one release from another without loading either, and is the same on every node.
    pub file_bytes: u64,
}

impl Nvrtc {
    /// The first NVRTC whose output both the card and its driver can run.
    pub fn find(gpu: &Gpu) -> Result<Self, Fault> {
        let suits = |&(version, oldest): &(u32, (u32, u32))| version <= gpu.driver.0 && oldest <= gpu.capability;
        let versions: Vec<_> = VERSIONS.into_iter().filter(suits).map(|(version, _)| version).collect();
        let Some(best) = versions.first() else {
            return Err(Fault::unusable("this card is too old: tilefarm needs compute capability 5.0"));
        };
        let chosen = variable("TILEFARM_NVRTC");
        let places = chosen.clone().map_or_else(usual_places, |place| vec![place]);
        let found = places.iter().find_map(|place| versions.iter().find_map(|&version| Self::at(place, version)));
        found.ok_or_else(|| {
            Fault::unusable(match chosen {
                Some(place) => format!(
                    "TILEFARM_NVRTC is {}, which is not libnvrtc.so.{best} or a folder that holds it; \
                     unset it, or run `tilefarm fetch nvrtc` to fill that folder",
                    place.display()
                ),
                None => format!(
                    "NVRTC (libnvrtc.so.{best}) was not found; run `tilefarm fetch nvrtc` to get it from \
                     NVIDIA's package, or set TILEFARM_NVRTC to its folder"
                ),
            })
        })
    }

    fn at(place: &Path, version: u32) -> Option<Self> {
        let name = format!("libnvrtc.so.{version}");
        let named = |path: &PathBuf| path.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&name));
        let itself = place.canonicalize().ok().filter(named);
        itself.into_iter().chain(LAYOUTS.map(|layout| place.join(layout).join(&name))).find_map(|path| {
            let file_bytes = path.metadata().ok().filter(|file| file.is_file())?.len();
            Some(Self { path, version, file_bytes })
        })
    }

    /// Compiles `main`, one of `files`, to a CUBIN.
    pub fn compile(&self, main: &str, files: &[(String, String)], options: &[String]) -> Result<Vec<u8>, Fault> {
        let library = self.load()?;
        // SAFETY: the library is NVRTC, by its name.
        let compiled = unsafe { compile(&library, main, files, options) };
        // Unloading would gain nothing, and make the next compilation load it again.
        std::mem::forget(library);
        compiled.map_err(|why| {
            Fault::unusable(format!("{} cannot compile the kernels", self.path.display())).with_detail(why.to_string())
        })
    }

    fn load(&self) -> Result<Library, Fault> {
        // NVRTC opens its builtins by a bare name, which the loader finds outside its path only once it is loaded.
        let prefix = format!("libnvrtc-builtins.so.{}.", self.version);
        let beside = self.path.parent().map(children).unwrap_or_default();
        for builtins in beside.iter().filter(|path| has_prefix(path, &prefix)) {
            // SAFETY: loading NVIDIA's library runs only its own initialisers.
            std::mem::forget(unsafe { Library::new(builtins) });
        }
        // SAFETY: as above.
        unsafe { Library::new(&self.path) }.map_err(|error| {
            let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            Fault::unusable(format!("cannot load {}; remove it, and run `tilefarm fetch nvrtc`", self.path.display()))
                .with_detail(cause)
        })
    }
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn has_prefix(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

/// What `fetch nvrtc` fills, then toolkits, then the loader's folders, then Python's packages.
fn usual_places() -> Vec<PathBuf> {
    let list =
        |name| env::split_paths(&env::var_os(name).unwrap_or_default()).filter(|path| path.is_absolute()).collect();
    let (libraries, programs): (Vec<_>, Vec<_>) = (list("LD_LIBRARY_PATH"), list("PATH"));
    let local = env::home_dir().map(|home| home.join(".local"));

    let mut places: Vec<_> = places::data().iter().map(|data| data.join("nvrtc")).collect();
    places.extend(["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(variable));
    places.extend(libraries);
    places.extend(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from));
    places.extend(children(Path::new("/usr/local")).into_iter().rev().filter(|path| has_prefix(path, "cuda-")));
    places.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());

    let prefixes = programs.iter().filter_map(|bin| bin.parent().map(PathBuf::from));
    for prefix in prefixes.chain(local).chain(["/usr/local", "/usr"].map(PathBuf::from)) {
        for python in children(&prefix.join("lib")).iter().filter(|path| has_prefix(path, "python3")) {
            places.extend(["site-packages", "dist-packages"].map(|packages| python.join(packages)));
        }
        places.push(prefix);
    }
    places
}

type Program = *mut c_void;
type Text = *const c_char;
type Create = unsafe extern "C" fn(*mut Program, Text, Text, c_int, *const Text, *const Text) -> c_int;
type Compile = unsafe extern "C" fn(Program, c_int, *const Text) -> c_int;
type Size = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type Get = unsafe extern "C" fn(Program, *mut u8) -> c_int;
type Destroy = unsafe extern "C" fn(*mut Program) -> c_int;

/// cudarc's own bindings cannot be pointed at a path, so the few calls are made here.
///
/// # Safety
/// `library` must be NVRTC.
unsafe fn compile(
    library: &Library,
    main: &str,
    files: &[(String, String)],
    options: &[String],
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
        let product = if status == 0 { "nvrtcGetCUBIN" } else { "nvrtcGetProgramLog" };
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
