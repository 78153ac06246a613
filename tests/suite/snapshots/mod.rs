//! What programs rely on, as lists of facts in tests/snapshots, so that any change to it shows in a diff.
//!
//! `BLESS=1 cargo test --test suite snapshots::` accepts a change. It cannot accept the loss of a fact that is in
//! tests/snapshots/released, since a program written against that release may need it.

mod api;
mod events;
mod flags;
#[path = "../../snapshots/released/program.rs"]
mod released_program;
mod schema;
mod source;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// One line each. A compatible change adds facts, and never alters one.
type Facts = BTreeSet<String>;

fn snapshots() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshots"))
}

#[track_caller]
fn assert_unchanged(name: &str, facts: &Facts) {
    if let Err(complaint) = compare(snapshots(), name, facts, std::env::var_os("BLESS").is_some()) {
        panic!("{complaint}");
    }
}

fn compare(folder: &Path, name: &str, facts: &Facts, bless: bool) -> Result<(), String> {
    // As sets, so that a merge need not keep the lines in order.
    let read = |path: &Path| fs::read_to_string(path).unwrap().lines().map(String::from).collect::<Facts>();
    let marked = |mark, these: &Facts, but: &Facts| these.difference(but).map(|it| format!("{mark}{it}\n")).collect();
    let lost: String = marked("- ", &read(&folder.join("released").join(name)), facts);
    if !lost.is_empty() {
        return Err(format!("BREAKING CHANGE: these were released in {name}, and must be put back:\n{lost}"));
    }
    let path = folder.join(name);
    if bless {
        fs::write(&path, marked("", facts, &Facts::new())).unwrap();
    }
    let accepted = read(&path);
    match marked("- ", &accepted, facts) + &marked("+ ", facts, &accepted) {
        changes if changes.is_empty() => Ok(()),
        changes => Err(format!("{name} has changed:\n{changes}To accept: BLESS=1 cargo test --test suite snapshots::")),
    }
}

#[test]
fn an_addition_can_be_accepted_and_the_loss_of_a_released_fact_cannot() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("released")).unwrap();
    ["a.txt", "released/a.txt"].iter().for_each(|name| fs::write(folder.path().join(name), "old\n").unwrap());
    let check = |facts: &[&str], bless| {
        compare(folder.path(), "a.txt", &facts.iter().map(|fact| fact.to_string()).collect(), bless)
    };
    assert!(check(&["old", "new"], false).unwrap_err().contains("changed:\n+ new\n"));
    assert_eq!([check(&["old", "new"], true), check(&["old", "new"], false)], [Ok(()), Ok(())]);
    assert!(check(&["old"], false).unwrap_err().contains("changed:\n- new\n"));
    assert!(check(&["new"], true).unwrap_err().starts_with("BREAKING"));
    assert_eq!(check(&["old", "new"], false), Ok(()));
}
