//! Denoising, in a process of its own for each frame, so that a crash or a hang in the library costs no samples.
//!
//! The child is sent a size, a number of threads, and the colour, albedo and normal. It answers with any number of
//! [`ALIVE`], then [`DONE`] and the colour, or [`FAILED`] and why.

mod oidn;
mod padding;
mod plane;

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::device::child::{self, Child};
use oidn::Oidn;
pub(super) use padding::Padding;
use plane::{Plane, Size};

pub const DENOISER_COMMAND: &str = "__denoise";

const ALIVE: u8 = 0;
const DONE: u8 = 1;
const FAILED: u8 = 2;

/// Silence is counted in these, so that time spent suspended is not taken for a hang.
const SLICE: Duration = Duration::from_millis(50);
const STOPPED: &str = "it was stopped";

pub struct Denoiser<'a> {
    /// How long it may give no sign of life.
    pub hang_timeout: Duration,
    /// Once this is true, the work is given up.
    pub is_unwanted: &'a dyn Fn() -> bool,
}

impl Denoiser<'_> {
    /// Proves that this machine can denoise, by doing so.
    pub fn check(&self) -> Result<(), String> {
        let tried = self.denoise([1, 1], || [(); 3].map(|()| vec![[0.5; 3]]));
        tried.map(drop).map_err(|why| format!("`denoise` needs Open Image Denoise, but {why}"))
    }

    /// `planes` gives the colour, the albedo and the normal. It tries twice. An error is a clause about the library.
    pub(super) fn denoise(&self, size: Size, planes: impl FnOnce() -> [Plane; 3]) -> Result<Plane, String> {
        // One frame uses every core, so several at once would only take more memory.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        if (self.is_unwanted)() {
            return Err(STOPPED.into());
        }
        let planes = Arc::new(planes());
        self.attempt(size, &planes).or_else(|_| self.attempt(size, &planes))
    }

    fn attempt(&self, size: Size, planes: &Arc<[Plane; 3]>) -> Result<Plane, String> {
        let unstarted = |error| format!("its process cannot start: {error}");
        // Some builds of the library look at every GPU, even to run on the CPU.
        let mut child = Child::spawn(DENOISER_COMMAND, &[("CUDA_VISIBLE_DEVICES", "")]).map_err(unstarted)?;
        let (socket, sent, threads) = (child.socket(), Arc::clone(planes), rayon::current_num_threads() as u32);
        socket.set_read_timeout(Some(SLICE)).map_err(unstarted)?;
        child.send(move |mut socket| {
            socket.write_all(cast_slice(&[size[0], size[1], threads]))?;
            sent.iter().try_for_each(|plane| socket.write_all(cast_slice(plane)))
        });
        receive(Watched { socket: &socket, denoiser: self }, planes[0].len()).unwrap_or_else(|error| {
            Err(match error.kind() {
                ErrorKind::TimedOut if (self.is_unwanted)() => STOPPED.into(),
                ErrorKind::TimedOut => {
                    format!("it gave no sign of life for {}", humantime::format_duration(self.hang_timeout))
                }
                _ => format!("it crashed: {}", child.post_mortem(false)),
            })
        })
    }
}

/// A socket whose reads time out if the child hangs, or is no longer wanted.
struct Watched<'a> {
    socket: &'a UnixStream,
    denoiser: &'a Denoiser<'a>,
}

impl Read for Watched<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let slices = 0..=self.denoiser.hang_timeout.as_millis() / SLICE.as_millis();
        for _ in slices.take_while(|_| !(self.denoiser.is_unwanted)()) {
            match self.socket.read(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                read => return read,
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

fn receive(mut socket: impl Read, pixels: usize) -> io::Result<Result<Plane, String>> {
    let mut word = [ALIVE];
    while word == [ALIVE] {
        socket.read_exact(&mut word)?;
    }
    if word == [DONE] { read_plane(socket, pixels).map(Ok) } else { io::read_to_string(socket).map(Err) }
}

fn read_plane(mut socket: impl Read, pixels: usize) -> io::Result<Plane> {
    let mut plane = vec![[0.0; 3]; pixels];
    socket.read_exact(cast_slice_mut(&mut plane)).map(|()| plane)
}

/// The entry point of [`DENOISER_COMMAND`].
pub fn serve_denoiser() -> io::Result<()> {
    let mut socket = &child::attach()?;
    let mut request = [0u32; 3];
    socket.read_exact(cast_slice_mut(&mut request))?;
    let [width, height, threads] = request;
    let plane = || read_plane(socket, width as usize * height as usize);
    let mut planes = [plane()?, plane()?, plane()?];
    // If the coordinator has gone, this process is about to be killed.
    let pulse = move || _ = { socket }.write_all(&[ALIVE]);
    let denoised = Oidn::load().and_then(|oidn| oidn.denoise([width, height], threads, &mut planes, &pulse));
    let (word, bytes) = match &denoised {
        Ok(()) => (DONE, cast_slice(&planes[0])),
        Err(why) => (FAILED, why.as_bytes()),
    };
    socket.write_all(&[word])?;
    socket.write_all(bytes)
}
