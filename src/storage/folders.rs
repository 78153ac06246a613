//! Listing, removing and sharing what a folder holds.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Context, Result};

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

/// Renames a file to `NAME.bak`, or if that is taken to `NAME.bak.2` and so on.
pub fn move_aside(path: &Path) -> Result<PathBuf> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into()).context("replace", path);
    }
    let first = path.with_added_extension("bak");
    let mut names = [first.clone()].into_iter().chain((2u64..).map(|n| first.with_added_extension(n.to_string())));
    let aside = names.find(|name| name.symlink_metadata().is_err()).expect("some number is free");
    fs::rename(path, &aside).context("replace", path).map(|()| aside)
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
