//! The manifest's keys, and the values that each takes, from `tilefarm schema`.

use std::fs;

use serde_json::Value;

use super::{Facts, assert_unchanged, snapshots};
use crate::support::Studio;

fn add(key: &str, schema: &Value, facts: &mut Facts) {
    let each = |name: &str| schema[name].as_array().into_iter().flatten();
    let word = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    each("anyOf").for_each(|form| add(key, form, facts));
    facts.extend(each("enum").map(|choice| format!("{key}: may be {}", word(choice))));
    for kind in schema["type"].as_str().into_iter().chain(each("type").filter_map(Value::as_str)) {
        let range = |least: &str, most: &str| {
            let bound = |name: &str, none: f64| schema[name].as_f64().unwrap_or(none);
            format!(" from {:?} to {:?}", bound(least, f64::NEG_INFINITY), bound(most, f64::INFINITY))
        };
        let limits = match kind {
            "integer" | "number" => range("minimum", "maximum"),
            "array" => format!(" of a length{}", range("minItems", "maxItems")),
            "string" => schema["pattern"].as_str().map(|pattern| format!(" like {pattern}")).unwrap_or_default(),
            _ => String::new(),
        };
        facts.insert(format!("{key}: {kind}{limits}"));
    }
    if schema["items"].is_object() {
        add(&format!("{key}[]"), &schema["items"], facts);
    }
    let members = |name: &str| schema[name].as_object().into_iter().flatten();
    facts.extend(members("patternProperties").map(|(pattern, _)| format!("{key}: ignores keys like {pattern}")));
    for (name, inner) in members("properties") {
        add(&format!("{key}.{name}"), inner, facts);
        if !each("required").any(|required| required == name) {
            facts.insert(format!("{key}.{name}: is optional"));
        }
    }
}

/// Whether `fact` is `released` with a range at least as wide.
fn covers(fact: &str, released: &str) -> bool {
    fn range(fact: &str) -> Option<(&str, f64, f64)> {
        let (subject, bounds) = fact.rsplit_once(" from ")?;
        let (least, most) = bounds.split_once(" to ")?;
        Some((subject, least.parse().ok()?, most.parse().ok()?))
    }
    range(fact).zip(range(released)).is_some_and(|(new, old)| new.0 == old.0 && new.1 <= old.1 && new.2 >= old.2)
}

#[test]
fn the_manifests_keys_are_as_recorded() {
    let mut facts = Facts::new();
    add("job", &serde_json::from_str(&Studio::new().run("schema").succeeds().stdout).unwrap(), &mut facts);
    // A released range stays true when it is widened.
    for released in fs::read_to_string(snapshots().join("released/schema.txt")).unwrap().lines() {
        if facts.iter().any(|fact| covers(fact, released)) {
            facts.insert(released.into());
        }
    }
    assert_unchanged("schema.txt", &facts);
}

#[test]
fn a_range_may_widen_but_not_narrow() {
    let covered = |fact| covers(fact, "job.samples: integer from 1.0 to 64.0");
    assert!(covered("job.samples: integer from 0.0 to inf"));
    assert!(!covered("job.samples: integer from 1.0 to 32.0") && !covered("job.seed: integer from 0.0 to inf"));
}
