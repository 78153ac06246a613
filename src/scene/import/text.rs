//! What the line-based formats share: numbered lines, words and numbers.

use std::borrow::Cow;
use std::str::FromStr;

use super::files;
use crate::scene::error::{Error, Result, ensure, error};

/// Names may be in any encoding: they only need to match each other.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>> {
    let text = String::from_utf8_lossy(files::without_bom(bytes));
    ensure!(!text.trim_end_matches('\0').contains('\0'), "it is not plain text; if it is UTF-16, save it as UTF-8");
    Ok(text)
}

/// Each line that is not blank, trimmed, with its number. Lines may end in LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    // Old writers end a file with Ctrl-Z or zeros, and joining files leaves byte order marks inside.
    let trimmed = lines.map(|line| line.trim_matches(|c: char| c.is_whitespace() || "\0\x1a\u{feff}".contains(c)));
    (1..).zip(trimmed).filter(|(_, line)| !line.is_empty())
}

/// The lines of an OBJ or MTL file, without comment lines, and joined where one ends in a backslash.
pub fn statements(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let mut lines = lines(text).filter(|(_, line)| !line.starts_with('#'));
    std::iter::from_fn(move || {
        let (number, first) = lines.next()?;
        let mut line = Cow::Borrowed(first);
        while line.ends_with('\\') {
            line.to_mut().pop();
            let Some((_, next)) = lines.next() else { break };
            line.to_mut().extend([" ", next]);
        }
        Some((number, line))
    })
}

/// The first word, and the rest.
pub fn split_word(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The words before any comment. Names are not read with this, since they may hold a `#`.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_whitespace().take_while(|word| !word.starts_with('#'))
}

pub fn number<T: FromStr>(word: &str) -> Result<T> {
    // Microsoft's C library writes NaN and infinity as 1.#QNAN, -1.#IND00, 1.#INF or -nan(ind).
    let is_nan = || word.contains(".#") || word.contains("nan(");
    word.parse().or_else(|_| "nan".parse().ok().filter(|_| is_nan()).ok_or_else(|| not_a_number(word)))
}

fn not_a_number(word: &str) -> Error {
    let cure = if word.contains(',') { "; write `.` before a fraction, and only spaces between numbers" } else { "" };
    error!("{} is not a valid number here{cure}", quoted(word))
}

/// From `least` to `N` numbers, and how many there were.
pub fn numbers<const N: usize>(line: &str, least: usize) -> Result<([f32; N], usize)> {
    numbers_as(line, least)
}

/// As [`numbers`], in any precision.
pub fn numbers_as<T: FromStr + Copy + Default, const N: usize>(line: &str, least: usize) -> Result<([T; N], usize)> {
    let (mut values, mut count) = ([T::default(); N], 0);
    for word in words(line) {
        let value = number(word)?;
        ensure!(count < N, "it has more than {N} numbers");
        values[count] = value;
        count += 1;
    }
    ensure!(count >= least, "it has {count} numbers, where {least} are needed");
    Ok((values, count))
}

/// Short enough for a message, and safe for a terminal.
pub fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(60).filter(|c| !c.is_control()).collect::<String>())
}

pub fn on_line(number: usize) -> String {
    format!("line {number}")
}
