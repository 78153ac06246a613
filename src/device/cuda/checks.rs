//! The checksums that a card computes for a launch.
//!
//! They follow the sums in one buffer, and come down with them: those of the sums, those of the guide after the launch,
//! and those of the guide after each training that the launch made.

use std::sync::{Arc, OnceLock};

use bytemuck::Zeroable;

use crate::device::integrity::{CHUNK_WORDS, Checksums, GuideChecksum};
use crate::device::{Corruption, Drill, Fault, LaunchOptions};
use crate::kernel::layout::{self, ChecksumStep, Frame, Scene, Wave};
use crate::kernel::wavefront::{self, Stream};
use crate::kernel::{Stage, pixel_words};

const MOST_TRAININGS: usize = 2;

pub struct Checks {
    scene: Scene,
    options: LaunchOptions,
    /// The address of the sums, and their length.
    sums: u64,
    words: usize,
    salt: u64,
    trainings: usize,
    /// The guide's checksum as it was trained, which all its launches share.
    trained: Arc<OnceLock<GuideChecksum>>,
}

fn guide_chunks(frame: &Frame) -> usize {
    (frame.guiding.slots / layout::CHUNK_SLOTS) as usize
}

/// The words before the checksums of the guide that have this number.
fn offset(frame: &Frame, words: usize, number: usize) -> usize {
    words + words.div_ceil(CHUNK_WORDS) + number * guide_chunks(frame)
}

impl Checks {
    /// The most words that sums of this length take with their checksums.
    pub fn room(frame: &Frame, words: usize) -> usize {
        offset(frame, words, 1 + MOST_TRAININGS)
    }

    pub fn new(
        scene: Scene,
        options: LaunchOptions,
        sums: u64,
        words: usize,
        trained: Arc<OnceLock<GuideChecksum>>,
    ) -> Self {
        Self { scene, options, sums, words, salt: Checksums::fresh_salt(), trainings: 0, trained }
    }

    pub fn words_to_download(&self) -> usize {
        offset(&self.scene.frame, self.words, 1 + self.trainings)
    }

    /// Queues the guide's training, and for an audit another in the same memory.
    pub fn train<S: Stream>(&mut self, blank: &Wave, stream: &mut S, pulse: &dyn Fn()) -> Result<(), S::Error> {
        for number in 1..=1 + usize::from(self.options.audits_guide) {
            wavefront::train(blank, stream, pulse)?;
            if number == 1 && self.corrupts(Corruption::Training) {
                self.spoil_guide(stream)?;
            }
            self.checksum_guide(number, stream)?;
            self.trainings = number;
        }
        Ok(())
    }

    /// Queues what comes between the training and the waves.
    pub fn before_waves<S: Stream>(&self, stream: &mut S) -> Result<(), S::Error> {
        let spoils = self.corrupts(Corruption::Guide) || (self.corrupts(Corruption::Training) && self.trainings == 0);
        if spoils { self.spoil_guide(stream) } else { Ok(()) }
    }

    pub fn after_waves<S: Stream>(&self, stream: &mut S) -> Result<(), S::Error> {
        let flip = |drill: Drill| drill.flip(Corruption::Arithmetic, self.words, pixel_words(&self.scene.frame));
        let (flipped_word, flipped_bits) = self.options.drill.and_then(flip).unwrap_or_default();
        let step = ChecksumStep {
            kind: layout::CHECKSUM_RESULTS,
            checksums: self.address(self.words),
            results: self.sums,
            words: self.words as u64,
            salt: self.salt,
            flipped_word: flipped_word as u64,
            flipped_bits,
            ..Zeroable::zeroed()
        };
        self.enqueue(step, stream)?;
        self.checksum_guide(0, stream)
    }

    /// Takes all that was downloaded, in the order of the launches. A guide that is not as it should be is a fault.
    pub fn read(&self, downloaded: &[u64]) -> Result<(Checksums, Option<GuideChecksum>), Fault> {
        let start = |number| offset(&self.scene.frame, self.words, number);
        let of_guide = |number| {
            let chunks = downloaded.get(start(number)..start(number + 1))?;
            chunks.iter().copied().reduce(u64::wrapping_add)
        };
        let check = |now| {
            let own = GuideChecksum::of_trainings(of_guide(1).unwrap_or(now), of_guide(2))?;
            self.trained.get_or_init(|| own).require_unchanged(now)
        };
        let checksums = Checksums { salt: self.salt, chunks: downloaded[self.words..start(0)].to_vec() };
        Ok((checksums, of_guide(0).map(check).transpose()?))
    }

    fn corrupts(&self, what: Corruption) -> bool {
        self.options.drill.is_some_and(|drill| drill.corrupts(what))
    }

    fn address(&self, word: usize) -> u64 {
        self.sums + (word * size_of::<u64>()) as u64
    }

    fn checksum_guide<S: Stream>(&self, number: usize, stream: &mut S) -> Result<(), S::Error> {
        let checksums = self.address(offset(&self.scene.frame, self.words, number));
        let step = ChecksumStep { kind: layout::CHECKSUM_GUIDE, checksums, ..Zeroable::zeroed() };
        if guide_chunks(&self.scene.frame) > 0 { self.enqueue(step, stream) } else { Ok(()) }
    }

    fn spoil_guide<S: Stream>(&self, stream: &mut S) -> Result<(), S::Error> {
        self.enqueue(ChecksumStep { kind: layout::CHECKSUM_SPOIL_GUIDE, ..Zeroable::zeroed() }, stream)
    }

    fn enqueue<S: Stream>(&self, checksum_step: ChecksumStep, stream: &mut S) -> Result<(), S::Error> {
        stream.enqueue(Stage::Checksum, &Wave { scene: self.scene, checksum_step, ..Wave::zeroed() })
    }
}
