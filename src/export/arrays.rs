//! Bulk data, named by the hash of its bytes and kept in pack files.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::Pod;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::error::{Error, Fault, Result, damaged, unreadable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    U8,
    U32,
    I32,
    F32,
}

/// `count` rows of `width` little-endian numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Array {
    pub hash: String,
    #[serde(rename = "type")]
    pub scalar: Scalar,
    pub width: usize,
    pub count: usize,
}

impl Scalar {
    fn size(self) -> usize {
        if self == Scalar::U8 { 1 } else { 4 }
    }
}

impl Array {
    /// Checks its type, and its length if that is known.
    pub(super) fn check(&self, name: &str, scalar: Scalar, width: usize, count: Option<usize>) -> Fault {
        let count = count.unwrap_or(self.count);
        if (self.scalar, self.width, self.count) == (scalar, width, count) {
            return Ok(());
        }
        let found = format!("{} by {} {:?}", self.count, self.width, self.scalar);
        Err(format!("`{name}` holds {found} where {count} by {width} {scalar:?} belong"))
    }
}

/// For each pack, the offset of each array that a frame takes from it.
pub(super) type Offsets = BTreeMap<String, BTreeMap<String, u64>>;

#[derive(Clone, Debug)]
enum Place {
    Pack(Arc<PathBuf>, u64),
    #[cfg(test)]
    Memory(Arc<[u8]>),
}

/// Where the arrays of a frame are.
#[derive(Clone, Debug, Default)]
pub struct Arrays {
    /// The frame's file, for messages.
    record: Arc<str>,
    places: Arc<HashMap<String, Place>>,
}

impl Arrays {
    pub(super) fn in_packs(folder: &Path, record: &Path, offsets: Offsets) -> Result<Arrays> {
        let mut places = HashMap::new();
        for (name, arrays) in offsets {
            if !name.bytes().all(|letter| letter.is_ascii_hexdigit()) {
                return Err(damaged(record.display(), format!("`{name}` is not the name of a pack")));
            }
            let pack = Arc::new(pack_path(folder, &name));
            places.extend(arrays.into_iter().map(|(hash, offset)| (hash, Place::Pack(pack.clone(), offset))));
        }
        Ok(Arrays { record: record.display().to_string().into(), places: Arc::new(places) })
    }

    /// Keeps an array in memory, for a frame that no exporter wrote.
    #[cfg(test)]
    pub fn add<T: Pod>(&mut self, values: &[T], scalar: Scalar, width: usize) -> Array {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        let hash = hex(&Sha256::digest(bytes));
        Arc::make_mut(&mut self.places).insert(hash.clone(), Place::Memory(bytes.into()));
        Array { hash, scalar, width, count: bytes.len() / (scalar.size() * width) }
    }

    /// Reads an array as rows or as single numbers, and checks its hash.
    pub fn read<T: Pod>(&self, array: &Array) -> Result<Vec<T>> {
        let size = array.count.checked_mul(array.width).and_then(|numbers| numbers.checked_mul(array.scalar.size()));
        let misshapen = || self.damaged(format!("the array {} has the wrong shape", array.hash));
        let size = size.filter(|size| size % size_of::<T>() == 0).ok_or_else(misshapen)?;
        match self.places.get(&array.hash) {
            None => Err(self.damaged(format!("no pack holds the array {}", array.hash))),
            #[cfg(test)]
            Some(Place::Memory(bytes)) if bytes.len() == size => Ok(bytemuck::pod_collect_to_vec(bytes)),
            #[cfg(test)]
            Some(Place::Memory(_)) => Err(misshapen()),
            Some(Place::Pack(path, offset)) => read_packed(path, *offset, size, &array.hash),
        }
    }

    pub fn read_optional<T: Pod>(&self, array: Option<&Array>) -> Result<Vec<T>> {
        array.map_or_else(|| Ok(Vec::new()), |array| self.read(array))
    }

    pub(super) fn damaged(&self, fault: impl std::fmt::Display) -> Error {
        damaged(self.record(), fault)
    }

    pub(super) fn record(&self) -> &str {
        if self.record.is_empty() { "the frame" } else { &self.record }
    }
}

pub(super) fn pack_path(folder: &Path, name: &str) -> PathBuf {
    folder.join("packs").join(format!("{name}.pack"))
}

/// By the mark that it ends with.
pub(super) fn is_whole_pack(path: &Path) -> bool {
    const MARK: [u8; 8] = *b"tfpack\0\x01";
    let mut end = [0; MARK.len()];
    let read = |file: File| file.read_exact_at(&mut end, file.metadata()?.len().saturating_sub(MARK.len() as u64));
    File::open(path).and_then(read).is_ok() && end == MARK
}

fn read_packed<T: Pod>(path: &Path, offset: u64, size: usize, hash: &str) -> Result<Vec<T>> {
    let file = File::open(path).map_err(|cause| unreadable(path, &cause))?;
    let length = file.metadata().map_err(|cause| unreadable(path, &cause))?.len();
    if offset.checked_add(size as u64).is_none_or(|end| end > length) {
        return Err(damaged(path.display(), format!("it ends before the {size} bytes at {offset}")));
    }
    let mut values: Vec<T> = bytemuck::zeroed_vec(size / size_of::<T>());
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
    file.read_exact_at(bytes, offset).map_err(|cause| unreadable(path, &cause))?;
    if hex(&Sha256::digest(bytes)) != hash {
        return Err(damaged(path.display(), format!("the {size} bytes at {offset} do not match their hash")));
    }
    Ok(values)
}

/// A file's hash, as an export lists it.
pub fn hash_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut block) = (File::open(path)?, Sha256::new(), vec![0; 1 << 20]);
    loop {
        match file.read(&mut block) {
            Ok(0) => return Ok(hex(&hasher.finalize())),
            Ok(length) => hasher.update(&block[..length]),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}
