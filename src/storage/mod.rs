//! Files that survive crashes: atomic writes, locks that die with their holder, and clearing up after dead runs.
//!
//! Nothing here needs more of a file system than NFS gives: `rename`, `fsync` and `flock`.

mod atomic;
mod error;
mod lock;
pub mod places;

pub use atomic::{check_writable, make_folder, sweep, write};
pub use error::{Context, Error, Result, ride_out};
pub use lock::{Holder, Lock};

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::{fs, io, path::Path};

/// How far a file is checked for damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Its structure and length, and its checksums only if it is small.
    Quick,
    /// Every byte.
    Thorough,
}

/// The names in a folder, sorted. A folder that does not exist is empty. Names that are not UTF-8 are not ours.
pub fn list(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).context("list", folder)?,
    };
    let mut names: Vec<_> = entries.iter().filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    Ok(names)
}

/// Removes a file, or a folder with all that it holds. It is no error if there is none.
pub fn remove(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.context("remove", path),
    }
}

/// Lets whoever may write in the folder that holds `path` write `path` too, whatever the umask of the user who made it.
/// Only its owner can, so for others it stays as it is.
pub fn share(path: &Path) {
    let (Ok(own), Ok(folder)) = (path.metadata(), folder_of(path).metadata()) else { return };
    let writers = folder.mode() & 0o022;
    let mode = own.mode() | writers | writers << 1 | if own.is_dir() { writers >> 1 } else { 0 };
    if mode != own.mode() {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).ok();
    }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
