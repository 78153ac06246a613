//! A stand-in renderer for the tests of films, checkpoints and outputs. The stored samples of each format hold its
//! picture, so it never changes.

use tempfile::TempDir;

use super::{Contributor, Film, Grid, Resolution, SampleRange, Unit};
use crate::job::Job;

/// A job of 8 samples at the size of [`film`], in a folder of its own.
pub fn job() -> (TempDir, Job) {
    let root = tempfile::tempdir().unwrap();
    let resolution = Resolution { width: 20, height: 18 };
    let job = Job { resolution, samples: 8, ..Job::of_scene(&root.path().join("shot.gltf")) };
    (root, job)
}

pub fn range(start: u32, end: u32) -> SampleRange {
    SampleRange { start, end }
}

/// A device in a class of its own.
pub fn by(device: &str) -> Contributor {
    Contributor { device: device.into(), class: device.into() }
}

/// Red rises to the right and green downwards. Blue is noise.
pub fn result(Unit { rect, samples }: Unit) -> Vec<u64> {
    let mut words = Vec::new();
    for y in (rect.y..rect.y + rect.height).map(u64::from) {
        for x in (rect.x..rect.x + rect.width).map(u64::from) {
            let noise = |index| ((x * 7919 + y * 104_729 + u64::from(index) + 1) * 2_654_435_761) % (1 << 24);
            let count = u64::from(samples.count());
            words.extend([(x * count) << 20, (y * count) << 19, (samples.start..samples.end).map(noise).sum(), 0]);
        }
    }
    words
}

/// Gives every tile what it lacks of `samples`.
pub fn render(film: &mut Film, samples: SampleRange) {
    for tile in film.grid().tiles() {
        for samples in film.tile(tile).samples.clone().missing(samples) {
            let unit = Unit { rect: film.grid().rect(tile), samples };
            film.merge(unit, &result(unit), &by("cpu")).unwrap();
        }
    }
}

/// 20 by 18 pixels.
pub fn film(tile_size: u32, samples: u32) -> Film {
    let mut film = Film::new(Grid { width: 20, height: 18, tile_size });
    render(&mut film, range(0, samples));
    film
}

pub fn picture(film: &Film) -> Vec<[f32; 3]> {
    film.resolve(1.0)
}
