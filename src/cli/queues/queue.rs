//! `queue`: the commands of a spool.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::list::list;
use crate::cli::args::{OverrideArgs, RunArgs};
use crate::cli::exit::CommandResult;
use crate::cli::jobs::{check, render};
use crate::cli::signals;
use crate::cli::terminal::console;
use crate::cli::terminal::wording::{self, Line};
use crate::farm::TimeOfDay;
use crate::farm::spool::{Entry, Policy, Runner, Spool, Ticket};
use crate::job::parse_duration;
use crate::node::{self, Event, Failure, Pending, Status};

#[derive(clap::Subcommand)]
pub enum Queue {
    /// Check jobs and put them in a spool. Copying a manifest into its folder queues it too
    Add(Box<Add>),
    /// Render a spool's jobs until none is left
    Run(Box<Run>),
    /// Show a spool's jobs
    List {
        spool: PathBuf,
        /// Print a JSON array, with an object for each job
        #[arg(long)]
        json: bool,
    },
    /// Put jobs that have ended back in line
    Retry {
        spool: PathBuf,
        #[arg(required_unless_present = "failed", value_name = "ID")]
        ids: Vec<String>,
        /// Every job that has failed
        #[arg(long)]
        failed: bool,
    },
    /// Take jobs out of line. One that is running saves and stops
    Cancel {
        spool: PathBuf,
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Keep runners off jobs until they are released. One that is running saves and stops
    Hold {
        spool: PathBuf,
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Let jobs that are held run again
    Release {
        spool: PathBuf,
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
    },
    /// Move a job up or down the line
    Priority {
        spool: PathBuf,
        id: String,
        /// Higher goes first
        #[arg(value_name = "N", allow_negative_numbers = true)]
        priority: i32,
    },
    /// Take jobs that have ended off the list, with their logs. Their frames stay
    Forget {
        spool: PathBuf,
        #[arg(required_unless_present = "done", value_name = "ID")]
        ids: Vec<String>,
        /// Every job that is done, and has no flagged frame
        #[arg(long)]
        done: bool,
    },
}

#[derive(clap::Args)]
pub struct Add {
    /// A folder, which is made if need be
    spool: PathBuf,
    /// Manifests, or bare scene files. They are read again when they run
    #[arg(required = true, value_name = "JOB")]
    jobs: Vec<PathBuf>,
    /// Higher goes first
    #[arg(long, value_name = "N", default_value = "0", allow_negative_numbers = true)]
    priority: i32,
    /// How often a job that fails is tried again [default: as `queue run` says]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    #[command(flatten)]
    overrides: OverrideArgs,
}

#[derive(clap::Args)]
pub struct Run {
    spool: PathBuf,
    /// Stay, and take jobs as they come
    #[arg(long)]
    watch: bool,
    /// Save and stop when the clock next shows this time, such as 07:00
    #[arg(long, value_name = "HH:MM")]
    until: Option<TimeOfDay>,
    /// How often a job that fails is tried again
    #[arg(long, value_name = "N", default_value = "2")]
    retries: u32,
    /// The wait before a job's first retry. It doubles with each
    #[arg(long, value_name = "TIME", value_parser = parse_duration, default_value = "30s")]
    retry_delay: Duration,
    /// A shell command to run when a job is done or has failed for good, with the facts in its environment
    #[arg(long, value_name = "COMMAND")]
    on_finish: Option<String>,
    /// Say what would be done to each frame of the jobs that wait, and why
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    overrides: OverrideArgs,
    #[command(flatten)]
    running: RunArgs,
}

impl Queue {
    pub fn run(self) -> CommandResult {
        match self {
            Queue::Add(add) => add.run(),
            Queue::Run(run) => run.run(),
            Queue::List { spool, json } => list(&Spool::open(&spool)?, json),
            Queue::Retry { spool, mut ids, failed } => {
                let spool = Spool::open(&spool)?;
                let mut status = Status::Done;
                for job in if failed { spool.failed()? } else { Vec::new() } {
                    match job {
                        Ok(id) => ids.push(id),
                        Err(failure) => status = status.max(console::refuse(&failure)),
                    }
                }
                Ok(status.max(report(&ids, "waiting", spool.retry(&ids)?)))
            }
            Queue::Cancel { spool, ids } => {
                let spool = Spool::open(&spool)?;
                Ok(report(&ids, "cancelled", ids.iter().map(|id| spool.cancel(id))))
            }
            Queue::Hold { spool, ids } => {
                let spool = Spool::open(&spool)?;
                Ok(report(&ids, "held", ids.iter().map(|id| spool.hold(id))))
            }
            Queue::Release { spool, ids } => {
                let spool = Spool::open(&spool)?;
                Ok(report(&ids, "released", ids.iter().map(|id| spool.release(id))))
            }
            Queue::Priority { spool, id, priority } => {
                let set = Spool::open(&spool)?.set_priority(&id, priority);
                Ok(report(&[id], &format!("priority {priority}"), [set]))
            }
            Queue::Forget { spool, mut ids, done } => {
                let spool = Spool::open(&spool)?;
                let others = if done { spool.done_and_unflagged()? } else { Vec::new() };
                let named = ids.clone();
                ids.extend(others.into_iter().filter(|id| !named.contains(id)));
                Ok(report(&ids, "forgotten", spool.forget(&ids)?))
            }
        }
    }
}

fn report(ids: &[String], state: &str, results: impl IntoIterator<Item = Result<(), Failure>>) -> Status {
    let refusals = ids
        .iter()
        .zip(results)
        .filter_map(|(id, result)| result.map(|()| console::out(format_args!("{id}: {state}"))).err());
    refusals.map(|failure| console::refuse(&failure)).fold(Status::Done, Ord::max)
}

impl Add {
    /// Prints each job's id, alone on its line.
    fn run(self) -> CommandResult {
        let (mut status, mut tickets) = (Status::Done, Vec::new());
        let overrides = self.overrides.resolve().values;
        for work in self.overrides.load_works(&self.jobs) {
            // Its folders are not tried: the machines that render may write where this one cannot.
            match work.and_then(|work| check::survey(&work, false)) {
                Ok((job, _)) => tickets.push(Ticket::new(job.source, overrides.clone(), self.priority, self.retries)),
                Err(failure) => status = status.max(console::refuse(&failure)),
            }
        }
        if !tickets.is_empty() {
            for ((id, is_new), ticket) in Spool::create(&self.spool)?.add(&tickets)?.into_iter().zip(&tickets) {
                if !is_new {
                    console::note(format_args!("note: {} is waiting already", wording::path(&ticket.job)));
                }
                console::out(id);
            }
        }
        Ok(status)
    }
}

impl Run {
    fn run(self) -> CommandResult {
        self.running.limit_loading();
        let (spool, options, overrides) =
            (Spool::open(&self.spool)?, self.running.resolve_for_a_queue()?, self.overrides.resolve());
        if self.dry_run {
            let pending = |Entry { ticket, .. }| Pending::all_of(ticket.work(&overrides), &ticket.job);
            let jobs = spool.line()?.into_iter().flat_map(pending).map(|job| (job.load)());
            return Ok(render::dry_run(jobs, node::dry_run, &options, self.running.progress));
        }
        let stop = signals::stop_on_signals()?;
        let Run { watch, retries, retry_delay, on_finish, .. } = self;
        let until =
            self.until.map(|time| time.next(&jiff::ZonedDateTime::now()).and_then(SystemTime::try_from)).transpose();
        let until = until.map_err(|error| Failure::new(Status::BadInput, format!("--until: {error}")))?;
        let display = self.running.start_display(None)?;
        let runner = Runner {
            spool: &spool,
            policy: Policy { watch, until, retries, retry_delay, on_finish },
            options,
            overrides,
            stop,
            on_event: &mut |event| display.show(event),
            describe,
        };
        runner.run()
    }
}

fn describe(event: &Event) -> Option<String> {
    Some(match wording::event(event)? {
        Line::Info(text) => text,
        Line::Warning(text) => format!("warning: {text}"),
        Line::Error(text) => format!("error: {text}"),
    })
}
