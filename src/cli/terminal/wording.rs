//! Events, times and rates in words, for people.

use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use crate::farm::DeviceHistory;
use crate::farm::spool::Ticket;
use crate::job::{Frames, Override};
use crate::node::{Event, EventKind, FlaggedFrames, Progress, Status};

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    Info(String),
    Warning(String),
    Error(String),
}

/// An event's line for a person. Progress has none, since it is shown less often: see [`progress`].
pub fn event(Event { job, kind, .. }: &Event) -> Option<Line> {
    // Messages about a manifest or a bare scene start with its name already.
    let of_job = |message: &str| if message.starts_with(job) { message.into() } else { format!("{job}: {message}") };
    Some(match kind {
        EventKind::JobStarted { frames, resolution: [width, height], samples, .. } => {
            let (frames, samples) = (count(*frames, "frame"), count((*samples).into(), "sample"));
            Line::Info(format!("{job}: {frames} at {width}x{height}, {samples}"))
        }
        EventKind::FrameFinished {
            signed_frame: frame,
            outputs,
            samples_rendered,
            samples_resumed,
            render_seconds,
            complete,
            flags,
            ..
        } => {
            let mut text = format!("{job}: frame {frame} {}", if *complete { "done" } else { "hit its time limit" });
            if *samples_rendered > 0 && *render_seconds > 0.0 {
                text +=
                    &format!(" in {} at {}", time(*render_seconds), rate(*samples_rendered as f64 / render_seconds));
            }
            if *samples_resumed > 0 {
                text += &format!(", {}% resumed", 100 * samples_resumed / (samples_resumed + samples_rendered));
            }
            if !flags.is_empty() {
                text += &format!(", flagged {}", flags.join(" and "));
            }
            if !outputs.is_empty() {
                text += &format!(": {}", outputs.iter().map(|output| path(output)).collect::<Vec<_>>().join(", "));
            }
            Line::Info(text)
        }
        EventKind::MovieFinished { path: movie, frames, .. } => {
            Line::Info(format!("{job}: made a movie of {}: {}", count(*frames, "frame"), path(movie.as_ref())))
        }
        EventKind::Note { message } => Line::Info(format!("note: {}", of_job(message))),
        EventKind::Warning { message }
        | EventKind::FrameFlagged { message, .. }
        | EventKind::Fault { message, .. }
        | EventKind::Recovered { message, .. }
        | EventKind::Quarantined { message, .. } => Line::Warning(of_job(message)),
        EventKind::FrameFailed { message, .. } => Line::Error(of_job(message)),
        EventKind::JobFinished {
            status,
            frames_finished,
            frames_skipped,
            frames_failed,
            frames_flagged,
            flagged: by_flag,
            seconds,
            message,
            ..
        } => {
            let counts = [(frames_finished, "rendered"), (frames_skipped, "skipped"), (frames_failed, "failed")];
            let counts = counts.iter().filter(|(frames, _)| **frames > 0);
            let tally: Vec<_> = counts.map(|(frames, fate)| format!("{} {fate}", count(**frames, "frame"))).collect();
            let tally = if tally.is_empty() { String::new() } else { format!(" ({})", tally.join(", ")) };
            let tally = flagged(*frames_flagged, by_flag).into_iter().fold(tally, |tally, it| format!("{tally}; {it}"));
            match (status, message) {
                (Status::Interrupted, Some(message)) => Line::Warning(of_job(message) + &tally),
                (_, Some(message)) => Line::Error(of_job(message) + &tally),
                (_, None) => Line::Info(format!("{job}: done in {}{tally}", time(*seconds))),
            }
        }
        _ => return None,
    })
}

/// Such as `4 frames flagged: black 1-3; brightness_jump 7`.
pub fn flagged(frames: u64, by_flag: &[FlaggedFrames]) -> Option<String> {
    let each: Vec<_> = by_flag.iter().map(|it| format!("{} {}", it.flag, shortened(&it.frames))).collect();
    (frames > 0).then(|| format!("{} flagged: {}", count(frames, "frame"), each.join("; ")))
}

/// The start of a long list of frames.
pub fn shortened(frames: &impl ToString) -> String {
    const WIDEST: usize = 72;
    let list = frames.to_string();
    match list.get(..WIDEST).and_then(|start| start.rsplit_once(',')) {
        Some((start, _)) => format!("{start},..."),
        None => list,
    }
}

