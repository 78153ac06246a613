//! Finds outputs that would write the same file.
//!
//! Patterns are compared first, so that frames are gone through only for the few outputs that look alike.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::{Job, Output};
use crate::job::paths;

/// For each job that shares a file with another, its index and a message.
pub fn clashes(jobs: &[&Job]) -> BTreeMap<usize, String> {
    let mut messages = BTreeMap::new();
    let mut makers = HashMap::new();
    let movies = jobs.iter().enumerate().filter_map(|(index, job)| {
        let path = &job.movie.as_ref()?.path;
        Some(([makers.insert(paths::real(path), index)?, index], path.clone()))
    });
    for ([first, second], path) in shared_paths(jobs).into_iter().chain(movies) {
        for (index, other) in [(first, second), (second, first)] {
            let (name, other, path) = (&jobs[index].name, &jobs[other].name, path.display());
            let message = format!("{name}: {other} would write {path} too; give each job an `output` of its own");
            messages.entry(index).or_insert(message);
        }
    }
    messages
}

/// For each output that repeats a file of an earlier one: the indices of their two jobs, and the first such file.
pub fn shared_paths(jobs: &[&Job]) -> Vec<([usize; 2], PathBuf)> {
    let mut writers = HashMap::new();
    let mut shared = Vec::new();
    for suspect in suspects(jobs) {
        let mut partners = HashSet::new();
        for frame in jobs[suspect.job].frames.iter() {
            match writers.entry(suspect.real_path(frame)) {
                Entry::Vacant(free) => drop(free.insert(suspect.job)),
                Entry::Occupied(taken) if partners.insert(*taken.get()) => {
                    shared.push(([*taken.get(), suspect.job], suspect.output.path(frame)));
                }
                Entry::Occupied(_) => {}
            }
        }
    }
    shared
}

/// Gives files to jobs in their order. For each job that finds one of its own taken, and so gets none: the job that
/// has it, and the file. `may_share` must be an equivalence.
pub fn latecomers(jobs: &[&Job], may_share: impl Fn(&Job, &Job) -> bool) -> BTreeMap<usize, (usize, PathBuf)> {
    let (mut writers, mut late) = (HashMap::new(), BTreeMap::new());
    for outputs in suspects(jobs).chunk_by(|one, other| one.job == other.job) {
        let index = outputs[0].job;
        let files = || outputs.iter().flat_map(|it| jobs[index].frames.iter().map(move |frame| (it, frame)));
        let mut compared = HashSet::new();
        let taken = files().find_map(|(suspect, frame)| {
            let &writer: &usize = writers.get(&suspect.real_path(frame))?;
            let is_rival = compared.insert(writer) && !may_share(jobs[writer], jobs[index]);
            is_rival.then(|| (writer, suspect.output.path(frame)))
        });
        match taken {
            Some(taken) => drop(late.insert(index, taken)),
            None => files().for_each(|(suspect, frame)| _ = writers.entry(suspect.real_path(frame)).or_insert(index)),
        }
    }
    late
}

/// Sets of jobs whose outputs look alike. Two that are in no set together share no file, whatever their frames.
pub fn lookalikes(jobs: &[&Job]) -> Vec<BTreeSet<usize>> {
    let mut sets: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    suspects(jobs).iter().for_each(|suspect| _ = sets.entry(suspect.set).or_default().insert(suspect.job));
    sets.into_values().filter(|set| set.len() > 1).collect()
}

/// An output that may share a file with the others of its set.
struct Suspect<'a> {
    job: usize,
    set: usize,
    output: &'a Output,
    folder: PathBuf,
    real_folder: PathBuf,
}

impl Suspect<'_> {
    fn real_path(&self, frame: i64) -> PathBuf {
        let path = self.output.path(frame);
        self.real_folder.join(path.strip_prefix(&self.folder).unwrap_or(&path))
    }

    /// Its path as runs of numerals and runs of other bytes. One that holds the frame number is `None`.
    fn runs(&self) -> Vec<Option<Vec<u8>>> {
        let paths = [1, 2].map(|frame| self.real_path(frame).components().collect::<PathBuf>());
        let is_same_kind = |one: &u8, other: &u8| is_numeral(*one) == is_numeral(*other);
        let [first, second] = paths.each_ref().map(|path| path.as_os_str().as_bytes().chunk_by(is_same_kind));
        first.zip(second).map(|(first, second)| (first == second).then(|| first.to_vec())).collect()
    }
}

