//! The command line: arguments, progress displays, signals and exit codes.

mod args;
mod bars;
mod burn_in;
mod check;
mod console;
mod devices;
mod display;
mod init;
mod merge;
mod metrics;
mod preview;
mod queue;
mod render;
mod report;
mod setup;
mod signals;
mod spool_status;
mod status;
mod submit;
mod wording;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::node::{Failure, Status};

const EXIT_CODES: &str = "\
Exit codes:
   0  every frame asked for is on disk
   2  bad arguments, manifest or scene; do not retry
  74  cannot write; retry once there is room
  75  stopped by a signal, or another run holds the remaining frames; run it again
  69  no usable device on this node; try another
   1  some frame cannot be rendered; the others are done";

/// A headless GPU path tracer that resumes after any fault to the same pixels.
#[derive(Parser)]
#[command(name = "tilefarm", version, after_help = EXIT_CODES, args_override_self = true, max_term_width = 120)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Render jobs. Running one again resumes it
    #[command(after_help = EXIT_CODES)]
    Render(render::Render),
    /// Validate jobs and every file they need, and render nothing
    Check(check::Check),
    /// Write a commented manifest for a scene
    Init(init::Init),
    /// Keep jobs in a spool: a plain folder that runners take them from
    #[command(subcommand)]
    Queue(queue::Queue),
    /// Hand a job to Slurm, or to an Open Job Description runner
    #[command(subcommand)]
    Submit(submit::Submit),
    /// List this node's devices and their health, or test them
    Devices(devices::Devices),
    /// Say where a job or a spool stands, from any machine
    Status(status::StatusCommand),
    /// Write the picture so far of unfinished frames
    Preview(preview::Preview),
    /// Write one HTML page about a job: its frames, times, devices and faults
    Report(report::Report),
    /// Put shards together into frames
    #[command(after_help = EXIT_CODES)]
    Merge(merge::Merge),
    #[command(flatten)]
    Setup(setup::Setup),
    #[command(name = "__bench", hide = true)]
    Bench(crate::bench::Bare),
}

pub fn main() -> ExitCode {
    signals::survive_file_size_limit();
    let typed = Arguments::command().get_matches();
    let ended = match Arguments::from_arg_matches(&typed).unwrap_or_else(|error| error.exit()).command {
        Command::Render(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Init(command) => command.run(),
        Command::Setup(command) => command.run(),
        Command::Queue(command) => command.run(),
        Command::Submit(command) => command.run(&typed),
        Command::Devices(command) => command.run(),
        Command::Status(command) => command.run(),
        Command::Preview(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Merge(command) => command.run(),
        Command::Bench(command) => burn_in::bench(&command),
    };
    let status = ended.unwrap_or_else(|failure| console::refuse(&failure));
    ExitCode::from(status.exit_code())
}

/// How a command ends. A failure has not been shown yet.
type Ended = Result<Status, Failure>;
