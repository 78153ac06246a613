//! Slurm: array jobs that put themselves back in the queue until their frames are done.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Tasks;
use crate::job::parse_duration;
use crate::node::{Failure, Status};
use crate::storage;

/// What each task does, after the lines that say what to render.
const TASK: &str = include_str!("slurm_task.sh");

/// Slurm's own default. Indices stay below it.
pub const DEFAULT_ARRAY_LIMIT: usize = 1001;

/// Keeps a script well under Slurm's limit of 4 MB.
const MOST_TASKS_IN_A_SCRIPT: usize = 10_000;

/// Slurm looks at the clock every half minute, and saving takes seconds.
const WARNING_SECONDS: u64 = 60;

pub struct Settings {
    /// More options for `sbatch`, a word each, with no control characters.
    pub options: Vec<String>,
    pub max_requeues: u32,
    pub array_limit: usize,
}

/// One array job.
pub struct Script {
    pub name: String,
    pub text: String,
    /// Its `#SBATCH` lines, for the command line too: `SBATCH_*` variables beat the lines, but not that.
    options: Vec<String>,
    pub tasks: usize,
    pub step: Step,
}

/// A script waits for all those of an earlier step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Render,
    Merge,
    Movie,
}

/// As few arrays as the limit allows, in the order of their steps.
pub fn scripts(tasks: &Tasks, settings: &Settings) -> Vec<Script> {
    let whole: Vec<_> = tasks.shares.values.iter().map(|value| format!("{}{value}", tasks.shares.flag)).collect();
    let steps = match tasks.shards {
        None => vec![(whole, Step::Render)],
        Some(shards) => {
            let parts = |share| (1..=shards).map(move |shard| format!("{share} --shard={shard}/{shards}"));
            vec![(whole.iter().flat_map(parts).collect(), Step::Render), (whole, Step::Merge)]
        }
    };
    let movie = tasks.movie_frames().map(|frames| (vec![format!("--frames={frames}")], Step::Movie));
    steps.into_iter().chain(movie).flat_map(|(rows, step)| arrays(tasks, settings, &rows, step)).collect()
}

fn arrays(tasks: &Tasks, settings: &Settings, rows: &[String], step: Step) -> Vec<Script> {
    let size = settings.array_limit.min(MOST_TASKS_IN_A_SCRIPT);
    let array = |(index, some): (usize, &[String])| {
        let number = if rows.len() > size { format!("-{}", index + 1) } else { String::new() };
        let name = format!("{}{}{number}", tasks.name(), ["", "-merge", "-movie"][step as usize]);
        script(tasks, settings, name, some, step)
    };
    rows.chunks(size).enumerate().map(array).collect()
}

fn script(tasks: &Tasks, settings: &Settings, name: String, rows: &[String], step: Step) -> Script {
    let mut options = vec![
        format!("--job-name={name}"),
        format!("--array=0-{}", rows.len() - 1),
        format!("--output={name}.%A_%a.log"),
        "--open-mode=append".into(),
        "--requeue".into(),
        format!("--signal=B:USR1@{WARNING_SECONDS}"),
    ];
    options.extend((tasks.gpus > 0 && step == Step::Render).then(|| format!("--gres=gpu:{}", tasks.gpus)));
    options.extend(settings.options.iter().cloned());
    let directives: String = options.iter().map(|option| format!("#SBATCH {}\n", directive(option))).collect();

    let verb = if step == Step::Render { "render" } else { "merge" };
    let words = [tasks.tilefarm.as_str(), verb].into_iter().chain(tasks.words.iter().map(String::as_str));
    let command = words.map(quote).collect::<Vec<_>>().join(" ");
    let quoted = options.iter().map(|option| quote(option)).collect::<Vec<_>>().join(" ");
    let lines: String = rows.iter().map(|row| format!("    {}\n", quote(row))).collect();
    let requeues = settings.max_requeues;
    let body = TASK.split_once("\n\n").map_or(TASK, |(_heading, body)| body);
    let text = format!(
        "#!/bin/bash\n{directives}\ncommand=({command})\ntasks=(\n{lines})\noptions=({quoted})\n\
         max_requeues={requeues}\n\n{body}"
    );
    Script { name, text, options, tasks: rows.len(), step }
}

