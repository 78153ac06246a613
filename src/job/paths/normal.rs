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

/// The path of `file` for a manifest or the like in `folder`: relative, so that the two can move together, if they share a folder.
pub fn relative(folder: &Path, file: &Path) -> PathBuf {
    let from = real(&std::path::absolute(folder).unwrap_or_default());
    let to = real(crate::storage::folder_of(file)).join(file.file_name().unwrap_or_default());
    let shared = from.components().zip(to.components()).take_while(|(one, other)| one == other).count();
    if shared <= 1 {
        return file.into();
    }
    let relative: PathBuf =
        from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect();
    // A manifest reads `~/` as the home folder.
    if relative.starts_with("~") { Path::new(".").join(relative) } else { relative }
}
