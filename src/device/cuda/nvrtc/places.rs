//! The folders where NVRTC may be installed.

use std::env;
use std::path::{Path, PathBuf};

use crate::storage::places::{self, variable};

pub fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn has_prefix(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
}

/// What `fetch nvrtc` fills, then toolkits, then the loader's folders, then Python's packages.
pub fn usual_places() -> Vec<PathBuf> {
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
