//! The page about one job. The template escapes every value, and no user's text goes into the style or the script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::charts::{self, flag_words};
use super::parts::{devices, faults, figure, head, table};
use super::thumbnails::Thumbnail;
use crate::cli::monitoring::summary::{group_flags, group_frames, run_outcome};
use crate::cli::terminal::wording;
use crate::farm::{History, JobStatus, State};
use crate::job::Job;

pub fn page(job: &Job, status: &JobStatus, thumbnails: &[Thumbnail]) -> Markup {
    let (history, flagged) = (&status.history, status.flagged().count());
    let (width, height) = (job.resolution.width, job.resolution.height);
    html! {
        (DOCTYPE)
        html lang="en" {
            (head(&job.name, flagged))
            body style={ "--aspect: " (width) " / " (height) } {
                header {
                    h1 { (job.name) }
                    p.dim {
                        (wording::count(status.frames.len() as u64, "frame")) " at " (width) " × " (height) ", "
                        (wording::count(job.samples.into(), "sample")) " · as of " (wording::date(wording::now()))
                    }
                    (flags(status))
                }
                (summary(status))
                (flip_book(job, thumbnails))
                (troubles(status))
                (contact_sheet(status, thumbnails))
                @if history.runs.is_empty() {
                    p.dim { "There is no event log beside the frames, so times, devices and faults are not known." }
                } @else {
                    section #times { h2 { "Time per frame" } (charts::times(status)) }
                    (devices(history))
                    (faults(history))
                    (runs(status))
                }
                footer.dim { "tilefarm " (env!("CARGO_PKG_VERSION")) }
                script { (PreEscaped(include_str!("page.js"))) }
            }
        }
    }
}

fn flags(status: &JobStatus) -> Markup {
    let count = status.flagged().count() as u64;
    html! {
        @if count > 0 {
            #flags.flagged role="alert" {
                h2 { (wording::count(count, "frame")) " flagged" }
                (table(&[], group_flags(status).into_iter().map(|group| html! {
                    td.number { span.tag { (flag_words(group.flag)) } }
                    td { (if group.frames.count() == 1 { "Frame " } else { "Frames " }) (wording::shortened(&group.frames)) }
                    td { (group.why) }
                })))
            }
        }
    }
}

fn summary(status: &JobStatus) -> Markup {
    let history = &status.history;
    let done = status.frames_in(State::Done).count();
    let seconds: f64 = status.frames.iter().map(|frame| history.seconds(frame.frame)).sum();
    let faults: u64 = history.devices.iter().map(|device| device.fault_count()).sum();
    html! {
        section #summary {
            .figures {
                (figure(format!("{done} of {}", status.frames.len()), "frames done"))
                @if done < status.frames.len() {
                    (figure(format!("{}%", wording::percent(status.fraction())), "of the samples"))
                }
                @if let Some(eta) = status.eta_seconds() { (figure(wording::time(eta.ceil()), "to go")) }
                @if !history.runs.is_empty() {
                    (figure(wording::time(seconds), "of rendering"))
                    (figure(faults.to_string(), if faults == 1 { "fault" } else { "faults" }))
                }
            }
            (charts::states(status))
            ul.legend {
                @for colour in State::ALL.map(State::name).into_iter().chain(["flagged"]) {
                    @let count = status.frames.iter().filter(|frame| charts::colour(frame) == colour).count();
                    @if count > 0 { li.(colour) { (count) " " (colour) } }
                }
            }
        }
    }
}

/// The script fills it from the contact sheet, so that each picture is in the file once.
fn flip_book(job: &Job, thumbnails: &[Thumbnail]) -> Markup {
    let count = thumbnails.iter().filter(|entry| entry.picture.is_some()).count();
    html! {
        @if count > 0 {
            section #flip-book hidden data-fps=(job.fps) {
                img alt="The chosen frame";
                .controls hidden[count == 1] {
                    button type="button" { "Play" }
                    input type="range" min="0" max=(count - 1) value="0" aria-label="Frame";
                    output {}
                }
            }
        }
    }
}

fn troubles(status: &JobStatus) -> Markup {
    let groups: Vec<_> = group_frames(status).into_iter().filter(|group| group.reason.is_some()).collect();
    let History { warnings, notes, .. } = &status.history;
    html! {
        @if !groups.is_empty() {
            section #troubles {
                h2 { "Frames that need attention" }
                (table(&["Frames", "State", "Why"], groups.iter().map(|group| html! {
                    td { (group.frames) }
                    td { span.tag.(group.state.name()) { (group.state.name()) } }
                    td { (group.reason.unwrap_or_default()) }
                })))
            }
        }
        @for (noun, messages) in [("warning", warnings), ("note", notes)] {
            @if !messages.is_empty() {
                details id={ (noun) "s" } {
                    summary { (wording::count(messages.len() as u64, noun)) }
                    (table(&[], messages.iter().map(|message| html! { td { (message) } })))
                }
            }
        }
    }
}

fn contact_sheet(status: &JobStatus, thumbnails: &[Thumbnail]) -> Markup {
    html! {
        section #sheet {
            h2 { "Frames" }
            @if thumbnails.len() < status.frames.len() {
                p.dim { (thumbnails.len()) " of " (status.frames.len()) ": flagged ones, and others evenly spaced." }
            }
            .sheet {
                @for Thumbnail { status: frame, picture } in thumbnails {
                    @let seconds = status.history.seconds(frame.frame);
                    figure data-frame=(frame.frame) title=[&frame.reason] {
                        @match picture {
                            Some(picture) => button type="button" { img src=(picture) alt={ "Frame " (frame.frame) }; },
                            None => .blank {},
                        }
                        figcaption {
                            span { (frame.frame) }
                            @match frame.state {
                                _ if !frame.flags.is_empty() => span.tag.flagged { (flag_words(frame.flags[0])) },
                                State::Done => span.dim { @if seconds > 0.0 { (wording::time(seconds)) } },
                                State::Partial => span.tag.partial { (wording::percent(frame.fraction)) "%" },
                                state => span.tag.(state.name()) { (state.name()) },
                            }
                        }
                    }
                }
            }
        }
    }
}

fn runs(status: &JobStatus) -> Markup {
    let runs = &status.history.runs;
    html! {
        details #runs open[runs.len() <= 12] {
            summary { "Runs, newest first" }
            (table(&["Started", "Host", "Lasted", "Speed", "How it ended"], runs.iter().rev().map(|run| html! {
                td.number { (wording::date(run.started)) }
                td { (run.host) }
                td.number { (wording::time(run.last_event - run.started)) }
                td.number { @if let Some(rate) = run.rate() { (wording::rate(rate)) } }
                td { (run_outcome(status, run)) }
            })))
        }
    }
}
