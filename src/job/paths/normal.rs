//! Normal forms of a path.

use std::path::{Component, Path, PathBuf};

/// An absolute path without `.` and `..`. Links are followed only as far as that needs.
pub fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            tidied = if tidied.is_symlink() { tidied.canonicalize().unwrap_or(tidied) } else { tidied };
            tidied.pop();
        } else {
            tidied.push(component);
        }
    }
    tidied
}

/// One name for a place, however it is reached and whether or not it exists yet.
pub fn real(path: &Path) -> PathBuf {
    let known = |ancestor: &Path| Some(ancestor.canonicalize().ok()?.join(path.strip_prefix(ancestor).ok()?));
    tidy(&path.ancestors().find_map(known).unwrap_or_else(|| path.to_owned()))
}
