//! The page about many jobs: a spool's, or a manifest's models.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::cards::{Card, Standing};
use super::parts::{devices, faults, figure, head};
use crate::cli::terminal::wording;
use crate::farm::History;

/// `noun` is what a card stands for.
pub fn page(name: &str, noun: &str, cards: Vec<Card>) -> Markup {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    cards.iter().for_each(|card| *counts.entry(card.standing()).or_default() += 1);
    let count = |standing| counts.get(&standing).copied().unwrap_or(0);
    let (total, done) = (cards.len(), cards.iter().filter(|card| card.state == Standing::Done).count());
    let failed = cards.iter().filter(|card| matches!(card.state, Standing::Failed | Standing::Damaged)).count();
    let sheet = html! { @for one in &cards { (card(one)) } };
    let mut history = cards.into_iter().map(|card| card.history).fold(History::default(), History::with);
    history.incidents.sort_by(|one, other| one.time.total_cmp(&other.time));
    let fault_count: u64 = history.devices.iter().map(|device| device.fault_count()).sum();
    html! {
        (DOCTYPE)
        html lang="en" {
            (head(name, count(Standing::Flagged)))
            body {
                header {
                    h1 { (name) }
                    p.dim { (wording::count(total as u64, noun)) " · as of " (wording::date(wording::now())) }
                }
                section #summary {
                    .figures {
                        (figure(format!("{done} of {total}"), &format!("{noun}s done")))
                        (figure(count(Standing::Flagged).to_string(), "flagged"))
                        (figure(failed.to_string(), "failed"))
                        @if !history.runs.is_empty() {
                            (figure(wording::time(seconds(&history)), "of rendering"))
                            (figure(fault_count.to_string(), if fault_count == 1 { "fault" } else { "faults" }))
                        }
                    }
                    .band { @for (standing, count) in &counts { div.(standing.name()) style={ "flex-grow: " (count) } {} } }
                }
                section #jobs {
                    .filters hidden {
                        @for (standing, count) in &counts {
                            button.tag.(standing.name()) type="button" aria-pressed="false" value=(standing.name()) {
                                (count) " " (standing.name())
                            }
                        }
                        input type="search" placeholder="Find" aria-label={ "Find a " (noun) };
                        output.dim {}
                    }
                    .cards { (sheet) }
                }
                @if !history.runs.is_empty() { (devices(&history)) (faults(&history)) }
                footer.dim { "tilefarm " (env!("CARGO_PKG_VERSION")) }
                script { (PreEscaped(include_str!("night.js"))) }
            }
        }
    }
}

fn seconds(history: &History) -> f64 {
    history.runs.iter().map(|run| run.seconds).sum()
}

fn card(card: &Card) -> Markup {
    let name = card.file.file_name().unwrap_or_default().to_string_lossy();
    let (seconds, faults) = (seconds(&card.history), card.history.incidents.iter().filter(|it| it.is_fault).count());
    let facts = [
        card.extent.clone(),
        (seconds > 0.0).then(|| wording::time(seconds)),
        (faults > 0).then(|| wording::count(faults as u64, "fault")),
    ];
    html! {
        article.(card.standing().name()) data-id=[&card.id] data-state=(card.state.name()) {
            @match &card.picture {
                Some((picture, frame)) => img src=(picture) loading="lazy" alt={ "Frame " (frame) } title={ "Frame " (frame) };,
                None => .blank {},
            }
            h3 title=(card.file.display()) {
                @if let Some(id) = card.id.as_ref().filter(|id| **id != name) { span.dim { (id) } " " }
                (name)
            }
            p.dim {
                span.tag.(card.state.name()) { (card.state.name()) }
                @for fact in facts.iter().flatten() { " · " (fact) }
            }
            @for (flag, frames) in &card.flags {
                p { span.tag.flagged { (flag.replace('_', " ")) } " " span.dim { (wording::shortened(frames)) } }
            }
            @if !card.overrides.is_empty() { p.dim { code { (card.overrides) } } }
            @if let Some(message) = &card.message { p.message { (message) } }
        }
    }
}
