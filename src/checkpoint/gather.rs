//! All the saved samples that a frame can start from: its own checkpoint's, its shards', and those of other jobs with
//! its fingerprint. Nothing here changes the disk.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Spec;
use super::names::Place;
use super::provenance::{Provenance, own_place};
use super::read::Contents;
use super::release::{OtherRelease, other_release};
use crate::film::{Film, Shard};
use crate::storage::{self, Depth, Holder, Lock};

/// What the checkpoint at `place` resumes from, with warnings. A tile that has gained samples from elsewhere has a
/// later revision than the one that is stored.
pub(super) fn gather(place: &Place, spec: &Spec) -> storage::Result<(Contents, Vec<String>)> {
    let mut own = read_own(place, spec, Depth::Thorough)?;
    let mut warnings = own.warnings(&place.folder());
    if own.film.as_ref().is_some_and(|film| film.covers(spec.wanted())) {
        return Ok((own, warnings));
    }
    let neighbours = place.neighbours()?;
    if own.pixel_samples() == 0 {
        (own.film, own.stored) = (None, Vec::new());
        warnings.extend(left_for_other_releases(place, &neighbours).map(|(other, why)| {
            let folder = other.folder();
            format!(
                "the checkpoint {} is {why}; it is left for that release, and the frame starts again",
                folder.display()
            )
        }));
        warnings.extend(shards_left_for_other_releases(place, &neighbours));
    }
    // Sums cannot be taken apart, so a few samples of a tile's own may shut out a whole shard. It is tried both ways.
    let mut without_own = own.film.as_ref().map(|film| Film::with_channels(film.grid(), spec.channels));
    for other in fullest_first(place, &neighbours, spec) {
        let Some(contents) = read_other(other, spec, Depth::Thorough) else { continue };
        warnings.extend(contents.warnings(&other.folder()));
        let Some(film) = contents.film else { continue };
        own.film.get_or_insert_with(|| Film::with_channels(film.grid(), spec.channels)).take_up(&film);
        without_own.iter_mut().for_each(|sum| sum.take_up(&film));
    }
    if let Some((film, without_own)) = own.film.as_mut().zip(without_own) {
        for tile in film.grid().tiles() {
            if without_own.tile(tile).samples.count() > film.tile(tile).samples.count() {
                film.restore(tile, without_own.tile(tile).clone());
            }
        }
    }
    Ok((own, warnings))
}

/// A whole frame's checkpoint keeps samples beyond those that are asked for.
fn read_own(place: &Place, spec: &Spec, depth: Depth) -> storage::Result<Contents> {
    let mut contents = Contents::read(&place.folder(), spec, depth)?;
    if spec.key.shard.is_some() {
        contents.confine(spec.wanted());
    }
    Ok(contents)
}

/// `None` if it has nothing to give. Its owner may remove it at any time, or not let us read it.
fn read_other(other: &Place, spec: &Spec, depth: Depth) -> Option<Contents> {
    let None = other_release(other, spec.key.image_version).ok()? else { return None };
    let mut contents = Contents::read(&other.folder(), spec, depth).ok()?;
    contents.confine(spec.wanted());
    (contents.pixel_samples() > 0).then_some(contents)
}

fn same_sums<'a>(ours: &Place, places: &'a [Place]) -> impl Iterator<Item = &'a Place> {
    places.iter().filter(move |other| other.fingerprint == ours.fingerprint && *other != ours)
}

/// The others that have samples to give. Shards that were made to fit together stay together.
fn fullest_first<'a>(ours: &Place, places: &'a [Place], spec: &Spec) -> Vec<&'a Place> {
    let mut sets: BTreeMap<_, Vec<(u64, &Place)>> = BTreeMap::new();
    for other in same_sums(ours, places) {
        let Some(contents) = read_other(other, spec, Depth::Quick) else { continue };
        let samples = || Some(Provenance::of(other).ok()?.purpose?.samples);
        let set = other.shard.map(|shard| (shard.count, samples()));
        sets.entry(set).or_default().push((contents.pixel_samples(), other));
    }
    let mut sets: Vec<_> = sets.into_values().collect();
    sets.iter_mut().for_each(|set| set.sort_by_key(|&(size, _)| Reverse(size)));
    sets.sort_by_cached_key(|set| {
        let fullest_copies: BTreeMap<_, _> = set.iter().rev().map(|&(size, place)| (place.shard, size)).collect();
        Reverse(fullest_copies.into_values().sum::<u64>())
    });
    sets.into_iter().flatten().map(|(_, place)| place).collect()
}

