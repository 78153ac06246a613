//! Finding the files of some kinds under a folder.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Above any library of models. It ends a search that was pointed at a whole disk.
const MOST_ENTRIES: usize = 10_000_000;

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// At least one, sorted, from the folder and all those within it. Hidden names are passed over, and links are followed.
///
/// A folder that has one of the extensions, as an export does, counts as a file. So does a link that leads nowhere.
pub fn search(root: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, String> {
    let (mut found, mut unvisited, mut visited, mut seen) = (Vec::new(), vec![root.to_owned()], HashSet::new(), 0);
    while let Some(folder) = unvisited.pop() {
        let unreadable = |error| format!("cannot list {}: {error}; allow access, or move it away", folder.display());
        let identity = folder.metadata().map_err(unreadable)?;
        if !visited.insert((identity.dev(), identity.ino())) {
            continue;
        }
        let mut entries: Vec<_> = fs::read_dir(&folder).and_then(Iterator::collect).map_err(unreadable)?;
        seen += entries.len();
        if seen > MOST_ENTRIES {
            return Err(format!("{} holds over {MOST_ENTRIES} files; name a folder within it", root.display()));
        }
        // Of two ways to one folder, every machine must take the same.
        entries.sort_by_cached_key(|entry| std::cmp::Reverse(entry.file_name()));
        for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
            let path = entry.path();
            if has_extension(&path, extensions) {
                found.push(path);
            } else if entry.file_type().is_ok_and(|kind| !kind.is_file()) && path.is_dir() {
                unvisited.push(path);
            }
        }
    }
    found.sort();
    if found.is_empty() {
        return Err(format!("{} holds no .{} file; name a folder that does", root.display(), extensions.join(", .")));
    }
    Ok(found)
}