/// Whether a frame number may have this byte.
fn is_numeral(byte: u8) -> bool {
    byte.is_ascii_digit() || byte == b'-'
}

/// In the order of the jobs. Two outputs look alike if they differ only in digits that some output fills with a frame.
fn suspects<'a>(jobs: &[&'a Job]) -> Vec<Suspect<'a>> {
    let outputs = jobs.iter().enumerate().flat_map(|(index, job)| job.outputs.iter().map(move |one| (index, one)));
    let mut uses_of_format = HashMap::new();
    outputs.clone().for_each(|(_, output)| *uses_of_format.entry(output.format).or_insert(0) += 1);
    let suspect = |(job, output): (usize, &'a Output)| {
        let folder = output.folder();
        Suspect { job, set: 0, output, real_folder: paths::real(&folder), folder }
    };
    let mut all: Vec<_> = outputs.filter(|(_, output)| uses_of_format[&output.format] > 1).map(suspect).collect();
    let runs: Vec<_> = all.iter().map(Suspect::runs).collect();

    let words = |index: usize| -> Vec<_> { runs[index].iter().flatten().filter(|it| !is_numeral(it[0])).collect() };
    let mut frame_places: HashMap<_, HashSet<usize>> = HashMap::new();
    for (index, runs) in runs.iter().enumerate() {
        frame_places.entry(words(index)).or_default().extend((0..runs.len()).filter(|&place| runs[place].is_none()));
    }
    let (mut sets, mut sizes) = (HashMap::new(), vec![0; all.len()]);
    for (index, suspect) in all.iter_mut().enumerate() {
        let places = &frame_places[&words(index)];
        let fixed =
            runs[index].iter().enumerate().map(|(place, run)| run.as_ref().filter(|_| !places.contains(&place)));
        suspect.set = *sets.entry(fixed.collect::<Vec<_>>()).or_insert(index);
        sizes[suspect.set] += 1;
    }
    all.retain(|suspect| sizes[suspect.set] > 1);
    all
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;

    use super::*;
    use crate::job::Frames;

    fn job(pattern: &str, frames: impl IntoIterator<Item = i64>) -> Job {
        let outputs = vec![Output::new(Path::new("/show"), pattern).unwrap()];
        Job { outputs, frames: Frames::of(frames).unwrap(), ..Job::of_white_sky() }
    }

    #[test]
    fn the_frames_of_shots_with_numbers_of_their_own_are_never_gone_through() {
        let shots = (0..500).flat_map(|shot| [format!("sh{shot}.####.exr"), format!("{shot}/v2/#.exr")]);
        let jobs: Vec<_> = shots.chain(["sh7.0012.exr".into()]).map(|pattern| job(&pattern, [1])).collect();
        let jobs: Vec<_> = jobs.iter().collect();
        assert_eq!(suspects(&jobs).iter().map(|suspect| suspect.job).collect::<Vec<_>>(), [14, 1000]);
    }

    #[test]
    fn a_latecomer_takes_no_file_from_those_after_it() {
        let jobs = [job("a.#.exr", 1..=2), job("a.#.exr", 2..=3), job("a.#.exr", 3..=4)];
        let late = latecomers(&jobs.each_ref(), |_, _| false);
        assert_eq!(late, BTreeMap::from([(1, (0, "/show/a.2.exr".into()))]));
        assert!(latecomers(&jobs.each_ref(), |_, _| true).is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn comparing_patterns_misses_no_shared_file(names in prop::collection::vec("[a1#][-a01#/]{0,3}[1#]", 2..12)) {
            let jobs: Vec<_> = names.iter().map(|name| job(&format!("{name}.exr"), [-1, 0, 1, 10, 11])).collect();
            let files = |job: &Job| job.frames.iter().map(|it| job.outputs[0].path(it)).collect::<HashSet<_>>();
            let sets = lookalikes(&jobs.iter().collect::<Vec<_>>());
            for (one, other) in (0..jobs.len()).flat_map(|one| (0..one).map(move |other| (one, other))) {
                let is_suspected = sets.iter().any(|set| set.contains(&one) && set.contains(&other));
                prop_assert!(is_suspected || files(&jobs[one]).is_disjoint(&files(&jobs[other])));
            }
        }
    }
}
