//! Immutable bytes in shared memory, named by their content.

mod mapping;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;

use bytemuck::Pod;
use rustix::fs::{MemfdFlags, SealFlags};
use serde::{Deserialize, Serialize};

use mapping::Mapping;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ContentHash(pub [u8; 32]);

/// A sealed memfd and its mapping. Clones share both. An empty buffer has neither.
#[derive(Clone, Debug)]
pub struct Buffer {
    hash: ContentHash,
    memory: Option<Arc<(File, Mapping)>>,
}

impl Buffer {
    pub fn empty() -> Self {
        Self { hash: ContentHash(blake3::hash(&[]).into()), memory: None }
    }

    pub fn new<T: Pod>(items: &[T]) -> io::Result<Self> {
        Self::joined([items])
    }

    /// Holds `parts`, one after another.
    pub fn joined<T: Pod>(parts: impl IntoIterator<Item = impl AsRef<[T]>>) -> io::Result<Self> {
        let mut parts = parts.into_iter().filter(|part| !part.as_ref().is_empty()).peekable();
        if parts.peek().is_none() {
            return Ok(Self::empty());
        }
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let mut file = File::from(rustix::fs::memfd_create("tilefarm-pack", flags)?);
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            let bytes = bytemuck::cast_slice(part.as_ref());
            file.write_all(bytes)?;
            hasher.update(bytes);
        }
        rustix::fs::fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::WRITE)?;
        Self::received(file.into(), ContentHash(hasher.finalize().into()))
    }

    /// The buffer that another process sent as `descriptor()` and `hash()`.
    pub fn received(descriptor: OwnedFd, hash: ContentHash) -> io::Result<Self> {
        let file = File::from(descriptor);
        // SAFETY: the file is sealed, so nobody can change or shrink it under the mapping.
        let mapping = unsafe { Mapping::new(&file) }?;
        Ok(Self { hash, memory: Some(Arc::new((file, mapping))) })
    }

    pub fn hash(&self) -> ContentHash {
        self.hash
    }

    pub fn bytes(&self) -> &[u8] {
        self.memory.as_ref().map_or(&[], |memory| memory.1.bytes())
    }

    /// The items that it was made from.
    pub fn items<T: Pod>(&self) -> &[T] {
        self.memory.as_ref().map_or(&[], |memory| bytemuck::cast_slice(memory.1.bytes()))
    }

    /// For a reader that will jump about in it.
    pub fn ask_for_huge_pages(&self) {
        self.memory.iter().for_each(|memory| memory.1.ask_for_huge_pages());
    }

    pub fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.memory.as_ref().map(|memory| memory.0.as_fd())
    }
}
