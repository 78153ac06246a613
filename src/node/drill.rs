//! Fire drills: what `--inject` asks for, and the draws that decide which launches fail.

use std::str::FromStr;

/// A fault that can be staged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Staged {
    IllegalAddress,
    Trap,
    Hang,
    OutOfMemory,
    ContextLost,
    Busy,
    Corrupt,
}

const NAMES: [(&str, Staged); 7] = [
    ("illegal-address", Staged::IllegalAddress),
    ("trap", Staged::Trap),
    ("hang", Staged::Hang),
    ("out-of-memory", Staged::OutOfMemory),
    ("context-lost", Staged::ContextLost),
    ("busy", Staged::Busy),
    ("corrupt", Staged::Corrupt),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    Chance(Staged, f64),
    First(Staged, u64),
    Poison(u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Drill {
    rule: Rule,
    /// The entry of `--devices` that it is confined to.
    entry: Option<usize>,
}

/// The value of `--inject`: `KIND=P`, `KIND=first:N` or `poison=X:Y`, each with an optional `@I`, comma-separated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Drills(Vec<Drill>);

impl FromStr for Drills {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let drills: Vec<Drill> = text.split(',').map(parse_drill).collect::<Result<_, _>>()?;
        if drills.iter().filter(|drill| matches!(drill.rule, Rule::Poison(..))).count() > 1 {
            return Err("only one pixel can be poisoned".into());
        }
        Ok(Self(drills))
    }
}

fn parse_drill(text: &str) -> Result<Drill, String> {
    let text = text.trim().to_ascii_lowercase();
    let (kind, value) = text.split_once('=').ok_or(format!("`{text}`: expected KIND=P, KIND=first:N or poison=X:Y"))?;
    let (value, entry) = match value.split_once('@') {
        Some((value, entry)) => {
            let hint = format!("`{text}`: after @ comes an entry of --devices, counted from 0");
            (value, Some(entry.parse().map_err(|_| hint)?))
        }
        None => (value, None),
    };
    if kind == "poison" {
        let pixel = value.split_once(':').and_then(|(x, y)| Some(Rule::Poison(x.parse().ok()?, y.parse().ok()?)));
        return Ok(Drill { rule: pixel.ok_or(format!("`{text}`: expected a pixel, such as poison=640:360"))?, entry });
    }
    let Some(&(_, staged)) = NAMES.iter().find(|(name, _)| *name == kind) else {
        let names = NAMES.map(|(name, _)| name).join(", ");
        return Err(format!("unknown fault `{kind}`; the faults are {names} and poison"));
    };
    let rule = match value.strip_prefix("first:") {
        Some(count) => count.parse().ok().map(|count| Rule::First(staged, count)),
        None => value.parse().ok().filter(|p| (0.0..=1.0).contains(p)).map(|p| Rule::Chance(staged, p)),
    };
    Ok(Drill { rule: rule.ok_or(format!("`{text}`: expected a probability from 0 to 1, or first:N"))?, entry })
}

impl Drills {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
