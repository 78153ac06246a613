//! Putting a frame's shards together.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Spec;
use super::names::Place;
use super::provenance::Provenance;
use super::read::Contents;
use super::release::{OtherRelease, other_release};
use crate::film::{Film, Shard};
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

/// Adds up a full set of shards. It holds only one of them in memory at a time, and changes nothing on disk.
pub fn merge_shards(spec: &Spec) -> Result<Merged, ShardError> {
    let shards = Shards::find(spec)?;
    let mut first_problems = None;
    for count in shards.counts() {
        match shards.add_up(spec, count)? {
            Ok((film, used)) => return Ok(Merged { film, warnings: shards.left_out(count, &used) }),
            Err(problems) => first_problems.get_or_insert([problems, shards.left_out(count, &[])].concat()),
        };
    }
    let none = || {
        let dir = spec.dir.display();
        [vec![format!("every shard is missing from {dir}; render them with --shard I/N")], shards.left_out(0, &[])]
            .concat()
    };
    Err(ShardError::Incomplete(first_problems.unwrap_or_else(none)))
}

type Sum<T> = (Film, Vec<T>);

struct Shards {
    owner: String,
    /// Of the frame's fingerprint, with the job's own copy first.
    matching: BTreeMap<Shard, Vec<Place>>,
    /// Of the frame's fingerprint, but for another release to merge.
    other_releases: BTreeMap<Shard, (Place, OtherRelease)>,
    /// Of another fingerprint.
    foreign: Vec<(Shard, Place)>,
}

impl Shards {
    fn find(spec: &Spec) -> storage::Result<Self> {
        let ours = Place::of(spec);
        let mut places = ours.neighbours()?;
        let is_for_this_job = |place: &Place| {
            let saved = Provenance::of(place).unwrap_or_default();
            (saved.may_be_for(&spec.output), saved.goal == spec.samples)
        };
        places.retain(|place| place.shard.is_some());
        places.sort_by_cached_key(|place| Reverse((place.owner == ours.owner).then(|| is_for_this_job(place))));
        let (matching, other_releases, foreign) = Default::default();
        let mut shards = Self { owner: ours.owner, matching, other_releases, foreign };
        for place in places {
            match place.shard {
                Some(shard) if place.fingerprint == ours.fingerprint => {
                    // One that cannot be read is reported only if it is needed.
                    match other_release(&place, ours.image_version).unwrap_or_default() {
                        Some(why) => _ = shards.other_releases.entry(shard).or_insert((place, why)),
                        None if place.image_version != ours.image_version => {}
                        None => shards.matching.entry(shard).or_default().push(place),
                    }
                }
                Some(shard) if place.owner == shards.owner && is_for_this_job(&place).0 => {
                    shards.foreign.push((shard, place))
                }
                _ => {}
            }
        }
        Ok(shards)
    }

    /// Each N for which there is some shard I/N, the set that lacks fewest first.
    fn counts(&self) -> Vec<u32> {
        let mut counts: Vec<_> =
            self.matching.keys().chain(self.other_releases.keys()).map(|shard| shard.count).collect();
        counts.sort_unstable();
        counts.dedup();
        counts.sort_by_key(|&count| count as usize - self.matching.keys().filter(|it| it.count == count).count());
        counts
    }

    /// The sum of the shards I/`count` and where they lie, or what is wrong with them.
    fn add_up(&self, spec: &Spec, count: u32) -> storage::Result<Result<Sum<&Place>, Vec<String>>> {
        const MOST_NAMED: usize = 20;
        let mut sum: Option<Film> = None;
        let (mut used, mut problems) = (Vec::new(), Vec::new());
        for shard in (1..=count).map(|index| Shard { index, count }) {
            if shard.samples(spec.samples).count() == 0 {
                continue;
            }
            let read = self.read(spec, shard)?;
            used.extend(read.as_ref().map(|&(_, place)| place));
            match (read.map(|(film, _)| film), &mut sum) {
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
        Ok(sum.filter(|_| problems.is_empty()).map(|film| (film, used)).ok_or(problems))
    }

    /// The first copy of a shard that has exactly its samples, or what is wrong with the first.
    fn read(&self, spec: &Spec, shard: Shard) -> storage::Result<Result<(Film, &Place), String>> {
        let wanted = shard.samples(spec.samples);
        let all = spec.size.pixels() * u64::from(wanted.count());
        let cure = format!("render it with --shard {shard}");
        let mut first_problem = None;
        for place in self.matching.get(&shard).into_iter().flatten() {
            let mut contents = Contents::read(&place.folder(), spec, Depth::Thorough)?;
            let found = contents.pixel_samples();
            contents.confine(wanted);
            let usable = contents.pixel_samples();
            let percent = u128::from(usable) * 100 / u128::from(all);
            first_problem.get_or_insert(match (contents.film, Lock::holder(&place.lock())) {
                (Some(film), _) if usable == all => return Ok(Ok((film, place))),
                (_, Some(holder)) => format!("is at {percent}%, and {holder} is rendering it"),
                _ if usable < found => {
                    format!("is doubled, or of another sample count: it has samples of other shards; {cure}")
                }
                _ if contents.has_other_export => format!("was rendered from another export of this frame; {cure}"),
                _ if !contents.damaged.is_empty() => {
                    format!("is damaged or foreign, and {percent}% of it can be used; {cure}")
                }
                _ => format!("has only {percent}% of its samples; {cure}"),
            });
        }
        Ok(Err(first_problem.unwrap_or_else(|| match self.other_releases.get(&shard) {
            Some((_, why)) => format!("is {why}; merge with that release, or {cure}"),
            None => format!("is missing; {cure}"),
        })))
    }

    /// Names the shards that have no part in a set of `count`. If none is `used`, the first copy of each has a part.
    fn left_out(&self, count: u32, used: &[&Place]) -> Vec<String> {
        let mut notes = Vec::new();
        for (shard, places) in &self.matching {
            let chosen = places.iter().find(|place| used.contains(place)).or(places.first());
            for place in places.iter().filter(|&place| shard.count != count || Some(place) != chosen) {
                let folder = place.folder();
                notes.push(format!(
                    "shard {shard} in {} doubles samples of other shards, and is left out",
                    folder.display()
                ));
            }
        }
        for (shard, (place, why)) in &self.other_releases {
            // Otherwise the set lacks it, and `read` has said why.
            if shard.count != count || self.matching.contains_key(shard) {
                notes.push(format!("shard {shard} in {} is {why}, and is left out", place.folder().display()));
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