/// One word for bash.
fn quote(word: &str) -> String {
    // A line that starts with `#SBATCH` inside quotes is past the directives, where sbatch no longer reads.
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// One word for sbatch, which has quoting rules of its own.
fn directive(word: &str) -> String {
    if !word.contains([' ', '#', '"', '\'', '\\']) {
        return word.into();
    }
    format!("\"{}\"", word.replace('\\', r"\\").replace('"', "\\\""))
}

/// A time limit as Slurm counts it, from one of its own forms or such as `4h`. Zero means no limit.
pub fn minutes(text: &str) -> Result<u64, String> {
    let (days, clock) = text.split_once('-').map_or((None, text), |(days, clock)| (Some(days), clock));
    let fields: Option<Vec<_>> =
        days.into_iter().chain(clock.split(':')).map(|field| field.parse::<u32>().ok().map(u64::from)).collect();
    let seconds = match (days, fields.as_deref()) {
        (None, Some([minutes])) => minutes * 60,
        (None, Some([minutes, seconds])) => minutes * 60 + seconds,
        (None, Some([hours, minutes, seconds])) => hours * 3600 + minutes * 60 + seconds,
        (Some(_), Some(fields)) if fields.len() <= 4 => {
            fields.iter().zip([86_400, 3600, 60, 1]).map(|(count, unit)| count * unit).sum()
        }
        _ => parse_duration(text)?.as_secs_f64().ceil() as u64,
    };
    if (1..=WARNING_SECONDS).contains(&seconds) {
        return Err("a task stops a minute before its limit, so give it at least two".into());
    }
    Ok(seconds.div_ceil(60))
}

/// The most tasks in one array, if there is a cluster to ask.
pub fn array_limit() -> Option<usize> {
    let config = Command::new("scontrol").args(["show", "config"]).stdin(Stdio::null()).output().ok()?;
    array_limit_in(&String::from_utf8_lossy(&config.stdout))
}

/// `MaxArraySize` bounds an array's indices, and `max_array_tasks` how many of them it may use.
fn array_limit_in(config: &str) -> Option<usize> {
    let config = config.to_ascii_lowercase();
    let value = |key: &str| config.lines().find_map(|line| Some(line.strip_prefix(key)?.trim_matches([' ', '='])));
    let parameters = value("schedulerparameters").into_iter().flat_map(|list| list.split(','));
    let limits = parameters.filter_map(|parameter| parameter.strip_prefix("max_array_tasks="));
    limits.chain(value("maxarraysize")).filter_map(|limit| limit.trim().parse().ok()).min()
}

/// Where the scripts and their logs go.
pub fn folder(tasks: &Tasks) -> PathBuf {
    tasks.output_folders[0].join("slurm")
}

/// Writes the scripts into `folder` and submits them, telling `submitted` each one's job id.
pub fn submit(scripts: &[Script], folder: &Path, mut submitted: impl FnMut(&Script, &str)) -> Result<(), Failure> {
    let mut ids: Vec<(Step, String)> = Vec::new();
    for script in scripts {
        let file = format!("{}.sbatch", script.name);
        storage::write(&folder.join(&file), &[&script.text])
            .map_err(|error| Failure::new(Status::CannotWrite, error))?;
        let mut sbatch = Command::new("sbatch");
        // The logs' names are relative, since Slurm would read a `%` or `\` in the folder's name.
        sbatch.current_dir(folder).arg("--parsable").args(&script.options).stdin(Stdio::null());
        let earlier: Vec<_> = ids.iter().filter(|(step, _)| *step < script.step).map(|(_, id)| id.as_str()).collect();
        if !earlier.is_empty() {
            // After any end, so that a merge names a missing shard instead of waiting for ever.
            sbatch.arg(format!("--dependency=afterany:{}", earlier.join(":")));
        }
        let id = job_id(sbatch.arg(file)).map_err(|why| Failure::new(Status::BadInput, why))?;
        submitted(script, &id);
        ids.push((script.step, id));
    }
    Ok(())
}

fn job_id(sbatch: &mut Command) -> Result<String, String> {
    let cure = "submit from a login node of the cluster, or print the script with --dry-run";
    let output = sbatch.output().map_err(|error| format!("cannot run sbatch: {error}; {cure}"))?;
    let answer = String::from_utf8_lossy(&output.stdout);
    let id = answer.lines().last().and_then(|line| line.split(';').next()).filter(|id| id.parse::<u64>().is_ok());
    match id {
        Some(id) if output.status.success() => Ok(id.into()),
        _ => Err(format!("sbatch refused the job:\n{}", String::from_utf8_lossy(&output.stderr).trim())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_the_two_array_limits_holds() {
        let config = |more: &str| format!("MaxArraySize            = 1001\nSchedulerParameters     = {more}\n");
        let limits = ["(null)", "bf_continue,Max_Array_Tasks=50,defer", "max_array_tasks=5000"];
        assert_eq!(limits.map(|more| array_limit_in(&config(more))), [Some(1001), Some(50), Some(1001)]);
    }

    #[test]
    fn a_time_limit_reads_as_sbatch_reads_it() {
        let forms = ["90", "90:00", "1:30:00", "1h30m", "89:01", "1-2", "1-2:03", "1-2:03:04", "0"];
        assert_eq!(forms.map(|text| minutes(text).unwrap()), [90, 90, 90, 90, 90, 1560, 1563, 1564, 0]);
        for text in ["1", "30s", "0:45", "", "-", "1:2:3:4", "soon"] {
            assert!(minutes(text).is_err(), "{text}");
        }
    }
}
