//! Lines on standard output and standard error. Errors are ignored, so that a closed pipe never stops a render.

use std::fmt::Display;
use std::io::{self, Write};

use crate::node::{Failure, Status};

pub fn out(line: impl Display) {
    write_line(io::stdout().lock(), &line.to_string());
}

/// A whole file's text, as it is.
pub fn text(text: &str) {
    let _ = io::stdout().lock().write_all(text.as_bytes());
}

pub fn note(line: impl Display) {
    write_line(io::stderr().lock(), &line.to_string());
}

pub fn warning(message: impl Display) {
    message.to_string().lines().for_each(|line| note(format_args!("warning: {line}")));
}

pub fn error(message: impl Display) {
    message.to_string().lines().for_each(|line| note(format_args!("error: {line}")));
}

/// Shows a failure, and gives its status.
pub fn refuse(failure: &Failure) -> Status {
    error(failure);
    failure.status
}

/// One line of JSON on standard output.
pub fn json(value: &impl serde::Serialize) {
    match serde_json::to_string(value) {
        Ok(line) => text(&(line + "\n")),
        Err(cause) => error(format_args!("cannot write JSON: {cause}")),
    }
}

/// Rows with their columns aligned.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<_> = std::iter::once(heading.map(String::from)).chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    for row in rows {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        out(cells.join("  ").trim_end());
    }
}

/// Text that cannot start a new line or steer a terminal: queues obey some lines, and names come from users.
pub fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn write_line(mut stream: impl Write, line: &str) {
    // One write, so that the lines of several processes do not mix.
    let _ = stream.write_all((one_line(line) + "\n").as_bytes());
}