/// Such as `25% (3 of 12 frames), frame 4 at 10%, 310 M samples/s, ETA 2m 05s`.
pub fn progress(progress: &Progress) -> String {
    let mut text = format!("{}%", percent(progress.fraction));
    if progress.frames_total > 1 {
        text += &format!(" ({} of {} frames)", progress.frames_done, progress.frames_total);
        if let Some(open) = progress.frames.first() {
            text +=
                &format!(", frame {} at {}%", open.signed_frame, 100 * open.samples_done / open.samples_total.max(1));
        }
    }
    text += &format!(", {}, {}", rate(progress.samples_per_second), eta(progress.eta_seconds));
    if progress.devices.len() > 1 || progress.devices.iter().any(|device| device.state != "rendering") {
        let each = progress.devices.iter().map(|device| format!("{} {}", device.device, activity(device)));
        text += &format!(" [{}]", each.collect::<Vec<_>>().join(", "));
    }
    text
}

/// A device's rate while it renders, and else its state.
pub fn activity(device: &crate::node::DeviceProgress) -> String {
    if device.state == "rendering" { rate(device.samples_per_second) } else { device.state.clone() }
}

/// Rounded down, so that 100 means done.
pub fn percent(fraction: f64) -> u32 {
    (fraction.clamp(0.0, 1.0) * 100.0) as u32
}

pub fn eta(seconds: Option<f64>) -> String {
    format!("ETA {}", seconds.map_or("unknown".into(), |seconds| time(seconds.ceil())))
}

pub fn time(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        0..10 if seconds.fract() != 0.0 => format!("{seconds:.2}s"),
        0..60 => format!("{whole}s"),
        60..3600 => format!("{}m {:02}s", whole / 60, whole % 60),
        _ => format!("{}h {:02}m", whole / 3600, whole / 60 % 60),
    }
}

/// Seconds since the Unix epoch.
pub fn now() -> f64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// Such as `2026-03-01 06:59:30 UTC`, from seconds since the Unix epoch. A farm's hosts need not share a time zone.
pub fn date(seconds: f64) -> String {
    const END_OF_9999: u64 = 253_402_300_799;
    let time = UNIX_EPOCH + Duration::from_secs((seconds as u64).min(END_OF_9999));
    humantime::format_rfc3339_seconds(time).to_string().replace('T', " ").replace('Z', " UTC")
}

/// Such as `3 illegal-address, 1 hang, quarantined`.
pub fn faults(device: &DeviceHistory) -> String {
    let kinds = device.faults.iter().map(|(kind, count)| format!("{count} {kind}"));
    let parts: Vec<_> = kinds.chain((device.quarantines > 0).then(|| "quarantined".into())).collect();
    if parts.is_empty() { "none".into() } else { parts.join(", ") }
}

pub fn rate(samples_per_second: f64) -> String {
    let units = [(1e9, "G "), (1e6, "M "), (1e3, "k ")];
    let (unit, prefix) = units.into_iter().find(|(unit, _)| samples_per_second >= *unit).unwrap_or((1.0, ""));
    let scaled = samples_per_second / unit;
    format!("{scaled:.*} {prefix}samples/s", usize::from(scaled < 100.0 && unit > 1.0))
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn frames(frames: &Frames) -> String {
    format!("frame{} {frames}", if frames.count() == 1 { "" } else { "s" })
}

/// A spooled job's file, with the overrides that it was queued with.
pub fn queued_job(ticket: &Ticket) -> String {
    [path(&ticket.job), overrides(ticket)].join(" ").trim_end().into()
}

/// As a shell takes them.
pub fn overrides(ticket: &Ticket) -> String {
    let is_plain = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_.,:=/+".contains(c));
    let quoted = |word: String| if is_plain(&word) { word } else { format!("'{}'", word.replace('\'', r"'\''")) };
    ticket.overrides.iter().flat_map(Override::words).map(quoted).collect::<Vec<_>>().join(" ")
}

/// Relative, if it is within the current folder.
pub fn path(path: &Path) -> String {
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    here.and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path).display().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_rates_keep_a_few_digits() {
        let times = [0.256, 7.0, 59.6, 125.0, 7260.0].map(time);
        assert_eq!(times, ["0.26s", "7s", "1m 00s", "2m 05s", "2h 01m"]);
        let rates = [0.0, 512e3, 1.25e6, 2.4e9].map(rate);
        assert_eq!(rates, ["0 samples/s", "512 k samples/s", "1.2 M samples/s", "2.4 G samples/s"]);
    }
}
