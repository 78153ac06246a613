//! Writing a file so that it is whole under its name, or not there.
//!
//! A writer keeps its temporary file locked. One that nobody has locked was left by a dead run, on whatever machine.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::NamedTempFile;

use super::{Context, Result, folder_of, list, lock::is_same_file};

const PREFIX: &str = ".tilefarm-";
const SUFFIX: &str = ".tmp";

/// Writes `parts`, end to end, under a temporary name, syncs them, and renames them to `path`.
///
/// Missing folders are made. After a failure `path` holds what it held before or all of the new content.
pub fn write(path: &Path, parts: &[impl AsRef<[u8]>]) -> Result<()> {
    write_if(path, parts, || true).map(drop)
}

/// Likewise, but asks `is_wanted` just before the rename, and gives its answer.
pub fn write_if(path: &Path, parts: &[impl AsRef<[u8]>], is_wanted: impl FnOnce() -> bool) -> Result<bool> {
    let draft = Draft::of(path)?;
    parts.iter().try_for_each(|part| draft.file.as_file().write_all(part.as_ref())).context("write", path)?;
    draft.publish_if(is_wanted)
}

/// A file under its temporary name, which another program may write. Dropping it removes it.
pub struct Draft<'a> {
    file: NamedTempFile,
    target: &'a Path,
}

impl Draft<'_> {
    pub fn of(target: &Path) -> Result<Draft<'_>> {
        Ok(Draft { file: temporary_in(folder_of(target)).context("write", target)?, target })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Syncs it, asks `is_wanted`, and if so gives it its name.
    pub fn publish_if(mut self, is_wanted: impl FnOnce() -> bool) -> Result<bool> {
        let (path, folder) = (self.target, folder_of(self.target));
        self.file.as_file().sync_all().context("sync", path)?;
        if !is_wanted() {
            return Ok(false);
        }
        fs::rename(self.path(), path).context("write", path)?;
        self.file.disable_cleanup(true);
        sync_folder(folder).context("sync", folder).map(|()| true)
    }
}

/// Proves that a file can be created in `folder`, or that the folder could be made. It leaves nothing behind.
pub fn check_writable(folder: &Path) -> Result<()> {
    let nearest = folder.ancestors().find(|path| path.symlink_metadata().is_ok()).unwrap_or(Path::new("."));
    temporary_in(nearest).map(drop).context("write in", folder)
}

/// Removes the temporary files that dead runs left in `folder`. Those that it cannot remove are left for a later run.
pub fn sweep(folder: &Path) {
    let names = list(folder).unwrap_or_default();
    for name in names.iter().filter(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX)) {
        let path = folder.join(name);
        // NFS grants an exclusive lock only on a file that is open for writing.
        if let Ok(file) = File::options().write(true).open(&path)
            && file.try_lock().is_ok()
        {
            fs::remove_file(&path).ok();
        }
    }
}

fn temporary_in(folder: &Path) -> io::Result<NamedTempFile> {
    make_folder(folder)?;
    let mut builder = tempfile::Builder::new();
    // The umask decides who may read a frame, as it does for any other program's files.
    builder.prefix(PREFIX).suffix(SUFFIX).rand_bytes(12).permissions(Permissions::from_mode(0o666));
    loop {
        let temporary = builder.tempfile_in(folder)?;
        // A sweep can take the file in the moment before it is locked. Without locks, nobody sweeps.
        let swept = matches!(temporary.as_file().try_lock(), Err(TryLockError::WouldBlock));
        if !swept && is_same_file(temporary.as_file(), temporary.path())? {
            return Ok(temporary);
        }
    }
}

/// Makes a folder and its parents, and syncs each new name, without which a power cut could lose all that is inside.
pub fn make_folder(folder: &Path) -> io::Result<()> {
    let missing: Vec<_> =
        folder.ancestors().take_while(|path| !path.as_os_str().is_empty() && !path.exists()).collect();
    fs::create_dir_all(folder)?;
    missing.into_iter().try_for_each(|made| sync_folder(folder_of(made)))
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    use ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Some file systems cannot sync a folder, and a drop box cannot be opened.
        Err(error) if matches!(error.kind(), InvalidInput | Unsupported | PermissionDenied) => Ok(()),
        synced => synced,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_makes_its_folder_and_leaves_only_the_file() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("a/b/frame.exr");
        write(&path, &["old"]).unwrap();
        write(&path, &["ne", "w"]).unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(list(folder_of(&path)).unwrap(), ["frame.exr"]);
    }

    #[test]
    fn a_failed_write_names_the_file_and_leaves_no_temporary() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("taken.exr");
        fs::create_dir(&path).unwrap();
        assert!(write(&path, &["new"]).unwrap_err().to_string().contains("taken.exr"));
        assert_eq!(list(root.path()).unwrap(), ["taken.exr"]);
    }

    #[test]
    fn a_sweep_takes_only_the_temporaries_of_dead_runs() {
        let root = tempfile::tempdir().unwrap();
        let live = temporary_in(root.path()).unwrap();
        let [dead, other] = [".tilefarm-dead.tmp", "notes.tmp"].map(|name| root.path().join(name));
        fs::write(&dead, "half").unwrap();
        fs::write(&other, "mine").unwrap();
        sweep(root.path());
        assert_eq!([live.path().exists(), dead.exists(), other.exists()], [true, false, true]);
    }
}
