//! Every command's arguments and flags, as its help shows them.

use super::{Facts, assert_unchanged};
use crate::support::Studio;

fn add_command(studio: &Studio, command: &str, facts: &mut Facts) {
    let help = studio.run(&format!("{} -h", &command["tilefarm".len()..])).succeeds().stdout;
    facts.insert(command.into());
    for (heading, lines) in help.split("\n\n").filter_map(|section| section.split_once(":\n")) {
        for (index, entry) in entries(lines).iter().enumerate() {
            let (usage, about) = entry.split_once("  ").unwrap_or((entry, ""));
            let (subject, own) = match heading {
                "Commands" if usage == "help" => continue,
                "Commands" => {
                    add_command(studio, &format!("{command} {usage}"), facts);
                    continue;
                }
                "Exit codes" => (format!("exit code {usage}"), vec!["exists".into()]),
                "Arguments" => (format!("argument {}", index + 1), argument(usage)),
                _ => flag(usage),
            };
            facts.extend(own.into_iter().chain(values(about)).map(|fact| format!("{command} {subject}: {fact}")));
        }
    }
}

/// Each on one line, with two spaces or more between what is typed and what it means.
fn entries(lines: &str) -> Vec<String> {
    const DEEPEST_START: usize = "  -o, ".len();
    let mut entries: Vec<String> = Vec::new();
    for line in lines.lines() {
        match entries.last_mut().filter(|_| line.len() - line.trim_start().len() > DEEPEST_START) {
            Some(entry) => *entry += &format!("  {}", line.trim()),
            None => entries.push(line.trim().into()),
        }
    }
    entries
}

/// `usage` is such as `<JOB>...` or `[CUDA]`.
fn argument(usage: &str) -> Vec<String> {
    let facts =
        [(true, "exists"), (usage.starts_with('['), "is optional"), (usage.ends_with("..."), "may be repeated")];
    facts.iter().filter(|(holds, _)| *holds).map(|(_, fact)| fact.to_string()).collect()
}

/// `usage` is such as `-o, --output <PATTERN>` or `--clear [<LIST>]`.
fn flag(usage: &str) -> (String, Vec<String>) {
    let (short, long) = usage.split_once(", ").map_or((None, usage), |(short, long)| (Some(short), long));
    let (name, value) = long.split_once(' ').unwrap_or((long, ""));
    let mut facts = Vec::from_iter(short.map(|short| format!("is also {short}")));
    facts.extend((!value.starts_with('<')).then(|| "may stand alone".into()));
    facts.extend((!value.is_empty()).then(|| "takes a value".into()));
    (name.into(), facts)
}

fn values(about: &str) -> Vec<String> {
    let about = Vec::from_iter(about.split_whitespace()).join(" ");
    let bracket = |label: &str| Some(about.split_once(label)?.1.split_once(']')?.0);
    // A default of several words is prose, which may be reworded.
    let default =
        bracket("[default: ").filter(|value| !value.contains(' ')).map(|value| format!("defaults to {value}"));
    let choices = bracket("[possible values: ").into_iter().flat_map(|list| list.split(", "));
    choices.map(|choice| format!("may be {choice}")).chain(default).collect()
}

#[test]
fn the_flags_are_as_recorded() {
    let (studio, mut facts) = (Studio::new(), Facts::new());
    add_command(&studio, "tilefarm", &mut facts);
    facts.retain(|fact| !fact.contains(" --help: "));
    assert_unchanged("flags.txt", &facts);
}

#[test]
fn bench_answers_to_its_first_name_too() {
    let studio = Studio::new();
    studio.job("shot.yaml", "");
    let hash = |name: &str| {
        studio.run(&format!("{name} shot.yaml --device cpu")).succeeds().all_events()[0]["hash"]
            .as_str()
            .map(String::from)
    };
    assert_eq!(hash("bench").unwrap(), hash("__bench").unwrap());
}
