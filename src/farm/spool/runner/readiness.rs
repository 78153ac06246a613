//! Whether a job's files are all there: before it runs, when it has failed, and when it seems to be done.
//!
//! Most formats say how long they are, and a scene with a short file does not load. OBJ and MTL do not.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::farm::spool::inbox::{self, Arrival, Inbox};
use crate::farm::spool::ticket::Ticket;
use crate::job::{self, Overrides};
use crate::scene;

/// Once the job's files seem to be all there, those of them that would load even if they were not.
pub fn arrived_files(ticket: &Ticket, overrides: &Overrides, inbox: &mut Inbox) -> Result<Vec<PathBuf>, Arrival> {
    let whole = |arrival| if arrival == Arrival::Whole { Ok(()) } else { Err(arrival) };
    let scenes = || {
        let job = job::unopened(&ticket.job, &ticket.overrides(overrides)).ok()?;
        Some(job.shot.files.into_iter().map(|file| file.path).collect::<Vec<_>>())
    };
    ticket.stamp.map_or(Ok(()), |stamp| whole(inbox.arrival(&ticket.job, stamp, scenes)))?;
    let scenes = scenes().unwrap_or_default();
    let mut files: Vec<_> = scenes.iter().filter(|file| scene::is_open_ended(file)).cloned().collect();
    files.sort();
    files.dedup();
    whole(inbox.arrival_of_all(&files))?;
    let libraries: Vec<_> = files.iter().flat_map(|file| scene::material_libraries(file)).collect();
    whole(inbox.arrival_of_all(&libraries))?;
    Ok([files, libraries].concat())
}

/// Whether the manifest is all there and wrong in itself, which no waiting will mend.
pub fn has_bad_manifest(ticket: &Ticket, overrides: &Overrides) -> bool {
    let path = overrides.path_map.apply(&ticket.job);
    // The rest of a dropped manifest queues it again by itself.
    let looks_whole = |bytes: Vec<u8>| bytes.last().is_some_and(|&last| last == b'\n' || ticket.stamp.is_some());
    let is_there = || path.is_file() && fs::read(&path).is_ok_and(looks_whole);
    let loads = [overrides, &overrides.paths_only()].into_iter().any(|more| ticket.outline(more).is_some());
    !loads && is_there() && !inbox::is_any_being_written(&[path])
}

/// Files as they were when a job began.
pub struct Beginnings(Vec<(PathBuf, u64, blake3::Hash)>);

impl Beginnings {
    pub fn of(files: Vec<PathBuf>) -> Beginnings {
        let measure = |path: PathBuf| {
            let length = path.metadata().ok().filter(|file| file.is_file())?.len();
            hash_of_start(&path, length).ok().map(|hash| (path, length, hash))
        };
        Beginnings(files.into_iter().filter_map(measure).collect())
    }

    /// One that has since gone on from where it ended. A file that was saved anew is another matter.
    pub fn continued(&self) -> Option<&Path> {
        let goes_on = |(path, length, hash): &&(PathBuf, u64, blake3::Hash)| {
            File::open(path).and_then(|file| file.metadata()).is_ok_and(|file| file.len() > *length)
                && hash_of_start(path, *length).is_ok_and(|start| start == *hash)
        };
        self.0.iter().find(goes_on).map(|(path, ..)| path.as_path())
    }
}

fn hash_of_start(path: &Path, length: u64) -> io::Result<blake3::Hash> {
    Ok(blake3::Hasher::new().update_reader(File::open(path)?.take(length))?.finalize())
}
