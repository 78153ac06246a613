//! Fire drills: `--inject`, and the draws that decide which launches fail.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::film::Unit;

/// A fault that a worker stages on purpose, for real where it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Drill {
    IllegalAddress,
    Trap,
    Hang,
    OutOfMemory,
    ContextLost,
    /// Drawn for a worker's start, never for a launch.
    Busy,
    /// Spoils data with no error from the driver. This number chooses what, and which bit.
    Corrupt(u64),
}

impl Drill {
    /// Whether the launch will end in a fault rather than a result.
    pub fn fails(self) -> bool {
        !matches!(self, Self::Corrupt(_))
    }

    pub(crate) fn corrupts(self, what: Corruption) -> bool {
        matches!(self, Self::Corrupt(choice) if choice >> CHOICE_BITS == what as u64)
    }

    /// If it corrupts `what`: a word of some pixel's colour, and a bit of it that is high enough to reach the image.
    /// `stride` is the words of one pixel.
    pub(crate) fn flip(self, what: Corruption, words: usize, stride: usize) -> Option<(usize, u64)> {
        let Self::Corrupt(choice) = self else { return None };
        let pixel = ((choice >> 16) as usize).checked_rem(words / stride).filter(|_| self.corrupts(what))?;
        Some((pixel * stride + choice as usize % 3, 1 << (20 + (choice >> 8) % 16)))
    }
}

/// What a [`Drill::Corrupt`] spoils. It is the top bits of that number, since the public enum can take no new variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Corruption {
    /// A result, after its checksum.
    Transit,
    /// A result, before its checksum.
    Arithmetic,
    /// The guide, before its checksum. In a launch that does not train, it is as `Guide`.
    Training,
    /// The guide, after its checksum.
    Guide,
}

const CHOICE_BITS: u32 = 62;

const fn corrupt(what: Corruption) -> Drill {
    Drill::Corrupt((what as u64) << CHOICE_BITS)
}

const KINDS: [(&str, Drill); 10] = [
    ("illegal-address", Drill::IllegalAddress),
    ("trap", Drill::Trap),
    ("hang", Drill::Hang),
    ("out-of-memory", Drill::OutOfMemory),
    ("context-lost", Drill::ContextLost),
    ("busy", Drill::Busy),
    ("corrupt", corrupt(Corruption::Transit)),
    ("miscompute", corrupt(Corruption::Arithmetic)),
    ("mistrain", corrupt(Corruption::Training)),
    ("corrupt-guide", corrupt(Corruption::Guide)),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trigger {
    Chance(f64),
    /// How many are still to fail.
    First(u64),
    Pixel(u32, u32),
}

#[derive(Clone, Debug, PartialEq)]
struct Rule {
    drill: Drill,
    trigger: Trigger,
    entry: Option<usize>,
}

/// The value of `--inject`, and the state of its draws. A run has one, shared by all its devices.
///
/// The draws are a fixed sequence, so a drill on one device repeats exactly.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drills {
    rules: Vec<Rule>,
    draws: u64,
}

impl Drills {
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// Refuses an `@I` that names none of the `entries` of `--devices`.
    pub fn check(&self, entries: usize) -> Result<(), String> {
        match self.rules.iter().filter_map(|rule| rule.entry).find(|&entry| entry >= entries) {
            Some(entry) => Err(format!(
                "--inject names device @{entry}, but the entries of --devices go from 0 to {}",
                entries - 1
            )),
            None => Ok(()),
        }
    }

    /// The pixels of the `poison=X:Y` rules.
    pub fn poisons(&self) -> Vec<(u32, u32)> {
        let pixel = |rule: &Rule| match rule.trigger {
            Trigger::Pixel(x, y) => Some((x, y)),
            _ => None,
        };
        self.rules.iter().filter_map(pixel).collect()
    }

    /// Draws for the start of a worker on a device with this [`entry`](super::Device::entry).
    pub fn for_start(&mut self, entry: usize) -> Option<Drill> {
        self.draw(entry, &[], |drill| drill == Drill::Busy)
    }

    /// Draws for a launch. One that holds a poisoned pixel always gets an illegal address.
    pub fn for_launch(&mut self, entry: usize, units: &[Unit]) -> Option<Drill> {
        self.draw(entry, units, |drill| drill != Drill::Busy)
    }

