//! Reading files, and finding the ones that other files name.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::scene::error::{Context, Result, ensure};

/// A file's bytes and their hash.
pub fn read(path: &Path) -> Result<(Vec<u8>, blake3::Hash)> {
    let failure = || format!("cannot read {}", path.display());
    // A pipe or a device might never end.
    ensure!(fs::metadata(path).at(failure)?.is_file(), "{}: it is not a regular file", failure());
    let bytes = fs::read(path).at(failure)?;
    let is_pointer = bytes.starts_with(b"version https://git-lfs.");
    ensure!(!is_pointer, "{} is only a Git LFS pointer; run `git lfs pull`", path.display());
    let hash = blake3::hash(&bytes);
    Ok((bytes, hash))
}

/// Finds the files that other files name. It lists no folder twice.
#[derive(Default)]
pub struct Finder {
    listings: HashMap<PathBuf, BTreeMap<String, OsString>>,
}

impl Finder {
    /// The file that `from` means by `written`, which may come from a system with backslashes, no sense of letter case,
    /// and folders that this one lacks. If there is none, the path as written, for the error.
    pub fn locate(&mut self, from: &Path, written: &str) -> PathBuf {
        let folder = from.parent().unwrap_or(Path::new(""));
        let written = written.replace('\\', "/");
        let path = Path::new(&written);
        let exact = folder.join(path);
        if exact.exists() {
            return exact;
        }
        let parts: Vec<Component> = path.components().collect();
        let leaves_folder = path.is_absolute() || written.as_bytes().get(1) == Some(&b':') || path.starts_with("..");
        // Such a path is of the machine that the file was made on, but its tail often came along.
        let tails = if leaves_folder { parts.len() } else { 1 };
        (0..tails).find_map(|skipped| self.ignoring_case(folder, &parts[skipped..])).unwrap_or(exact)
    }

    /// A folder's names, by their lower case.
    pub fn listing(&mut self, folder: &Path) -> &BTreeMap<String, OsString> {
        self.listings.entry(folder.to_owned()).or_insert_with(|| names_by_lower_case(folder))
    }

    fn ignoring_case(&mut self, folder: &Path, parts: &[Component]) -> Option<PathBuf> {
        parts.iter().try_fold(folder.to_owned(), |folder, part| {
            let exact = folder.join(part);
            if exact.exists() {
                return Some(exact);
            }
            self.listing(&folder).get(&lower(part.as_os_str())).map(|name| folder.join(name))
        })
    }
}

/// Of names that differ only in case, the first in sorted order.
fn names_by_lower_case(folder: &Path) -> BTreeMap<String, OsString> {
    let mut names: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.file_name()).collect();
    names.sort_unstable();
    names.into_iter().rev().map(|name| (lower(&name), name)).collect()
}

fn lower(name: &OsStr) -> String {
    name.to_string_lossy().to_lowercase()
}

/// In lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