/// What `resume` would find, for dry runs and previews.
pub struct Inspection {
    /// `None` if no samples are saved.
    pub film: Option<Film>,
    /// Who is rendering the frame.
    pub holder: Option<Holder>,
    /// The job has a checkpoint of this frame with another fingerprint, so its scene or settings have changed.
    pub outdated: bool,
    pub warnings: Vec<String>,
}

pub fn inspect(spec: &Spec) -> storage::Result<Inspection> {
    let place = own_place(spec)?;
    let (contents, warnings) = gather(&place, spec)?;
    let is_outdated = |other: &Place| {
        (&other.owner, other.shard) == (&place.owner, place.shard)
            && other.fingerprint != place.fingerprint
            && Provenance::of(other).is_ok_and(|saved| saved.has_segments && saved.may_be_for(&spec.output))
    };
    Ok(Inspection {
        film: contents.film.filter(|film| film.pixel_samples() > 0),
        holder: Lock::holder(&place.lock()),
        outdated: place.neighbours()?.iter().any(is_outdated),
        warnings,
    })
}

/// The run that holds the frame, or this shard of it.
pub fn holder(spec: &Spec) -> Option<Holder> {
    Lock::holder(&Place::of(spec).lock())
}

/// All the samples that are saved so far of a frame or of its shards, for a preview. The spec's shard is ignored.
pub fn so_far(spec: &Spec) -> storage::Result<Option<Film>> {
    Ok(inspect(&spec.with_shard(None))?.film)
}

/// How far a frame, or a shard of it, has come.
pub struct Tally {
    pub shard: Option<Shard>,
    /// With those that adaptive sampling has spared it.
    pub pixel_samples: u64,
    pub holder: Option<Holder>,
    pub damaged: bool,
    /// Another release has saved samples of it, which `pixel_samples` leaves out.
    pub other_release: Option<OtherRelease>,
}

/// One for the frame and one for each of its shards, as far as they are saved or claimed. The spec's shard is ignored.
pub fn tallies(spec: &Spec, depth: Depth) -> storage::Result<Vec<Tally>> {
    let by_shard = copies_by_shard(spec)?;
    by_shard.into_iter().map(|(shard, copies)| tally(&spec.with_shard(shard), &copies, depth)).collect()
}

/// Whether the spec's shard has all its samples on disk, going by its labels.
pub fn is_saved(spec: &Spec) -> storage::Result<bool> {
    let copies = copies_by_shard(spec)?.remove(&spec.key.shard).unwrap_or_default();
    Ok(tally(spec, &copies, Depth::Quick)?.pixel_samples >= spec.size.pixels() * u64::from(spec.wanted().count()))
}

fn copies_by_shard(spec: &Spec) -> storage::Result<BTreeMap<Option<Shard>, Vec<Place>>> {
    let (ours, mut by_shard) = (Place::of(spec), BTreeMap::<_, Vec<_>>::new());
    for place in ours.neighbours()?.into_iter().filter(|place| place.fingerprint == ours.fingerprint) {
        by_shard.entry(place.shard).or_default().push(place);
    }
    Ok(by_shard)
}

fn tally(spec: &Spec, copies: &[Place], depth: Depth) -> storage::Result<Tally> {
    let place = own_place(spec)?;
    let own = read_own(&place, spec, depth)?;
    let progress = |contents: &Contents| contents.film.as_ref().map_or(0, |film| film.progress(spec.samples));
    let others = same_sums(&place, copies).filter_map(|other| read_other(other, spec, depth));
    Ok(Tally {
        shard: spec.key.shard,
        pixel_samples: others.map(|other| progress(&other)).fold(progress(&own), u64::max),
        holder: Lock::holder(&place.lock()),
        damaged: !own.damaged.is_empty(),
        other_release: left_for_other_releases(&place, copies).map(|(_, why)| why).next(),
    })
}

/// Those of `places` that hold another release's copy of the checkpoint at `ours`.
fn left_for_other_releases<'a>(ours: &Place, places: &'a [Place]) -> impl Iterator<Item = (&'a Place, OtherRelease)> {
    let copies = places.iter().filter(|other| other.lock() == ours.lock());
    copies.filter_map(|other| Some((other, other_release(other, ours.image_version).ok()??)))
}

/// One warning for all the shards that a whole frame would take up, were they this release's.
fn shards_left_for_other_releases(ours: &Place, places: &[Place]) -> Option<String> {
    let mut shards = same_sums(ours, places).filter(|other| ours.shard.is_none() && other.shard.is_some());
    let why = shards.find_map(|shard| other_release(shard, ours.image_version).ok()?)?;
    Some(format!("it has shards that are {why}; they are left for that release, and are not used"))
}
