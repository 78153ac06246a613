//! A movie of a job's finished frames, for review.
//!
//! Its comment is a stamp: a hash of the stamps of its frames. So a run can tell whether it is still of those.

mod ffmpeg;

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;

use self::ffmpeg::Settings;
pub use self::ffmpeg::check_encoder;
use super::inspect::read_stamp;
use super::read;
use crate::job::{Frames, Job, Movie, Output};
use crate::storage::{self, Depth, Draft};

/// The stamp's start, and its version.
const OPENING: &str = "tilefarm movie ";
const VERSION: u32 = 1;
/// An index takes some 20 bytes for each frame.
const MOST_INDEX_BYTES: u64 = 256 << 20;

pub enum Fault {
    Storage(storage::Error),
    /// A clause for a person.
    Other(String),
}

impl From<storage::Error> for Fault {
    fn from(error: storage::Error) -> Self {
        Fault::Storage(error)
    }
}

/// The frames that a movie is made of, as they stand.
pub struct Reel<'a> {
    job: &'a Job,
    path: &'a Path,
    output: &'a Output,
    frames: &'a Frames,
    settings: Settings,
}

impl<'a> Reel<'a> {
    pub fn of(job: &'a Job, movie: &'a Movie) -> Result<Reel<'a>, Fault> {
        let frames = movie.frames_in(job);
        let output = read::by_preference(job).next().expect("a job has an output");
        let stamp_of = |&frame: &i64| {
            let path = output.path(frame);
            let stamp = read_stamp(&path, output.format, Depth::Quick);
            stamp.map(|it| blake3::hash(it.text().as_bytes())).map_err(|it| format!("{} {it}", path.display()))
        };
        let stamps: Vec<_> =
            frames.as_slice().par_iter().map(stamp_of).collect::<Result<_, _>>().map_err(Fault::Other)?;
        let (rate, mut hasher) = (rate(job.fps, frames), blake3::Hasher::new());
        stamps.iter().for_each(|stamp| _ = hasher.update(stamp.as_bytes()));
        // An EXR's stamp leaves out how it is shown.
        let (view, own_view) = (job.files.view.word(), job.scene_view.as_ref().map(|view| &view.key));
        hasher.update(format!("{rate} {} {view} {own_view:?} {}", movie.crf, job.files.dither).as_bytes());
        let comment = format!("{OPENING}{VERSION} {}", hasher.finalize());
        let settings = Settings { size: job.window().size, rate, crf: movie.crf, comment };
        Ok(Reel { job, path: &movie.path, output, frames, settings })
    }

    /// Whether the movie on disk is whole, and of these frames.
    pub fn is_made(&self) -> bool {
        index(self.path).is_some_and(|(index, is_whole)| is_whole && contains(&index, &self.settings.comment))
    }
}

/// Writes the movie atomically. Gives the new name of a file that was in its place and is not ours.
pub fn make(reel: &Reel, patience: Duration, is_unwanted: &dyn Fn() -> bool) -> Result<Option<PathBuf>, Fault> {
    let Reel { job, path, output, frames, settings } = reel;
    let decode = |&frame: &i64| {
        let image =
            read::shown(job, output, frame).filter(|it| it.dimensions() == (settings.size.width, settings.size.height));
        let cure = "remove it, and render the job again";
        image
            .map(|it| it.into_raw())
            .ok_or_else(|| format!("{} is damaged or of another size; {cure}", output.path(frame).display()))
    };
    let batches = frames.as_slice().chunks(rayon::current_num_threads());
    let pictures = batches.flat_map(|batch| batch.par_iter().map(decode).collect::<Vec<_>>());
    let draft = Draft::of(path)?;
    ffmpeg::encode(settings, pictures, draft.path(), patience, is_unwanted).map_err(|why| match why {
        _ if why.contains("No space left on device") => Fault::Storage(storage::Error {
            action: "write",
            path: path.into(),
            cause: std::io::ErrorKind::StorageFull.into(),
        }),
        why => Fault::Other(why),
    })?;
    // Some releases of ffmpeg exit with 0 after a write has failed.
    if !index(draft.path()).is_some_and(|(_, is_whole)| is_whole) {
        return Err(Fault::Other("ffmpeg left it cut short; check the disk".into()));
    }
    let is_foreign = path.exists() && !index(path).is_some_and(|(index, _)| contains(&index, OPENING));
    let aside = is_foreign.then(|| storage::move_aside(path)).transpose()?;
    draft.publish_if(|| true)?;
    Ok(aside)
}

/// As ffmpeg takes it. With every n-th frame, each is shown n times as long, so that the shot keeps its pace.
fn rate(fps: f64, frames: &Frames) -> String {
    let mut steps = frames.as_slice().windows(2).map(|pair| pair[1] - pair[0]);
    let step = steps.next().filter(|&first| steps.all(|step| step == first)).unwrap_or(1);
    let is_whole = |rate: f64| rate >= 1.0 && (rate - rate.round()).abs() < 1e-3;
    // NTSC's rates, such as 23.976, are whole ones over 1.001.
    let (frames, seconds) = if !is_whole(fps) && is_whole(fps * 1.001) {
        ((fps * 1.001).round() * 1e3, 1001)
    } else {
        ((fps * 1e3).round(), 1000)
    };
    format!("{frames}/{}", seconds * step)
}

/// An MP4's `moov` box, which has its comment, and whether its boxes end just where the file does.
fn index(path: &Path) -> Option<(Vec<u8>, bool)> {
    // Opening a named pipe would block.
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    let (length, mut at, mut index, mut has_frames) = (file.metadata().ok()?.len(), 0, None, false);
    let mut head = [[0; 4]; 4];
    while at < length && file.read_at(head.as_flattened_mut(), at).is_ok_and(|bytes| bytes >= 8) {
        let [short, kind, high, low] = head;
        let [short, high, low] = [short, high, low].map(|word| u64::from(u32::from_be_bytes(word)));
        let size = if short == 1 { high << 32 | low } else { short };
        if size < 8 {
            break;
        }
        if &kind == b"moov" && size <= MOST_INDEX_BYTES {
            let mut bytes = vec![0; size as usize];
            index = file.read_exact_at(&mut bytes, at).ok().map(|()| bytes);
        }
        (at, has_frames) = (at.saturating_add(size), has_frames || &kind == b"mdat");
    }
    Some((index?, has_frames && at == length))
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_movie_keeps_the_pace_of_its_shot() {
        for (fps, frames, expected) in [
            (24.0, "1", "24000/1000"),
            (23.976024, "1-9", "24000/1001"),
            (29.97, "1-9:2", "30000/2002"),
            (12.5, "1,2,9", "12500/1000"),
        ] {
            assert_eq!(rate(fps, &frames.parse().unwrap()), expected);
        }
    }
}
