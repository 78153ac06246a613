//! Reading IES LM-63, of any year from 1986 on. After its keywords it is only numbers, however they are set out.

use crate::shader::{Error, Result};

/// The axis that a goniometer turned the lamp about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goniometer {
    A,
    B,
    C,
}

/// Angles are in degrees, and do not fall. Neither list is empty.
#[derive(Debug, PartialEq)]
pub struct Measurement {
    pub goniometer: Goniometer,
    pub vertical: Vec<f32>,
    pub horizontal: Vec<f32>,
    /// For each horizontal angle, the candelas at each vertical one.
    pub candelas: Vec<Vec<f32>>,
}

pub fn read(text: &str) -> Result<Measurement> {
    let (tilt, rest) = after_tilt(text).ok_or_else(|| Error("it has no `TILT=` line".into()))?;
    let mut numbers = Numbers(rest);
    if let Some(included) = tilt.strip_prefix("INCLUDE") {
        // How the light dims as the lamp is tilted, which Cycles leaves out.
        numbers = Numbers(&text[text.len() - rest.len() - included.len()..]);
        numbers.next("its tilt")?;
        let pairs = numbers.count("its tilt")?;
        numbers.list(2 * pairs, "its tilt")?;
    }
    let multiplier = numbers.list(3, "its lamps' figures")?[2];
    let vertical_count = numbers.count("its count of vertical angles")?;
    let horizontal_count = numbers.count("its count of horizontal angles")?;
    let goniometer = match numbers.count("its photometric type")? {
        1 => Goniometer::C,
        2 => Goniometer::B,
        3 => Goniometer::A,
        other => return Err(Error(format!("its photometric type is {other}, and not 1, 2 or 3"))),
    };
    numbers.list(4, "its size")?;
    let ballast = numbers.list(3, "its ballast's figures")?;
    let scale = multiplier * ballast[0] * ballast[1];
    let vertical = numbers.angles(vertical_count, "its vertical angles")?;
    let horizontal = numbers.angles(horizontal_count, "its horizontal angles")?;
    let mut row = || -> Result<Vec<f32>> {
        let row = numbers.list(vertical_count, "its candelas")?;
        Ok(row.into_iter().map(|value| (value * scale).clamp(-1e15, 1e15) as f32).collect())
    };
    let candelas = horizontal.iter().map(|_| row()).collect::<Result<_>>()?;
    Ok(Measurement { goniometer, vertical, horizontal, candelas })
}

/// The value on the line that ends the keywords, and what follows that line.
fn after_tilt(text: &str) -> Option<(&str, &str)> {
    let mut rest = text.trim_start_matches('\u{feff}');
    while !rest.is_empty() {
        let line;
        (line, rest) = rest.split_at(rest.find(['\n', '\r']).unwrap_or(rest.len()));
        if let Some((key, value)) = line.split_once('=')
            && key.trim().eq_ignore_ascii_case("TILT")
        {
            return Some((value.trim_start(), rest));
        }
        rest = rest.trim_start();
    }
    None
}

struct Numbers<'a>(&'a str);

impl Numbers<'_> {
    fn next(&mut self, what: &str) -> Result<f64> {
        let rest = self.0.trim_start_matches(|letter: char| letter.is_whitespace() || letter == ',');
        let bytes = rest.as_bytes();
        // Columns of fixed width leave no space before a minus sign.
        let goes_on = |at: usize| match bytes[at] {
            b'+' | b'-' => at == 0 || bytes[at - 1].eq_ignore_ascii_case(&b'e'),
            letter => letter.is_ascii_digit() || b".eE".contains(&letter),
        };
        let word;
        (word, self.0) = rest.split_at((0..bytes.len()).take_while(|&at| goes_on(at)).count());
        word.parse().ok().filter(|number: &f64| number.abs() < 1e30).ok_or_else(|| {
            Error(match rest.split_whitespace().next() {
                Some(found) => format!("it has {:?} in {what}", found.chars().take(20).collect::<String>()),
                None => format!("it ends in {what}"),
            })
        })
    }

    fn count(&mut self, what: &str) -> Result<usize> {
        match self.next(what)? {
            count if count.fract() == 0.0 && (0.0..1e9).contains(&count) => Ok(count as usize),
            other => Err(Error(format!("it has {other} for {what}"))),
        }
    }

    /// It grows only as numbers are found, so a false count costs nothing.
    fn list(&mut self, count: usize, what: &str) -> Result<Vec<f64>> {
        (0..count).map(|_| self.next(what)).collect()
    }

    fn angles(&mut self, count: usize, what: &str) -> Result<Vec<f32>> {
        let angles: Vec<f32> = self.list(count, what)?.into_iter().map(|angle| angle as f32).collect();
        if angles.is_empty() || !angles.is_sorted() {
            return Err(Error(format!("{what} do not rise")));
        }
        Ok(angles)
    }
}
