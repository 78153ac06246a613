//! Tables and groupings that a job's status, a spool's status and the report share.

use std::collections::BTreeMap;

use crate::cli::terminal::{console, wording};
use crate::farm::{DeviceHistory, JobStatus, Run, State};
use crate::job::Frames;
use crate::output::Flag;

/// The table is for a glance. The JSON has everything.
const MOST_ROWS: usize = 20;

pub fn show_devices(devices: &[DeviceHistory]) {
    let all = devices.iter().map(|device| device.samples).sum::<u64>().max(1) as f64;
    let mut devices: Vec<_> = devices.iter().collect();
    devices.sort_by_key(|device| std::cmp::Reverse(device.fault_count()));
    let devices = devices.into_iter().map(|device| {
        let share = format!("{:.0}%", 100.0 * device.samples as f64 / all);
        [device.host.clone(), device.device.clone(), share, wording::faults(device)]
    });
    section(["HOST", "DEVICE", "SHARE", "FAULTS"], devices);
}

/// A table after a blank line, or nothing if it has no rows.
pub fn section<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) {
    let mut rows: Vec<_> = rows.collect();
    let left_out = rows.split_off(rows.len().min(MOST_ROWS)).len();
    if !rows.is_empty() {
        console::out("");
        console::table(heading, rows);
    }
    if left_out > 0 {
        console::out(format_args!("and {left_out} more; --json has them all"));
    }
}

/// Frames in one state for one reason.
pub struct Group<'a> {
    pub frames: Frames,
    pub state: State,
    pub reason: Option<&'a str>,
}

/// The worst first.
pub fn group_frames(job: &JobStatus) -> Vec<Group<'_>> {
    let mut groups: BTreeMap<_, Vec<i64>> = BTreeMap::new();
    for frame in &job.frames {
        groups.entry((std::cmp::Reverse(frame.state), frame.reason.as_deref())).or_default().push(frame.frame);
    }
    let groups = groups.into_iter();
    groups
        .filter_map(|((state, reason), frames)| Some(Group { frames: Frames::of(frames)?, state: state.0, reason }))
        .collect()
}

/// Frames with one flag for one reason.
pub struct FlagGroup<'a> {
    pub frames: Frames,
    pub flag: Flag,
    pub why: &'a str,
}

/// One for each flag that the pixels raise, and then one for each thing that the scene leaves out.
pub fn group_flags(job: &JobStatus) -> Vec<FlagGroup<'_>> {
    let frames_with = |flag| Frames::of(job.flagged().filter(|it| it.flags.contains(&flag)).map(|it| it.frame));
    let flagged: BTreeMap<_, _> = Flag::ALL.into_iter().filter_map(|flag| Some((flag, frames_with(flag)?))).collect();
    let named = job.omissions.iter().map(|(flag, message)| (*flag, message.as_str()));
    let others = Flag::ALL.into_iter().filter(|flag| job.omissions.iter().all(|(named, _)| named != flag));
    let reasons = others.map(|flag| (flag, flag.meaning())).chain(named);
    reasons.filter_map(|(flag, why)| Some(FlagGroup { frames: flagged.get(&flag)?.clone(), flag, why })).collect()
}

pub fn run_outcome(job: &JobStatus, run: &Run) -> String {
    match (run.status, &run.message) {
        (Some(status), Some(message)) => format!("exit {}, {message}", status.exit_code()),
        (Some(status), None) => format!("exit {}", status.exit_code()),
        (None, _) if job.is_alive(run) => "running".into(),
        (None, _) => format!("no word since {}, and it holds no frame", wording::date(run.last_event)),
    }
}

/// Such as `3 done, 1 partial`.
pub fn tally(counts: &[(&str, usize)]) -> String {
    let some = counts.iter().filter(|(_, count)| *count > 0);
    some.map(|(state, count)| format!("{count} {state}")).collect::<Vec<_>>().join(", ")
}
