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
/// A card that has failed at this many frames in a row is not asked again.
const LOST_FRAMES: usize = 2;

struct Card {
    uuid: String,
    is_usable: bool,
    lost_frames: usize,
    /// The process is to leave it, once it has done the frame in hand.
    is_reclaimed: bool,
}

/// Dropping it ends its process.
#[derive(Default)]
pub struct Denoiser {
    cards: Mutex<Vec<Card>>,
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
        if cards.iter().all(|known| known.uuid != card) {
            let is_usable = may_use_cards() == Ok(true);
            cards.push(Card { uuid: card.into(), is_usable, lost_frames: 0, is_reclaimed: false });
        }
    }

    pub fn withdraw(&self, card: &str) {
        self.update(card, |card| card.is_usable = false);
        self.vacate(card);
    }

    /// Gives back the card's memory and its context. A later frame may use it again.
    pub fn vacate(&self, card: &str) {
        self.update(card, |card| card.is_reclaimed = true);
        if let Ok(mut kept) = self.process.try_lock() {
            self.leave_if_reclaimed(&mut kept);
        }
    }

    fn leave_if_reclaimed(&self, kept: &mut Option<Process>) {
        for card in locked(&self.cards).iter_mut() {
            if std::mem::take(&mut card.is_reclaimed) {
                kept.take_if(|process| process.card.as_ref() == Some(&card.uuid));
            }
        }
    }

    fn update(&self, card: &str, change: impl FnOnce(&mut Card)) {
        if let Some(card) = locked(&self.cards).iter_mut().find(|known| known.uuid == card) {
            change(card);
        }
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
        let cards: Vec<_> = locked(&self.cards).iter().filter(|it| it.is_usable).map(|it| it.uuid.clone()).collect();
        for card in &cards {
            match insist(Some(card)) {
                Ok(plane) => {
                    self.update(card, |card| card.lost_frames = 0);
                    self.leave_if_reclaimed(&mut kept);
                    return Ok(Denoised { plane, setbacks });
                }
                Err(_) if (watch.is_unwanted)() => return Err(STOPPED.into()),
                Err(Failure::Failed(why)) => {
                    self.update(card, |card| {
                        card.lost_frames += 1;
                        card.is_usable &= card.lost_frames < LOST_FRAMES;
                    });
                    setbacks.push((format!("failed on {card}, as {why}"), true));
                }
                Err(Failure::Unsuited(why)) => {
                    self.update(card, |card| card.is_usable = false);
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
