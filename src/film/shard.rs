//! One node's part of a frame's samples.

use std::fmt;
use std::str::FromStr;

use super::SampleRange;

/// The `index`-th of `count` parts of a frame's samples, counted from 1. It is written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    pub(crate) count: u32,
    pub(crate) index: u32,
}

impl Shard {
    /// Its part of `of` samples, which is empty if there are too few to go round.
    pub(crate) fn samples(self, of: u32) -> SampleRange {
        let boundary = |part: u32| (u64::from(part) * u64::from(of) / u64::from(self.count)) as u32;
        SampleRange { start: boundary(self.index - 1), end: boundary(self.index) }
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('/').and_then(|(i, n)| Some((i.trim().parse().ok()?, n.trim().parse().ok()?)));
        match parts {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("expected I/N with I from 1 to N, such as 2/8".into()),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
