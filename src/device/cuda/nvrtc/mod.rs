//! Finding NVIDIA's run-time compiler, and calling it.

mod calls;
mod places;

use std::collections::HashSet;
use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use libloading::Library;

pub use self::calls::Target;
use self::calls::{Abilities, abilities, compile};
use self::places::{children, has_prefix, usual_places};
use crate::device::{Fault, Gpu};
use crate::storage::places::variable;

/// The CUDA versions whose NVRTC will do, best first, each with the oldest compute capability that it compiles for.
const VERSIONS: [(u32, (u32, u32)); 2] = [(13, (7, 5)), (12, (5, 0))];

/// Where, below a toolkit, a Python installation's site-packages or an unpacked wheel, the library is.
const LAYOUTS: [&str; 5] = ["", "lib64", "lib", "nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"];

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Nvrtc {
    /// Not a `PathBuf`, which JSON takes only if it is UTF-8.
    path: OsString,
    pub version: u32,
    /// Tells one release from another, and is the same on every node.
    pub file_bytes: u64,
}

impl Nvrtc {
    /// The first NVRTC that has the card's architecture. Failing that, the one whose PTX comes nearest to it.
    pub fn find(gpu: &Gpu) -> Result<(Self, Target), Fault> {
        let suits = |&(version, oldest): &(u32, (u32, u32))| version <= gpu.driver.0 && oldest <= gpu.capability;
        let versions: Vec<_> = VERSIONS.into_iter().filter(suits).map(|(version, _)| version).collect();
        let Some(best) = versions.first() else {
            return Err(Fault::unusable("this card is too old: tilefarm needs compute capability 5.0"));
        };
        let chosen = variable("TILEFARM_NVRTC");
        let places = chosen.clone().map_or_else(usual_places, |place| vec![place]);
        let found = places.iter().flat_map(|place| versions.iter().filter_map(|&version| Self::at(place, version)));
        Self::choose(found, gpu)?.ok_or_else(|| {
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

    /// `None` if there are no candidates.
    fn choose(candidates: impl Iterator<Item = Self>, gpu: &Gpu) -> Result<Option<(Self, Target)>, Fault> {
        let (card, forced) = (gpu.capability.0 * 10 + gpu.capability.1, forced_ptx()?);
        let limit = forced.unwrap_or(card).min(card);
        let (mut nearest, mut refusal, mut seen) = (None::<(Self, u32)>, None, HashSet::new());
        for nvrtc in candidates.filter(|nvrtc| seen.insert(Path::new(&nvrtc.path).canonicalize().ok())) {
            let Abilities { release, architectures } = match nvrtc.abilities() {
                Ok(abilities) => abilities,
                Err(fault) => {
                    refusal.get_or_insert(fault);
                    continue;
                }
            };
            if forced.is_none() && architectures.contains(&card) {
                return Ok(Some((nvrtc, Target::Cubin(card))));
            }
            // A driver runs machine code from a later minor release than its own, but refuses its PTX.
            match architectures.into_iter().filter(|&older| older <= limit && release <= gpu.driver).max() {
                Some(older) if nearest.as_ref().is_none_or(|(_, best)| *best < older) => nearest = Some((nvrtc, older)),
                Some(_) => {}
                None => {
                    let (path, (major, minor)) = (nvrtc.path.display(), gpu.driver);
                    refusal.get_or_insert(Fault::unusable(format!(
                        "{path} can make neither sm_{limit} nor PTX for it that a driver for CUDA {major}.{minor} \
                         takes; update the driver, and run `tilefarm fetch nvrtc`"
                    )));
                }
            }
        }
        match nearest {
            Some((nvrtc, architecture)) => Ok(Some((nvrtc, Target::Ptx(architecture)))),
            None => refusal.map_or(Ok(None), Err),
        }
    }

    fn abilities(&self) -> Result<Abilities, Fault> {
        // SAFETY: the library is NVRTC, by its name.
        unsafe { abilities(&*self.load()?) }.map_err(|why| self.unloadable(why))
    }

    fn at(place: &Path, version: u32) -> Option<Self> {
        let name = format!("libnvrtc.so.{version}");
        let named = |path: &PathBuf| path.file_name().is_some_and(|file| file.to_string_lossy().starts_with(&name));
        let itself = place.canonicalize().ok().filter(named);
        itself.into_iter().chain(LAYOUTS.map(|layout| place.join(layout).join(&name))).find_map(|path| {
            let file_bytes = path.metadata().ok().filter(|file| file.is_file())?.len();
            Some(Self { path: path.into(), version, file_bytes })
        })
    }

    /// Compiles `main`, one of `files`, to a CUBIN or to PTX that ends in a NUL. `options` name the same `target`.
    pub fn compile(
        &self,
        main: &str,
        files: &[(String, String)],
        options: &[String],
        target: Target,
    ) -> Result<Vec<u8>, Fault> {
        let library = self.load()?;
        // SAFETY: the library is NVRTC, by its name.
        let compiled = unsafe { compile(&library, main, files, options, target) };
        compiled.map_err(|why| {
            Fault::unusable(format!("{} cannot compile the kernels", self.path.display())).with_detail(why.to_string())
        })
    }

    /// It stays loaded, so that the next call costs nothing.
    fn load(&self) -> Result<ManuallyDrop<Library>, Fault> {
        // NVRTC opens its builtins by a bare name, which the loader finds outside its path only once it is loaded.
        let prefix = format!("libnvrtc-builtins.so.{}.", self.version);
        let beside = Path::new(&self.path).parent().map(children).unwrap_or_default();
        for builtins in beside.iter().filter(|path| has_prefix(path, &prefix)) {
            // SAFETY: loading NVIDIA's library runs only its own initialisers.
            std::mem::forget(unsafe { Library::new(builtins) });
        }
        // SAFETY: as above.
        unsafe { Library::new(&self.path) }.map(ManuallyDrop::new).map_err(|error| self.unloadable(error))
    }

    fn unloadable(&self, error: libloading::Error) -> Fault {
        let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        Fault::unusable(format!("cannot load {}; remove it, and run `tilefarm fetch nvrtc`", self.path.display()))
            .with_detail(cause)
    }
}

/// `TILEFARM_PTX=80` tries on any card what one that is newer than its NVRTC gets.
fn forced_ptx() -> Result<Option<u32>, Fault> {
    let refusal = || Fault::unusable("TILEFARM_PTX must be an architecture's number, such as 80");
    variable("TILEFARM_PTX").map(|text| text.to_string_lossy().parse().map_err(|_| refusal())).transpose()
}
