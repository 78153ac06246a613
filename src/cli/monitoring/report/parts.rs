//! The markup that both kinds of page have.

use maud::{Markup, PreEscaped, html};

use super::charts;
use crate::cli::terminal::wording;
use crate::farm::History;

/// Nothing may be fetched: the page works in a mail client, and tells nobody that it was opened.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
const MOST_ROWS: usize = 200;

pub fn head(name: &str, flagged: usize) -> Markup {
    html! {
        head {
            meta charset="utf-8";
            meta http-equiv="Content-Security-Policy" content=(POLICY);
            meta name="viewport" content="width=device-width, initial-scale=1";
            title { (name) @if flagged > 0 { " · " (flagged) " flagged" } " · tilefarm" }
            link rel="icon" href="data:,";
            style { (PreEscaped(include_str!("page.css"))) }
        }
    }
}

pub fn figure(value: String, label: &str) -> Markup {
    html! { div { strong { (value) } span.dim { (label) } } }
}

pub fn devices(history: &History) -> Markup {
    let all = history.devices.iter().map(|device| device.samples).sum::<u64>().max(1) as f64;
    html! {
        section #devices {
            h2 { "Devices" }
            (table(&["Host", "Device", "Share of the samples", "", "Faults"], history.devices.iter().map(|device| {
                let percent = 100.0 * device.samples as f64 / all;
                html! {
                    td { (device.host) }
                    td { (device.device) " " span.dim { (device.name) } }
                    td.wide { .meter { div style=(format!("width: {percent:.2}%")) {} } }
                    td.number { (format!("{percent:.1}%")) }
                    td { (wording::faults(device)) }
                }
            })))
        }
    }
}

pub fn faults(history: &History) -> Markup {
    html! {
        section #faults {
            h2 { "Runs and faults" }
            (charts::timeline(history))
            @if history.incidents.is_empty() {
                p.dim { "No faults." }
            } @else {
                details open[history.incidents.len() <= 12] {
                    summary { "Faults, newest first" }
                    (table(&["Time", "Host", "What happened", "Back in"], history.incidents.iter().rev().map(|it| html! {
                        td.number { (wording::date(it.time)) }
                        td { (it.host) }
                        td { (it.message) }
                        td.number { @if let Some(seconds) = it.recovery { (wording::time(seconds)) } }
                    })))
                }
            }
        }
    }
}

pub fn table(heading: &[&str], rows: impl ExactSizeIterator<Item = Markup>) -> Markup {
    let left_out = rows.len().saturating_sub(MOST_ROWS);
    html! {
        .scroll {
            table {
                thead { tr { @for name in heading { th { (name) } } } }
                tbody { @for row in rows.take(MOST_ROWS) { tr { (row) } } }
            }
        }
        @if left_out > 0 { p.dim { "And " (left_out) " more." } }
    }
}
