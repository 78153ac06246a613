//! The command line: arguments, progress displays, signals and exit codes.

mod args;
mod exit;
mod jobs;
mod machine;
mod monitoring;
mod queues;
mod signals;
mod subject;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::exit::EXIT_CODES;
use self::jobs::{check, clean, export, init, labels, merge, render};
use self::machine::{burn_in, devices, setup};
use self::monitoring::{preview, report, status};
use self::queues::{queue, submit};
use self::terminal::console;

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
    /// Have Blender or USD evaluate a job's frames into a folder that renders without it
    Export(export::Export),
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
    /// Write one HTML page about a job, or about all of a spool's
    Report(report::Report),
    /// Write the cameras, masks, boxes and depth of a job's finished frames, for Nerfstudio and COCO
    Labels(labels::Labels),
    /// Put shards together into frames
    #[command(after_help = EXIT_CODES)]
    Merge(merge::Merge),
    /// Remove the checkpoints and shards that a job does not want
    Clean(clean::Clean),
    #[command(alias = "__bench")]
    Bench(crate::bench::Bare),
    #[command(flatten)]
    Setup(setup::Setup),
}

pub fn main() -> ExitCode {
    signals::survive_file_size_limit();
    let typed = Arguments::command().get_matches();
    let ended = match Arguments::from_arg_matches(&typed).unwrap_or_else(|error| error.exit()).command {
        Command::Render(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Init(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Setup(command) => command.run(&Arguments::command()),
        Command::Queue(command) => command.run(),
        Command::Submit(command) => command.run(&typed),
        Command::Devices(command) => command.run(),
        Command::Status(command) => command.run(),
        Command::Preview(command) => command.run(),
        Command::Report(command) => command.run(),
        Command::Labels(command) => command.run(),
        Command::Merge(command) => command.run(),
        Command::Clean(command) => command.run(),
        Command::Bench(command) => burn_in::bench(&command),
    };
    crate::external::wind_up();
    let status = ended.unwrap_or_else(|failure| console::refuse(&failure));
    ExitCode::from(status.exit_code())
}
