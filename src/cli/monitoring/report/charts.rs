//! The report's charts. Their marks are SVG placed in percent, so they fill any width while their text keeps its size.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use crate::cli::terminal::wording;
use crate::farm::{FrameStatus, History, Incident, JobStatus, Run};
use crate::output::Flag;

const MOST_BARS: usize = 250;
/// Incidents of one lane that are closer than this share of the timeline are drawn once.
const FINEST_MARK: f64 = 0.001;

fn percent(share: f64) -> String {
    format!("{:.3}%", 100.0 * share)
}

fn frame_span(first: i64, last: i64) -> String {
    if first == last { format!("Frame {first}") } else { format!("Frames {first} to {last}") }
}

/// The class that colours a frame's marks.
pub fn colour(frame: &FrameStatus) -> &'static str {
    if frame.flags.is_empty() { frame.state.name() } else { "flagged" }
}

pub fn flag_words(flag: Flag) -> String {
    flag.name().replace('_', " ")
}

/// A band with every frame's state.
pub fn states(status: &JobStatus) -> Markup {
    let share = |frames: usize| percent(frames as f64 / status.frames.len() as f64);
    let spans = status.frames.chunk_by(|a, b| (a.state, &a.flags) == (b.state, &b.flags));
    let placed = spans.scan(0, |before, span| Some((std::mem::replace(before, *before + span.len()), span)));
    html! {
        svg.states role="img" aria-label="The state of each frame" {
            @for (before, span) in placed {
                rect.(colour(&span[0])) x=(share(before)) width=(share(span.len())) height="100%" {
                    title { (frame_span(span[0].frame, span[span.len() - 1].frame)) ": " (span[0].state.name()) @for flag in &span[0].flags { ", " (flag_words(*flag)) } }
                }
            }
        }
    }
}

/// A bar for each frame, or in a long job for the slowest of each few.
pub fn times(status: &JobStatus) -> Markup {
    let (frames, history) = (&status.frames, &status.history);
    let bars: Vec<_> = frames
        .chunks(frames.len().div_ceil(MOST_BARS))
        .filter_map(|few| few.iter().map(|it| (it, history.seconds(it.frame))).max_by(|a, b| a.1.total_cmp(&b.1)))
        .collect();
    let mut times: Vec<_> = frames.iter().map(|it| history.seconds(it.frame)).filter(|&it| it > 0.0).collect();
    times.sort_by(f64::total_cmp);
    let Some(&longest) = times.last() else { return html! { p.dim { "No frame has been timed yet." } } };
    let slot = 1.0 / bars.len() as f64;
    let width = (0.8 * slot).min(0.08);
    html! {
        p.dim {
            "Median " (wording::time(times[times.len() / 2])) ", longest " (wording::time(longest)) "."
            @if bars.len() < frames.len() { " Each bar is the slowest of " (frames.len().div_ceil(MOST_BARS)) " frames." }
        }
        .chart {
            .scale { span { (wording::time(longest)) } span { (wording::time(longest / 2.0)) } span { "0" } }
            svg.bars role="img" aria-label="Time per frame" {
                @for y in ["0", "50%", "100%"] { line x1="0" x2="100%" y1=(y) y2=(y) {} }
                @for (place, (frame, seconds)) in bars.iter().enumerate() {
                    rect.(colour(frame)) x=(percent((place as f64 + 0.5) * slot - width / 2.0)) width=(percent(width))
                        y=(percent(1.0 - seconds / longest)) height=(percent(seconds / longest)) {
                        title { "Frame " (frame.frame) ": " (wording::time(*seconds)) }
                    }
                }
            }
            .axis { span { "Frame " (frames[0].frame) } span { (frames[frames.len() - 1].frame) } }
        }
    }
}

/// A lane for each host with its runs, and under it one for each of its devices that faulted.
pub fn timeline(history: &History) -> Markup {
    let start = history.runs.iter().map(|run| run.started).fold(f64::INFINITY, f64::min);
    let end = history.runs.iter().map(|run| run.last_event).fold(start + 0.001, f64::max);
    let at = |time: f64| (time - start) / (end - start);
    let mut lanes: BTreeMap<_, (Vec<&Run>, Vec<&Incident>)> = BTreeMap::new();
    history.runs.iter().for_each(|run| lanes.entry((run.host.as_str(), None)).or_default().0.push(run));
    let mut drawn = BTreeSet::new();
    for incident in &history.incidents {
        let lane = (incident.host.as_str(), incident.device.as_deref());
        if drawn.insert((lane, incident.is_fault, (at(incident.time) / FINEST_MARK) as i64)) {
            lanes.entry(lane).or_default().1.push(incident);
        }
    }
    html! {
        .chart.timeline {
            @for ((host, device), (runs, incidents)) in lanes {
                span.dim[device.is_some()] { (device.unwrap_or(host)) }
                svg.lane {
                    line x1="0" x2="100%" y1="50%" y2="50%" {}
                    @for run in runs {
                        rect.run x=(percent(at(run.started))) y="25%" height="50%" rx="3"
                            width=(percent((at(run.last_event) - at(run.started)).max(2.0 * FINEST_MARK))) {
                            title { "Process " (run.pid) ", from " (wording::date(run.started)) }
                        }
                    }
                    @for incident in incidents {
                        circle.(if incident.is_fault { "stale" } else { "failed" }) cx=(percent(at(incident.time))) cy="50%" r="5" {
                            title { (wording::date(incident.time)) ": " (incident.message) }
                        }
                    }
                }
            }
            .axis { span { (wording::date(start)) } span { (wording::time(end - start)) " later" } }
        }
        ul.legend {
            li.run { "run" }
            @if history.incidents.iter().any(|it| it.is_fault) { li.stale { "fault" } }
            @if history.incidents.iter().any(|it| !it.is_fault) { li.failed { "quarantine, or a frame that failed" } }
        }
    }
}
