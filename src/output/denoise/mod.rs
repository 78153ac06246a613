//! Denoising a job's frames, on one of its cards where the library can, and else on the CPU.

mod oidn;
mod padding;
mod plane;
mod process;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oidn::Failure;
pub(super) use padding::Padding;
use plane::{Plane, Size};
pub use process::{DENOISER_COMMAND, Watch as DenoiserWatch, serve_denoiser};
use process::{Process, STOPPED};

use crate::storage::places::variable;

/// On each device, before the next is tried.
const TRIES: usize = 2;

/// Dropping it ends its process.
#[derive(Default)]
pub struct Denoiser {
    /// The UUIDs of the job's cards, each with whether it may be used.
    cards: Mutex<Vec<(String, bool)>>,
    /// One frame fills a card, or every core, so they take turns.
    process: Mutex<Option<Process>>,
}

pub(super) struct Denoised {
    pub plane: Plane,
    /// Why some card did not do it. Each is a clause about the library, with whether it tells of a fault.
    pub setbacks: Vec<(String, bool)>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `TILEFARM_DENOISE_ON=cpu` keeps it off the cards, whose arithmetic is another.
fn may_use_cards() -> Result<bool, String> {
    match variable("TILEFARM_DENOISE_ON").map_or("auto".into(), |it| it.to_string_lossy().to_lowercase()).as_str() {
        "auto" => Ok(true),
        "cpu" => Ok(false),
        other => Err(format!("TILEFARM_DENOISE_ON is `{other}`; set it to auto or cpu")),
    }
}

impl Denoiser {
    /// Proves that this machine can denoise, by doing so on its CPU.
    pub fn check(watch: DenoiserWatch) -> Result<(), String> {
        may_use_cards()?;
        let tried = Self::default().denoise([1, 1], || [(); 3].map(|()| vec![[0.5; 3]]), watch);
        tried.map(drop).map_err(|why| format!("`denoise` needs Open Image Denoise, but {why}"))
    }

    /// Lets it use a card that renders the job, unless that has been withdrawn.
    pub fn offer(&self, card: &str) {
        let mut cards = locked(&self.cards);
        if cards.iter().all(|(known, _)| known != card) {
            cards.push((card.into(), may_use_cards() == Ok(true)));
        }
    }

    pub fn withdraw(&self, card: &str) {
        locked(&self.cards).iter_mut().filter(|(known, _)| known == card).for_each(|(_, is_usable)| *is_usable = false);
    }

    /// `planes` gives the colour, the albedo and the normal. An error is a clause about the library.
    pub(super) fn denoise(
        &self,
        size: Size,
        planes: impl FnOnce() -> [Plane; 3],
        watch: DenoiserWatch,
    ) -> Result<Denoised, String> {
        let mut kept = locked(&self.process);
        if (watch.is_unwanted)() {
            return Err(STOPPED.into());
        }
        let (planes, mut setbacks) = (Arc::new(planes()), Vec::new());
        let mut attempt = |card: Option<&str>| {
            let running = kept.take().filter(|process| process.card.as_deref() == card);
            let mut process = running.map_or_else(|| Process::start(card), Ok)?;
            process.denoise(size, &planes, watch).inspect(|_| *kept = Some(process))
        };
        let mut insist = |card: Option<&str>| {
            (1..TRIES).fold(attempt(card), |tried, _| match tried {
                Err(Failure::Failed(_)) if !(watch.is_unwanted)() => attempt(card),
                tried => tried,
            })
        };
        let cards = locked(&self.cards).clone();
        for (card, _) in cards.iter().filter(|(_, is_usable)| *is_usable) {
            match insist(Some(card)) {
                Ok(plane) => return Ok(Denoised { plane, setbacks }),
                Err(_) if (watch.is_unwanted)() => return Err(STOPPED.into()),
                Err(Failure::Failed(why)) => setbacks.push((format!("failed on {card}, as {why}"), true)),
                Err(Failure::Unsuited(why)) => {
                    self.withdraw(card);
                    setbacks.push((format!("cannot use {card}, as {why}"), false));
                }
            }
        }
        match insist(None) {
            Ok(plane) => Ok(Denoised { plane, setbacks }),
            Err(Failure::Failed(why) | Failure::Unsuited(why)) => Err(why),
        }
    }
}
