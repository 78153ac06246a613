//! The denoiser's process, so that a crash or a hang in the library costs no samples. It serves frame after frame.
//!
//! For each it is sent a size, a number of threads, and the colour, albedo and normal. It answers with any number of
//! [`ALIVE`], then [`DONE`] and the colour. Or it answers [`FAILED`] or [`UNSUITED`], says why, and ends.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::{cast_slice, cast_slice_mut};

use super::oidn::{Device, Failure};
use super::plane::{Plane, Size};
use crate::device::child::{self, Child};

pub const DENOISER_COMMAND: &str = "__denoise";

const ALIVE: u8 = 0;
const DONE: u8 = 1;
const FAILED: u8 = 2;
const UNSUITED: u8 = 3;

/// The card that the process denoises on is the one that it sees. Some builds of the library look at every GPU otherwise.
const VISIBLE_CARD: &str = "CUDA_VISIBLE_DEVICES";
/// Silence is counted in these, so that time spent suspended is not taken for a hang.
const SLICE: Duration = Duration::from_millis(50);
pub const STOPPED: &str = "it was stopped";

#[derive(Clone, Copy)]
pub struct Watch<'a> {
    /// How long it may give no sign of life.
    pub hang_timeout: Duration,
    /// Once this is true, the work is given up.
    pub is_unwanted: &'a dyn Fn() -> bool,
}

pub struct Process {
    child: Child,
    /// Its UUID. `None` is the CPU.
    pub card: Option<String>,
}

impl Process {
    pub fn start(card: Option<&str>) -> Result<Self, Failure> {
        let unstarted = |error| Failure::Failed(format!("its process cannot start: {error}"));
        let child = Child::spawn(DENOISER_COMMAND, &[(VISIBLE_CARD, card.unwrap_or_default())]).map_err(unstarted)?;
        child.socket().set_read_timeout(Some(SLICE)).map_err(unstarted)?;
        Ok(Self { child, card: card.map(String::from) })
    }

    /// After an error it is of no more use.
    pub fn denoise(&mut self, size: Size, planes: &Arc<[Plane; 3]>, watch: Watch) -> Result<Plane, Failure> {
        let (socket, sent, threads) = (self.child.socket(), Arc::clone(planes), rayon::current_num_threads() as u32);
        self.child.send(move |mut socket| {
            socket.write_all(cast_slice(&[size[0], size[1], threads]))?;
            sent.iter().try_for_each(|plane| socket.write_all(cast_slice(plane)))
        });
        receive(Watched { socket: &socket, watch }, planes[0].len()).unwrap_or_else(|error| {
            Err(Failure::Failed(match error.kind() {
                ErrorKind::TimedOut if (watch.is_unwanted)() => STOPPED.into(),
                ErrorKind::TimedOut => {
                    format!("it gave no sign of life for {}", humantime::format_duration(watch.hang_timeout))
                }
                _ => format!("it crashed: {}", self.child.post_mortem(false)),
            }))
        })
    }
}

/// A socket whose reads time out if the child hangs, or is no longer wanted.
struct Watched<'a> {
    socket: &'a UnixStream,
    watch: Watch<'a>,
}

impl Read for Watched<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let slices = 0..=self.watch.hang_timeout.as_millis() / SLICE.as_millis();
        for _ in slices.take_while(|_| !(self.watch.is_unwanted)()) {
            match self.socket.read(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return read,
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

fn receive(mut socket: impl Read, pixels: usize) -> io::Result<Result<Plane, Failure>> {
    let mut word = [ALIVE];
    while word == [ALIVE] {
        socket.read_exact(&mut word)?;
    }
    match word {
        [DONE] => {
            let mut plane = vec![[0.0; 3]; pixels];
            socket.read_exact(cast_slice_mut(&mut plane)).map(|()| Ok(plane))
        }
        [UNSUITED] => io::read_to_string(socket).map(|why| Err(Failure::Unsuited(why))),
        _ => io::read_to_string(socket).map(|why| Err(Failure::Failed(why))),
    }
}

/// The entry point of [`DENOISER_COMMAND`].
pub fn serve_denoiser() -> io::Result<()> {
    let mut socket = &child::attach()?;
    let is_on_card = std::env::var_os(VISIBLE_CARD).is_some_and(|card| !card.is_empty());
    // If the coordinator has gone, this process is about to be killed.
    let pulse = move || _ = { socket }.write_all(&[ALIVE]);
    let (mut device, mut planes, mut request) = (None, <[Plane; 3]>::default(), [0u32; 3]);
    while socket.read_exact(cast_slice_mut(&mut request)).is_ok() {
        let [width, height, threads] = request;
        for plane in &mut planes {
            plane.resize(width as usize * height as usize, [0.0; 3]);
            socket.read_exact(cast_slice_mut(plane))?;
        }
        let opened = device.take().map_or_else(|| Device::open(is_on_card, threads), Ok);
        let (word, why) = match opened.and_then(|it| device.insert(it).denoise([width, height], &mut planes, &pulse)) {
            Ok(()) => {
                socket.write_all(&[DONE])?;
                socket.write_all(cast_slice(&planes[0]))?;
                continue;
            }
            Err(Failure::Failed(why)) => (FAILED, why),
            Err(Failure::Unsuited(why)) => (UNSUITED, why),
        };
        return socket.write_all(&[&[word], why.as_bytes()].concat());
    }
    Ok(())
}
