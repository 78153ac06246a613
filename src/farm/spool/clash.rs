//! Keeping two jobs in line from writing one file, of which only the later job's picture would be left.
//!
//! `queue add` and `queue retry` refuse such a job. A drop or an edit passes neither, so runners review the line, and
//! note in the later job's ticket which job was there first. That outlasts the first job's end.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use rayon::prelude::*;

use super::inbox::FileVersion;
use super::store::{Entry, Spool, refusal};
use super::ticket::{State, Ticket};
use crate::job::{self, Job, Output, Overrides};
use crate::node::Failure;

/// A job's id, which is empty if it has none yet, and its ticket.
pub type Contender<'a> = (&'a str, &'a Ticket);

pub struct Clash {
    /// The index of the job that was there first.
    rival: usize,
    pub message: String,
}

/// The jobs in line, from the best claim to their files to the worst. One that has lost already has none.
pub fn in_line(entries: &[Entry]) -> Vec<Contender<'_>> {
    let pending = entries.iter().filter(|entry| entry.ticket.state.is_pending() && entry.ticket.rival.is_none());
    let mut pending: Vec<_> = pending.collect();
    // A dropped file's time may be that of the file that it was copied from.
    pending.sort_by_key(|entry| (entry.ticket.state != State::Running, entry.ticket.stamp.is_some(), entry.age()));
    pending.into_iter().map(|entry| (entry.id.as_str(), &entry.ticket)).collect()
}

/// Those of `joining` that would write a file of a job in `line`, or of one that joins before them, by their index.
pub fn on_joining(line: &[Contender], joining: &[Contender]) -> BTreeMap<usize, Clash> {
    let found = find(&[line, joining].concat(), line.len(), &Overrides::default());
    found.into_iter().filter_map(|(place, clash)| Some((place.checked_sub(line.len())?, clash))).collect()
}

/// For a runner with an `--output` of its own, which every job gets.
pub fn refuse_shared_output(spool: &Spool, overrides: &Overrides) -> Result<(), Failure> {
    if !overrides.sets("output") {
        return Ok(());
    }
    let first = find(&in_line(&spool.line()?), 0, overrides).pop_first();
    first.map_or(Ok(()), |(_, clash)| Err(refusal(format!("--output: {}", clash.message))))
}

/// Why a job that has a rival must not run. `None` if either has been changed since, or the rival was called off.
pub fn with_rival(spool: &Spool, id: &str, ticket: &Ticket, overrides: &Overrides) -> Option<Failure> {
    let rival = spool.entry(ticket.rival.as_ref()?).filter(|rival| rival.ticket.state != State::Cancelled)?;
    let clash = find(&[(&rival.id, &rival.ticket), (id, ticket)], 0, &overrides.paths_only()).remove(&1)?;
    Some(refusal(clash.message))
}

/// The jobs that a runner has reviewed, as they then were. It reads manifests again only when one is new or changed.
#[derive(Default)]
pub struct Reviewed(HashSet<(String, String, Option<FileVersion>)>);

#[derive(Default)]
pub struct Review {
    /// Jobs that must wait for the next review, since their rivals' tickets were in other hands.
    pub undecided: HashSet<String>,
    /// Jobs that clash only with this runner's overrides, and how.
    pub unsuited: BTreeMap<String, String>,
}

impl Reviewed {
    pub fn review(&mut self, spool: &Spool, entries: &[Entry], overrides: &Overrides) -> Result<Review, Failure> {
        let (line, mut review) = (in_line(entries), Review::default());
        let version = |(id, ticket): &Contender| {
            (id.to_string(), ticket.run_name(), FileVersion::of(&overrides.path_map.apply(&ticket.job)))
        };
        let versions: Vec<_> = line.par_iter().map(version).collect();
        if versions.iter().all(|version| self.0.contains(version)) {
            return Ok(review);
        }
        let found = find(&line, 0, &overrides.paths_only());
        for (&place, Clash { rival, message }) in &found {
            let ((id, seen), rival) = (line[place], line[*rival].0);
            match spool.claim(id)? {
                Some((_lease, ticket)) if ticket.state == State::Waiting && ticket.run_name() == seen.run_name() => {
                    spool.save(id, &Ticket { rival: Some(rival.into()), message: Some(message.clone()), ..ticket })?;
                }
                _ => review.undecided.extend([id.into(), rival.into()]),
            }
        }
        let is_sound = |place: &usize| !found.contains_key(place);
        if !overrides.values.is_empty() {
            let sound: Vec<_> = (0..line.len()).filter(is_sound).map(|place| line[place]).collect();
            for (place, Clash { rival, message }) in find(&sound, 0, overrides) {
                review.unsuited.extend([place, rival].map(|place| (sound[place].0.into(), message.clone())));
            }
        }
        self.0 = versions.into_iter().enumerate().filter(|(place, _)| is_sound(place)).map(|(_, it)| it).collect();
        Ok(review)
    }
}

/// The jobs that would write a file of one before them, by their index. Those before `first_new` may be left out.
///
/// It reads manifests, and a scene only if its `frames: all` decides. A manifest that does not load clashes with none.
fn find(line: &[Contender], first_new: usize, overrides: &Overrides) -> BTreeMap<usize, Clash> {
    let outline = |(place, (_, ticket)): (usize, &Contender)| Some((place, ticket.outline(overrides)?));
    let (places, jobs): (Vec<usize>, Vec<Job>) = line.par_iter().enumerate().filter_map(outline).unzip();
    let sets = job::lookalikes(&jobs.iter().collect::<Vec<_>>()).into_iter();
    let suspects: BTreeSet<_> = sets.filter(|set| set.iter().any(|&it| places[it] >= first_new)).flatten().collect();
    let resolve = |index: usize| jobs[index].clone().resolve_frames().unwrap_or_else(|_| jobs[index].clone());
    let (places, jobs): (Vec<_>, Vec<_>) = suspects.into_iter().map(|index| (places[index], resolve(index))).unzip();

    let clash = |(index, (rival, path)): (usize, (usize, PathBuf))| {
        let (name, other, path) = (&jobs[index].name, &jobs[rival].name, path.display());
        let id = Some(line[places[rival]].0).filter(|id| !id.is_empty());
        let id = id.map(|id| format!(", as job {id}")).unwrap_or_default();
        let message = format!("{name}: {other} would write {path} too{id}; give each job an `output` of its own");
        (places[index], Clash { rival: places[rival], message })
    };
    job::latecomers(&jobs.iter().collect::<Vec<_>>(), is_same_picture).into_iter().map(clash).collect()
}

/// One manifest may be in line twice, as with more samples the second time: a frame that has enough is left as it is.
fn is_same_picture(one: &Job, other: &Job) -> bool {
    // A name without a frame number would get the picture of either frame.
    if one.frames != other.frames && !one.outputs.iter().chain(&other.outputs).all(Output::is_numbered) {
        return false;
    }
    let mut other = Job {
        name: one.name.clone(),
        // The first names the frames' locks.
        outputs: other.outputs.iter().take(1).chain(&one.outputs[1..]).cloned().collect(),
        frames: one.frames.clone(),
        wants_all_frames: one.wants_all_frames,
        samples: one.samples,
        tile_size: one.tile_size,
        ..other.clone()
    };
    (other.checkpoint.every, other.checkpoint.keep) = (one.checkpoint.every, one.checkpoint.keep);
    *one == other
}
