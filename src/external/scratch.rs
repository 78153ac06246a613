//! Folders that go with their owner, or else with whoever comes next.

use std::fs::{Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::storage::{self, Context, Lock};

const PREFIX: &str = ".tilefarm-export-";
const LOCK: &str = "owner";

static OWNED: AtomicUsize = AtomicUsize::new(0);

/// It is removed when dropped. If its process is killed, the next one that is made in the same place removes it.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    lock: Option<Lock>,
}

impl Scratch {
    pub fn new(parent: &Path) -> storage::Result<Scratch> {
        Scratch::sweep(parent);
        storage::make_folder(parent).context("create", parent)?;
        loop {
            // It may hold the code that the exporter runs, so it is nobody else's to write in.
            let mut builder = tempfile::Builder::new();
            let made =
                builder.prefix(PREFIX).rand_bytes(12).permissions(Permissions::from_mode(0o700)).tempdir_in(parent);
            let path = made.context("write in", parent)?.keep();
            // A sweep can take the folder in the moment before it is locked.
            if let lock @ Some(_) = Lock::try_acquire(&path.join(LOCK))? {
                return Ok(Scratch::owning(path, lock));
            }
        }
    }

    fn owning(path: PathBuf, lock: Option<Lock>) -> Scratch {
        OWNED.fetch_add(1, Ordering::SeqCst);
        Scratch { path, lock }
    }

    /// Whether any thread of this process has one.
    pub(super) fn is_any_owned() -> bool {
        OWNED.load(Ordering::SeqCst) > 0
    }

    pub fn temporary() -> storage::Result<Scratch> {
        Scratch::new(&std::env::temp_dir())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Removes this user's in `parent` whose owners are dead. What it cannot remove is left for a later run.
    pub fn sweep(parent: &Path) {
        for name in storage::list(parent).unwrap_or_default().iter().filter(|name| name.starts_with(PREFIX)) {
            let path = parent.join(name);
            let is_ours = |found: Metadata| found.is_dir() && found.uid() == rustix::process::geteuid().as_raw();
            if path.symlink_metadata().is_ok_and(is_ours)
                && let Ok(Some(lock)) = Lock::try_acquire(&path.join(LOCK))
                && lock.is_enforced()
            {
                drop(Scratch::owning(path, Some(lock)));
            }
        }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        storage::remove(&self.path).ok();
        // NFS keeps a file that is open, and so its folder.
        self.lock = None;
        std::fs::remove_dir(&self.path).ok();
        OWNED.fetch_sub(1, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_scratch_folder_clears_away_only_those_of_the_dead() {
        let root = tempfile::tempdir().unwrap();
        let [dead, other] = [".tilefarm-export-dead/packs", "mine"].map(|name| root.path().join(name));
        [&dead, &other].into_iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        let live = Scratch::new(root.path()).unwrap();
        drop(Scratch::new(root.path()).unwrap());
        assert_eq!([live.path().exists(), dead.exists(), other.exists()], [true, false, true]);
        drop(live);
        assert_eq!(storage::list(root.path()).unwrap(), ["mine"]);
    }
}
