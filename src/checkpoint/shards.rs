//! Putting a frame's shards together.

use std::collections::BTreeMap;

use super::Key;
use super::names::Place;
use super::read::{Contents, survey};
use super::write::remove_unless_held;
use crate::film::{Film, Shard};
use crate::job::Job;
use crate::storage::{self, Depth, Lock};

pub struct Merged {
    /// The very sums of a single run.
    pub film: Film,
    /// The doubled and foreign shards that were left out.
    pub warnings: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum ShardError {
    #[error(transparent)]
    Storage(#[from] storage::Error),
    /// It names each shard that is missing, unfinished, doubled or foreign.
    #[error("{}", .0.join("; "))]
    Incomplete(Vec<String>),
}

/// All the samples that are saved so far of a frame or of its shards, for a look at it. `key.shard` is ignored.
pub fn so_far(job: &Job, key: Key) -> storage::Result<Option<Film>> {
    let mut sum = survey(job, Key { shard: None, ..key })?.film;
    for shard in Shards::find(job, key)?.matching.into_keys() {
        match (survey(job, Key { shard: Some(shard), ..key })?.film, &mut sum) {
            // One that doubles what is there already is left out.
            (Some(film), Some(sum)) => _ = sum.absorb(&film),
            (film, None) => sum = film,
            (None, _) => {}
        }
    }
    Ok(sum)
}

/// Adds up a full set of shards. It holds only one of them in memory at a time, and changes nothing on disk.
pub fn merge_shards(job: &Job, key: Key) -> Result<Merged, ShardError> {
    let shards = Shards::find(job, key)?;
    let mut first_problems = None;
    for count in shards.counts() {
        match shards.add_up(job, key, count)? {
            Ok(film) => return Ok(Merged { film, warnings: shards.left_out(count) }),
            Err(problems) => first_problems.get_or_insert([problems, shards.left_out(count)].concat()),
        };
    }
    let none = || {
        let dir = job.checkpoint.dir.display();
        [vec![format!("every shard is missing from {dir}; render them with --shard I/N")], shards.left_out(0)].concat()
    };
    Err(ShardError::Incomplete(first_problems.unwrap_or_else(none)))
}

/// Removes the job's shards of a frame that is written, but for those that a run still holds.
pub fn remove_shards(job: &Job, key: Key) -> storage::Result<()> {
    let ours = Place::of(job, key);
    let places = ours.neighbours()?;
    let merged = |place: &&Place| {
        place.shard.is_some() && (&place.owner, &place.fingerprint) == (&ours.owner, &ours.fingerprint)
    };
    places.iter().filter(merged).try_for_each(remove_unless_held)
}

struct Shards {
    owner: String,
    /// Of the frame's fingerprint, with the job's own copy first.
    matching: BTreeMap<Shard, Vec<Place>>,
    /// Of another fingerprint.
    foreign: Vec<(Shard, Place)>,
}

impl Shards {
    fn find(job: &Job, key: Key) -> storage::Result<Self> {
        let ours = Place::of(job, key);
        let mut places = ours.neighbours()?;
        places.sort_by_key(|place| place.owner != ours.owner);
        let mut shards = Self { owner: ours.owner, matching: BTreeMap::new(), foreign: Vec::new() };
        for place in places {
            match place.shard {
                Some(shard) if place.fingerprint == ours.fingerprint => {
                    shards.matching.entry(shard).or_default().push(place);
                }
                Some(shard) if place.owner == shards.owner => shards.foreign.push((shard, place)),
                _ => {}
            }
        }
        Ok(shards)
    }

    /// Each N for which there is some shard I/N, the set that lacks fewest first.
    fn counts(&self) -> Vec<u32> {
        let mut counts: Vec<_> = self.matching.keys().map(|shard| shard.count).collect();
        counts.dedup();
        counts.sort_by_key(|&count| count as usize - self.matching.keys().filter(|it| it.count == count).count());
        counts
    }

    /// The sum of the shards I/`count`, or what is wrong with them.
    fn add_up(&self, job: &Job, key: Key, count: u32) -> storage::Result<Result<Film, Vec<String>>> {
        const MOST_NAMED: usize = 20;
        let mut sum: Option<Film> = None;
        let mut problems = Vec::new();
        for shard in (1..=count).map(|index| Shard { index, count }) {
            if shard.samples(job.samples).count() == 0 {
                continue;
            }
            match (self.read(job, key, shard)?, &mut sum) {
                (Err(problem), _) => problems.push(format!("shard {shard} {problem}")),
                (Ok(film), None) => sum = Some(film),
                (Ok(film), Some(sum)) => {
                    problems.extend(sum.absorb(&film).err().map(|it| format!("shard {shard}: {it}")))
                }
            }
            if problems.len() == MOST_NAMED {
                problems.push("later shards were not looked at".into());
                break;
            }
        }
        Ok(sum.filter(|_| problems.is_empty()).ok_or(problems))
    }

    /// The first copy of a shard that has exactly its samples, or what is wrong with the first.
    fn read(&self, job: &Job, key: Key, shard: Shard) -> storage::Result<Result<Film, String>> {
        let wanted = shard.samples(job.samples);
        let all = job.region().pixels() * u64::from(wanted.count());
        let cure = format!("render it with --shard {shard}");
        let mut first_problem = None;
        for place in self.matching.get(&shard).into_iter().flatten() {
            let mut contents = Contents::read(&place.folder(), job, key, Depth::Thorough)?;
            let found = contents.pixel_samples();
            contents.confine(wanted);
            let usable = contents.pixel_samples();
            let percent = u128::from(usable) * 100 / u128::from(all);
            first_problem.get_or_insert(match (contents.film, Lock::holder(&place.lock())) {
                (Some(film), _) if usable == all => return Ok(Ok(film)),
                (_, Some(holder)) => format!("is at {percent}%, and {holder} is rendering it"),
                _ if usable < found => {
                    format!("is doubled, or of another sample count: it has samples of other shards; {cure}")
                }
                _ if !contents.damaged.is_empty() => {
                    format!("is damaged or foreign, and {percent}% of it can be used; {cure}")
                }
                _ => format!("has only {percent}% of its samples; {cure}"),
            });
        }
        Ok(Err(first_problem.unwrap_or_else(|| format!("is missing; {cure}"))))
    }

    /// Names the shards that have no part in a set of `count`.
    fn left_out(&self, count: u32) -> Vec<String> {
        let mut notes = Vec::new();
        for (shard, places) in &self.matching {
            for place in &places[usize::from(shard.count == count)..] {
                let folder = place.folder();
                notes.push(format!(
                    "shard {shard} in {} doubles samples of other shards, and is left out",
                    folder.display()
                ));
            }
        }
        notes.extend(self.foreign.iter().map(|(shard, place)| {
            let folder = place.folder();
            format!(
                "shard {shard} in {} is foreign, of another scene or other settings, and is left out",
                folder.display()
            )
        }));
        notes
    }
}
