//! The hashes of the files that a source uses.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use super::error::{ErrorKind, Result};
use crate::{export, storage};

/// A file's inode, size and times.
type Version = [i64; 6];

/// A job is read several times in one command, and its files may be many gigabytes.
static KNOWN: Mutex<BTreeMap<PathBuf, (Version, String)>> = Mutex::new(BTreeMap::new());

/// As an export lists it. `None` if there is no such file.
pub fn hash(path: &Path) -> Result<Option<String>> {
    if let Some((head, tail)) = udim_set(path) {
        let names = storage::list(storage::folder_of(path)).unwrap_or_default();
        let numbers = names.iter().filter_map(|name| name.strip_prefix(head)?.strip_suffix(tail));
        let numbers: BTreeSet<_> =
            numbers.filter(|it| it.len() == 4 && it.bytes().all(|it| it.is_ascii_digit())).collect();
        return Ok(Some(Vec::from_iter(numbers).join(" ")));
    }
    match hash_unless_known(path) {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
        Err(cause) => Err(ErrorKind::Input.because(format!("cannot read {}: {cause}", path.display()))),
        Ok(hash) => Ok(Some(hash)),
    }
}

/// Its name before and after the number. Such a path stands for the numbers of the tiles that there are.
pub fn udim_set(path: &Path) -> Option<(&str, &str)> {
    path.file_name()?.to_str()?.split_once("<UDIM>")
}

fn hash_unless_known(path: &Path) -> io::Result<String> {
    // Opening a named pipe would block.
    if !fs::metadata(path)?.is_file() {
        return Err(NotFound.into());
    }
    // Opening the file makes NFS ask the server, where `stat` may answer from a minute ago.
    let file = fs::File::open(path)?.metadata()?;
    let version =
        [file.ino() as i64, file.size() as i64, file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, hash)) = known().get(path).filter(|(then, _)| *then == version) {
        return Ok(hash.clone());
    }
    let hash = export::hash_file(path)?;
    known().insert(path.to_owned(), (version, hash.clone()));
    Ok(hash)
}
