//! Compiled kernels on disk. It is only ever a short cut: an entry that is damaged or cannot be written is a miss.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use blake3::{Hash, OUT_LEN};

use crate::storage;
use crate::storage::places::{self, variable};

/// Entries beyond this many go, the longest unused first. A build makes about five for each set of features.
const MAX_ENTRIES: usize = 2048;
/// An entry's time is that of its last use, to within this.
const USE_PRECISION: Duration = Duration::from_secs(3600);

/// Each entry is a CUBIN after its checksum, which is keyed by the entry's name.
pub struct Cache {
    /// Best first.
    folders: Vec<PathBuf>,
}

impl Cache {
    pub fn usual() -> Self {
        let root = variable("TILEFARM_CACHE_DIR").or_else(places::cache);
        Self { folders: root.map(|root| root.join("kernels")).into_iter().collect() }
    }

    pub fn get(&self, key: Hash) -> Option<Vec<u8>> {
        self.places_of(key).find_map(|path| {
            let mut checksum = fs::read(&path).ok().filter(|entry| entry.len() > OUT_LEN)?;
            let _ = note_use(&path);
            let cubin = checksum.split_off(OUT_LEN);
            (blake3::keyed_hash(key.as_bytes(), &cubin) == checksum[..]).then_some(cubin)
        })
    }

    /// Sound or not.
    pub fn has(&self, key: Hash) -> bool {
        self.places_of(key).any(|path| path.exists())
    }

    fn places_of(&self, key: Hash) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().cloned().chain(spare_folder(false)).map(move |folder| folder.join(name(key)))
    }

    pub fn put(&self, key: Hash, cubin: &[u8]) {
        let checksum = blake3::keyed_hash(key.as_bytes(), cubin);
        let accepts = |folder: &PathBuf| storage::write(&folder.join(name(key)), &[checksum.as_bytes(), cubin]).is_ok();
        let used =
            self.folders.iter().find(|folder| accepts(folder)).cloned().or_else(|| spare_folder(true).filter(accepts));
        if let Some(folder) = used {
            storage::sweep(&folder);
            let names = storage::list(&folder).unwrap_or_default();
            let mut entries: Vec<_> =
                names.iter().filter(|name| name.ends_with(".cubin")).map(|name| folder.join(name)).collect();
            entries.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|file| file.modified()).ok()));
            entries.iter().skip(MAX_ENTRIES).for_each(|old| drop(fs::remove_file(old)));
        }
    }
}

fn note_use(path: &Path) -> io::Result<()> {
    let is_stale = path.metadata()?.modified()?.elapsed().is_ok_and(|age| age > USE_PRECISION);
    if is_stale { File::open(path)?.set_modified(SystemTime::now()) } else { Ok(()) }
}

/// This user's turn, on this node, at some work that need not be done twice.
pub struct Turn(PathBuf, #[expect(dead_code, reason = "it holds the lock")] File);

/// `WouldBlock` if another has it all that time.
pub fn wait_for_turn(work: &str, patience: Duration) -> io::Result<Turn> {
    let folder = spare_folder(true).ok_or(io::ErrorKind::NotFound)?;
    let (path, started) = (folder.join(format!("{work}.lock")), Instant::now());
    loop {
        let file = File::create(&path)?;
        match file.try_lock() {
            // Whoever had it before may have removed the file meanwhile.
            Ok(()) if file.metadata()?.nlink() == 0 => {}
            Ok(()) => return Ok(Turn(path, file)),
            Err(TryLockError::WouldBlock) if started.elapsed() < patience => {
                std::thread::sleep(Duration::from_millis(20))
            }
            Err(error) => return Err(error.into()),
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

fn name(key: Hash) -> String {
    format!("{:.32}.cubin", key.to_hex().as_str())
}

/// For a read-only home, where every fresh worker would otherwise compile again. It must be this user's alone.
fn spare_folder(create: bool) -> Option<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let folder = std::env::temp_dir().join(format!("tilefarm-kernels-{user}"));
    if create {
        // It may be there already, and is judged either way.
        let _ = DirBuilder::new().mode(0o700).create(&folder);
    }
    let found = folder.symlink_metadata().ok()?;
    (found.is_dir() && found.uid() == user && found.mode() & 0o022 == 0).then_some(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_is_refused_only_while_another_has_it() {
        let work = format!("test-{}", std::process::id());
        let first = wait_for_turn(&work, Duration::ZERO).unwrap();
        let refusal = wait_for_turn(&work, Duration::from_millis(30)).err().map(|error| error.kind());
        assert_eq!(refusal, Some(io::ErrorKind::WouldBlock));
        drop(first);
        assert!(wait_for_turn(&work, Duration::ZERO).is_ok());
    }

    #[test]
    fn a_damaged_or_misnamed_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folders: vec![folder.path().to_owned()] };
        let (key, other) = (blake3::hash(b"one"), blake3::hash(b"other"));
        cache.put(key, b"machine code");
        assert_eq!(cache.get(key).unwrap(), b"machine code");

        let path = folder.path().join(name(key));
        let whole = fs::read(&path).unwrap();
        fs::write(folder.path().join(name(other)), &whole).unwrap();
        assert_eq!(cache.get(other), None);
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &whole[..at]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(cache.get(key), None);
            }
        }
    }
}
