//! Finds outputs that would write the same file.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use super::Job;
use crate::job::paths;

/// For each job that shares a file with another, its index and a message.
pub fn clashes(jobs: &[&Job]) -> BTreeMap<usize, String> {
    let mut messages = BTreeMap::new();
    for ([first, second], path) in shared_paths(jobs) {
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
    let outputs = jobs.iter().enumerate().flat_map(|(index, job)| job.outputs.iter().map(move |one| (index, one)));
    let mut uses_of_format = HashMap::new();
    outputs.clone().for_each(|(_, output)| *uses_of_format.entry(output.format).or_insert(0) += 1);

    let mut writers = HashMap::new();
    let mut shared = Vec::new();
    for (index, output) in outputs.filter(|(_, output)| uses_of_format[&output.format] > 1) {
        let folder = output.folder();
        let real_folder = paths::real(&folder);
        let mut partners = Vec::new();
        for path in jobs[index].frames.iter().map(|frame| output.path(frame)) {
            match writers.entry(real_folder.join(path.strip_prefix(&folder).unwrap_or(&path))) {
                Entry::Vacant(free) => drop(free.insert(index)),
                Entry::Occupied(taken) if partners.contains(taken.get()) => {}
                Entry::Occupied(taken) => {
                    partners.push(*taken.get());
                    shared.push(([*taken.get(), index], path));
                }
            }
        }
    }
    shared
}