    fn draw(&mut self, entry: usize, units: &[Unit], applies: impl Fn(Drill) -> bool) -> Option<Drill> {
        let mine = |rule: &&mut Rule| applies(rule.drill) && rule.entry.is_none_or(|only| only == entry);
        for rule in self.rules.iter_mut().filter(mine) {
            self.draws += 1;
            let random = split_mix(self.draws);
            let fires = match &mut rule.trigger {
                Trigger::Chance(chance) => ((random >> 11) as f64) < *chance * (1u64 << 53) as f64,
                Trigger::First(left) => left.checked_sub(1).map(|fewer| *left = fewer).is_some(),
                Trigger::Pixel(x, y) => units.iter().any(|Unit { rect, .. }| {
                    (rect.x..rect.x + rect.width).contains(x) && (rect.y..rect.y + rect.height).contains(y)
                }),
            };
            if fires {
                return Some(match rule.drill {
                    Drill::Corrupt(what) => Drill::Corrupt(what | split_mix(random) >> (64 - CHOICE_BITS)),
                    other => other,
                });
            }
        }
        None
    }
}

/// SplitMix64 (Steele, Lea and Flood 2014), by position in its sequence.
pub fn split_mix(position: u64) -> u64 {
    mixed(position.wrapping_mul(GOLDEN_STEP))
}

pub(super) const GOLDEN_STEP: u64 = 0x9e37_79b9_7f4a_7c15;

/// SplitMix64's finaliser.
#[inline(always)]
pub(super) fn mixed(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

impl FromStr for Drills {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut rules = text.split(',').map(|rule| parse_rule(rule.trim())).collect::<Result<Vec<_>, _>>()?;
        // A poisoned pixel faults every time, whatever else is drawn.
        rules.sort_by_key(|rule| !matches!(rule.trigger, Trigger::Pixel(..)));
        Ok(Self { rules, draws: 0 })
    }
}

fn parse_rule(text: &str) -> Result<Rule, String> {
    let (name, value) =
        text.split_once('=').ok_or_else(|| format!("`{text}` is not KIND=PROBABILITY, KIND=first:N or poison=X:Y"))?;
    let (value, entry) = match value.split_once('@') {
        Some((value, entry)) => {
            let wrong = |_| format!("`{text}`: `@` takes the position of an entry of --devices, from 0");
            (value, Some(entry.parse().map_err(wrong)?))
        }
        None => (value, None),
    };
    if name.eq_ignore_ascii_case("poison") {
        let pixel = value.split_once(':').and_then(|(x, y)| Some(Trigger::Pixel(x.parse().ok()?, y.parse().ok()?)));
        let trigger = pixel.ok_or_else(|| format!("`{text}`: poison takes a pixel, as in poison=10:20"))?;
        return Ok(Rule { drill: Drill::IllegalAddress, trigger, entry });
    }
    let Some(&(_, drill)) = KINDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
        return Err(format!(
            "unknown fault `{name}`; the kinds are {}, poison",
            KINDS.map(|(name, _)| name).join(", ")
        ));
    };
    let trigger = match value.strip_prefix("first:") {
        Some(count) => count.parse().ok().map(Trigger::First),
        None => value.parse().ok().filter(|chance| (0.0..=1.0).contains(chance)).map(Trigger::Chance),
    };
    let trigger = trigger.ok_or_else(|| format!("`{text}`: give a probability from 0 to 1, or first:N"))?;
    Ok(Rule { drill, trigger, entry })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::film::{Rect, SampleRange};

    fn drills(text: &str) -> Drills {
        text.parse().unwrap()
    }

    #[test]
    fn first_n_fails_exactly_n_launches_of_its_device() {
        let mut drills = drills("trap=first:2@1, busy=first:1");
        assert_eq!(drills.for_launch(0, &[]), None);
        assert_eq!([(); 3].map(|()| drills.for_launch(1, &[])), [Some(Drill::Trap), Some(Drill::Trap), None]);
        assert_eq!([(); 2].map(|()| drills.for_start(0)), [Some(Drill::Busy), None]);
        assert!(drills.check(2).is_ok() && drills.check(1).is_err());
    }

    #[test]
    fn a_probability_is_the_share_of_launches_that_fail() {
        for (text, expected) in [("hang=0", 0..=0), ("hang=0.25", 2350..=2650), ("hang=1", 10_000..=10_000)] {
            let mut drills = drills(text);
            assert!(expected.contains(&(0..10_000).filter_map(|_| drills.for_launch(0, &[])).count()), "{text}");
        }
    }

    #[test]
    fn poison_follows_its_pixel() {
        let unit = |x| Unit { rect: Rect { x, y: 0, width: 8, height: 8 }, samples: SampleRange { start: 0, end: 1 } };
        let mut drills = drills("corrupt=1,poison=8:7");
        assert!(drills.for_launch(0, &[unit(0)]).unwrap().corrupts(Corruption::Transit));
        assert_eq!(drills.for_launch(3, &[unit(0), unit(8)]), Some(Drill::IllegalAddress));
    }

    #[test]
    fn malformed_drills_are_refused() {
        for text in ["", "trap", "trap=2", "trap=nan", "trap=-0.1", "trap=first:x", "trap=1@", "fire=1", "poison=3"] {
            assert!(text.parse::<Drills>().is_err(), "{text}");
        }
    }
}
