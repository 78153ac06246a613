//! An exclusive lock on a name, across machines. The kernel frees it when its holder dies.
//!
//! The holder's name is in the lock's file, and again in `NAME.holder` beside it: SMB lets nobody read a locked file.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Context, Result, folder_of};

/// Held until it is dropped, which removes its files. It costs one file descriptor.
#[derive(Debug)]
pub struct Lock {
    file: File,
    path: PathBuf,
    enforced: bool,
}

/// Who holds a lock. The fields are empty if the holder has not yet written them, or could not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Holder {
    pub host: String,
    pub pid: u32,
    /// RFC 3339, in UTC.
    pub since: String,
}

impl Holder {
    pub(super) fn this_process() -> Self {
        Self {
            host: rustix::system::uname().nodename().to_string_lossy().into_owned(),
            pid: std::process::id(),
            since: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        }
    }
}

impl std::fmt::Display for Holder {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.pid == 0 { f.write_str("another run") } else { write!(f, "process {} on {}", self.pid, self.host) }
    }
}

impl Lock {
    /// Takes the lock, making its folder if need be, or gives `None` if somebody holds it, in this process or another.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        const ATTEMPTS: u32 = 200;
        for attempt in 1..=ATTEMPTS {
            let mut options = File::options();
            options.read(true).write(true).create(true).truncate(false);
            let file = match fs::create_dir_all(folder_of(path)).and_then(|()| options.open(path)) {
                // The last holder has just removed the empty folder.
                Err(error) if attempt < 5 && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => {
                    continue;
                }
                // Another user has only just made it.
                Err(error) if error.kind() == ErrorKind::PermissionDenied && attempt < 5 && path.exists() => {
                    std::thread::sleep(Duration::from_millis(10));
                    continue;
                }
                opened => opened.context("create", path)?,
            };
            super::share(path);
            let enforced = match file.try_lock() {
                Ok(()) => true,
                Err(TryLockError::Error(error)) if has_no_locks(&error) => false,
                Err(TryLockError::Error(error)) => return Err(error).context("lock", path),
                Err(TryLockError::WouldBlock) if is_held(&file) => return Ok(None),
                // Somebody is only asking who holds it.
                Err(TryLockError::WouldBlock) => {
                    std::thread::sleep(Duration::from_millis(1));
                    continue;
                }
            };
            // The last holder removes the file before it lets go, and a lock on a removed file excludes nobody.
            if is_same_file(&file, path).context("lock", path)? {
                // The note is a courtesy to `status`, so a full disk does not refuse the lock.
                let note = serde_json::to_vec(&Holder::this_process()).unwrap_or_default();
                file.set_len(0).and_then(|()| file.write_all_at(&note, 0)).ok();
                fs::write(holder_file(path), &note).ok();
                super::share(&holder_file(path));
                return Ok(Some(Self { file, path: path.to_owned(), enforced }));
            }
        }
        Ok(None)
    }

    /// Who holds the lock at `path`, if anybody does. Asking writes nothing, and never makes `try_acquire` fail.
    pub fn holder(path: &Path) -> Option<Holder> {
        let file = File::open(path).ok().filter(is_held)?;
        // The lock's own note comes first: release 0.1.0 writes no other, so the copy may be a dead holder's.
        let note = io::read_to_string(file).or_else(|_| fs::read_to_string(holder_file(path)));
        Some(serde_json::from_str(&note.unwrap_or_default()).unwrap_or_default())
    }

    /// Takes the lock again if its file has vanished with its folder, unless another run has come first.
    pub fn renew(&mut self) -> Result<()> {
        if !is_same_file(&self.file, &self.path).context("lock", &self.path)?
            && let Some(renewed) = Self::try_acquire(&self.path)?
        {
            *self = renewed;
        }
        Ok(())
    }

    /// False on a file system without locks, where two runs may then do the same work. That deserves a warning.
    pub fn is_enforced(&self) -> bool {
        self.enforced
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if is_same_file(&self.file, &self.path).unwrap_or(false) {
            // In this order, since the next holder can come as soon as the lock's file is gone.
            fs::remove_file(holder_file(&self.path)).ok();
            fs::remove_file(&self.path).ok();
        }
        // Closing would not do: a child between fork and exec has the file open too.
        self.file.unlock().ok();
    }
}

fn holder_file(lock: &Path) -> PathBuf {
    lock.with_added_extension("holder")
}

fn is_held(file: &File) -> bool {
    let held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    file.unlock().ok();
    held
}

fn has_no_locks(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOSYS | libc::ENOLCK | libc::EOPNOTSUPP))
}

/// Whether `path` still leads to this open file.
pub(super) fn is_same_file(file: &File, path: &Path) -> io::Result<bool> {
    let identity = |metadata: fs::Metadata| (metadata.dev(), metadata.ino());
    match fs::metadata(path).and_then(|named| Ok(identity(named) == identity(file.metadata()?))) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle) => Ok(false),
        same => same,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    use super::*;

    #[test]
    fn a_lock_excludes_others_names_its_holder_and_leaves_nothing() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("new/frame.lock");
        let lock = Lock::try_acquire(&path).unwrap().unwrap();
        assert!(Lock::try_acquire(&path).unwrap().is_none());
        assert_eq!(Lock::holder(&path).unwrap().pid, std::process::id());
        drop(lock);
        assert_eq!(fs::read_dir(folder_of(&path)).unwrap().count(), 0);
    }

    #[test]
    fn a_holder_of_the_first_release_is_named_and_excludes_us() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("frame.lock");
        fs::write(holder_file(&path), r#"{"host":"dead","pid":6}"#).unwrap();
        fs::write(&path, r#"{"host":"old","pid":7,"since":"2026-12-25T20:00:00Z"}"#).unwrap();
        let old = File::open(&path).unwrap();
        old.lock().unwrap();
        assert_eq!(Lock::holder(&path).unwrap().to_string(), "process 7 on old");
        assert!(Lock::try_acquire(&path).unwrap().is_none());
    }

    #[test]
    fn the_file_of_a_dead_holder_holds_nothing() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("frame.lock");
        fs::write(&path, r#"{"host":"gone","pid":7}"#).unwrap();
        assert_eq!(Lock::holder(&path), None);
        assert!(Lock::try_acquire(&path).unwrap().is_some());
    }

    #[test]
    fn racing_holders_never_overlap() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("frame.lock");
        let (inside, taken) = (AtomicU32::new(0), AtomicU32::new(0));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    for _lock in (0..200).filter_map(|_| Lock::try_acquire(&path).unwrap()) {
                        assert_eq!(inside.fetch_add(1, SeqCst), 0);
                        std::thread::yield_now();
                        inside.fetch_sub(1, SeqCst);
                        taken.fetch_add(1, SeqCst);
                    }
                });
            }
        });
        assert!(taken.into_inner() > 0);
    }
}
