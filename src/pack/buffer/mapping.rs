//! A file mapped where huge pages can back it, which makes the CPU device about a tenth faster.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::Once;

use memmap2::{Mmap, MmapMut};

const HUGE_PAGE: usize = 2 << 20;

#[derive(Debug)]
pub struct Mapping {
    /// Address space with room to align the file in. Dropping it unmaps the file too.
    room: Mmap,
    file: Range<usize>,
    asked: Once,
}

impl Mapping {
    /// # Safety
    /// Nobody may change or shrink the file while it is mapped.
    pub unsafe fn new(file: &File) -> io::Result<Self> {
        let length = file.metadata()?.len() as usize;
        let room = MmapMut::map_anon(length + HUGE_PAGE)?.make_read_only()?;
        let start = room.as_ptr().align_offset(HUGE_PAGE);
        let (address, flags) = (room[start..].as_ptr().cast_mut().cast(), libc::MAP_PRIVATE | libc::MAP_FIXED);
        // SAFETY: it replaces a part of `room`, which nothing refers to yet.
        if unsafe { libc::mmap(address, length, libc::PROT_READ, flags, file.as_raw_fd(), 0) } == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { room, file: start..start + length, asked: Once::new() })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.room[self.file.clone()]
    }

    /// Only speed depends on the answer, which is no before Linux 6.1.
    pub fn ask_for_huge_pages(&self) {
        const MADV_COLLAPSE: i32 = 25;
        let bytes = self.bytes();
        // SAFETY: the advice changes no contents.
        self.asked
            .call_once(|| _ = unsafe { libc::madvise(bytes.as_ptr().cast_mut().cast(), bytes.len(), MADV_COLLAPSE) });
    }
}
