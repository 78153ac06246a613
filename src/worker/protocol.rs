//! What crosses a worker's socket. Both ends are one build, so it has no version.
//!
//! A message is a length, that much JSON, and any descriptors. Every request gets one answer, in order.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::device::{Drill, Fault, Gpu, GuideChecksum, LaunchOptions};
use crate::film::Unit;
use crate::kernel::SLOT_COUNT;
use crate::pack::{Buffer, ContentHash, Pack};

/// A pack's buffers, and a slot for results.
const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(SLOT_COUNT + 1));

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Opens the device, closing it first if it is open.
    Open { gpu: Option<Gpu>, threads: Option<usize>, drill: Option<Drill> },
    /// Comes with the pack's descriptors.
    Load(PackLabel),
    /// Comes with the descriptors of `pack`, then that of the slot if it is new.
    Launch {
        /// `None` for the pack that was sent last.
        pack: Option<PackLabel>,
        units: Vec<Unit>,
        options: LaunchOptions,
        /// Where the sums go. With none, they follow the answer on the socket.
        slot: Option<usize>,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Answer {
    Ready {
        class: String,
    },
    Loaded,
    /// The sums follow it, unless they are in a slot, and then their checksums.
    Done {
        busy: Duration,
        guide: Option<GuideChecksum>,
        salt: u64,
        words_following: usize,
    },
    Failed(Fault),
    /// Not an answer to anything: slow work is advancing.
    Alive,
}

/// A pack, less the bytes of its buffers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackLabel {
    frame: Vec<u8>,
    /// `None` for an empty buffer, which has no descriptor.
    buffers: Vec<Option<ContentHash>>,
}

impl PackLabel {
    pub fn of(pack: &Pack) -> Self {
        Self {
            frame: bytemuck::bytes_of(&pack.frame).to_vec(),
            buffers: pack.buffers.iter().map(|buffer| buffer.descriptor().map(|_| buffer.hash())).collect(),
        }
    }

    /// Puts the pack together again. A buffer among `known` keeps its mapping, whose pages are faulted in already.
    pub fn open<'a>(
        &self,
        descriptors: &mut impl Iterator<Item = OwnedFd>,
        known: impl Iterator<Item = &'a Buffer> + Clone,
    ) -> io::Result<Pack> {
        let mut buffers = std::array::from_fn(|_| Buffer::empty());
        for (buffer, hash) in buffers.iter_mut().zip(&self.buffers) {
            let Some(hash) = *hash else { continue };
            let descriptor = descriptors.next().ok_or_else(|| io::Error::other("too many open files for a scene"))?;
            *buffer = match known.clone().find(|buffer| buffer.hash() == hash) {
                Some(buffer) => buffer.clone(),
                None => Buffer::received(descriptor, hash)?,
            };
        }
        Ok(Pack { frame: bytemuck::pod_read_unaligned(&self.frame), buffers })
    }
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let json = serde_json::to_vec(message)?;
    let bytes = [&json.len().to_ne_bytes()[..], &json].concat();
    let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
    let mut control = SendAncillaryBuffer::new(&mut space);
    assert!(descriptors.is_empty() || control.push(SendAncillaryMessage::ScmRights(descriptors)));
    let sent = rustix::io::retry_on_intr(|| {
        rustix::net::sendmsg(socket, &[IoSlice::new(&bytes)], &mut control, SendFlags::NOSIGNAL)
    })?;
    socket.write_all(&bytes[sent..])
}

pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<(T, Vec<OwnedFd>)> {
    let mut length = [0; size_of::<usize>()];
    let mut space = [MaybeUninit::uninit(); CONTROL_BYTES];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::io::retry_on_intr(|| {
        rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut length)], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    let mut descriptors = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            descriptors.extend(rights);
        }
    }
    socket.read_exact(&mut length[received.bytes..])?;
    let mut json = Vec::new();
    socket.take(usize::from_ne_bytes(length) as u64).read_to_end(&mut json)?;
    Ok((serde_json::from_slice(&json)?, descriptors))
}
