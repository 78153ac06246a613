//! Progress on a terminal: a bar for the job, one for each open frame, and a line for each device.

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::{console, wording};
use crate::node::Progress;

const STEPS: u64 = 1000;
const MOST_FRAME_BARS: usize = 4;
const LABEL_WIDTH: usize = 20;

pub struct Bars {
    screen: MultiProgress,
    rows: Vec<ProgressBar>,
    bar_style: ProgressStyle,
    text_style: ProgressStyle,
}

struct Row {
    label: String,
    /// A row with none has no bar.
    fraction: Option<f64>,
    text: String,
}

impl Bars {
    pub fn new() -> Bars {
        let style = |template| ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        Bars {
            screen: MultiProgress::new(),
            rows: Vec::new(),
            bar_style: style("{prefix} {bar:24.cyan/dim} {percent:>3}% {wide_msg}").progress_chars("━╸─"),
            text_style: style("{prefix} {wide_msg:.dim}"),
        }
    }

    pub fn update(&mut self, job: &str, progress: &Progress) {
        let wanted = rows(job, progress);
        self.keep(wanted.len());
        self.rows.resize_with(wanted.len(), || self.screen.add(ProgressBar::new(STEPS)));
        for (bar, Row { label, fraction, text }) in self.rows.iter().zip(wanted) {
            bar.set_style(if fraction.is_some() { &self.bar_style } else { &self.text_style }.clone());
            bar.update(|state| state.set_pos((fraction.unwrap_or(0.0) * STEPS as f64) as u64));
            bar.set_prefix(fit(&console::one_line(&label)));
            bar.set_message(text);
        }
    }

    /// Takes the bars off the screen while `print` writes.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.screen.suspend(print);
    }

    pub fn clear(&mut self) {
        self.keep(0);
    }

    fn keep(&mut self, rows: usize) {
        for row in self.rows.drain(rows.min(self.rows.len())..) {
            row.finish_and_clear();
            self.screen.remove(&row);
        }
    }
}

fn rows(job: &str, progress: &Progress) -> Vec<Row> {
    let (done, total, eta) = (progress.frames_done, progress.frames_total, wording::eta(progress.eta_seconds));
    let text = format!("{done}/{total} frames, {eta}, {}", wording::rate(progress.samples_per_second));
    let frames = progress.frames.iter().take(MOST_FRAME_BARS).map(|frame| Row {
        label: format!("  frame {}", frame.signed_frame),
        fraction: Some(frame.samples_done as f64 / frame.samples_total.max(1) as f64),
        text: wording::eta(frame.eta_seconds),
    });
    let devices = progress.devices.iter().map(|device| Row {
        label: format!("  {}", device.device),
        fraction: None,
        text: format!("{:<18} {}", wording::activity(device), device.name),
    });
    [Row { label: job.into(), fraction: Some(progress.fraction), text }]
        .into_iter()
        .chain(frames)
        .chain(devices)
        .collect()
}

/// Pads a label, or keeps its end, which says the most about a path.
fn fit(label: &str) -> String {
    match label.chars().count().checked_sub(LABEL_WIDTH + 1) {
        Some(excess) => format!("…{}", label.chars().skip(excess + 2).collect::<String>()),
        None => format!("{label:LABEL_WIDTH$}"),
    }
}
