//! `export`: has the exporter evaluate a job's frames into a folder that renders without it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::check;
use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::signals;
use crate::cli::terminal::{console, wording};
use crate::external::portable::Writer;
use crate::external::{ErrorKind, Watch, set_hang_timeout};
use crate::job::{External, ExternalKind, Frames, Job, parse_duration};
use crate::node::{Failure, Status};

#[derive(clap::Args)]
pub struct Export {
    /// A .blend, a USD stage or a .mtlx, or a manifest whose scene is one
    job: PathBuf,
    /// The export, which is a folder. Running this again adds what it lacks
    #[arg(long, value_name = "NAME.tfscene", value_hint = clap::ValueHint::DirPath)]
    to: PathBuf,
    /// How long the exporter may give no sign of life [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    hang_timeout: Option<Duration>,
    #[command(flatten)]
    overrides: OverrideArgs,
}

fn refusal(message: impl ToString) -> Failure {
    Failure::new(Status::BadInput, message)
}

impl Export {
    pub fn run(self) -> CommandResult {
        if ExternalKind::of(&self.to) != Some(ExternalKind::Export) {
            return Err(refusal(format!("--to {}: an export's name ends in .tfscene", self.to.display())));
        }
        let (folder, stop) = (std::path::absolute(&self.to).map_err(refusal)?, signals::stop_on_signals()?);
        self.hang_timeout.into_iter().for_each(set_hang_timeout);
        let job = self.overrides.load(&self.job)?;
        let Some(external) = job.external.as_ref().filter(|external| external.kind == ExternalKind::File) else {
            return Err(refusal(format!(
                "{}: only a .blend, a stage or a .mtlx is exported; this job renders as it is",
                job.name
            )));
        };
        let watch = Watch { is_unwanted: &|| stop.requested(), warn: &console::warning, ..Watch::default() };
        let frames: Vec<_> = job.shown_frames().iter().map(|frame| frame as i32).collect();
        let mut writer = Writer::open(external.request.clone(), &external.survey(watch)?, &folder, &frames, watch)?;
        let name = wording::path(&folder);
        if writer.was_stale {
            console::note(format_args!("note: {name} was of other files or settings, and is written anew"));
        }
        let (mut added, mut failed) = (0, Vec::new());
        for (index, frame) in writer.frames.clone().into_iter().enumerate() {
            let started = Instant::now();
            match writer.add(frame, watch) {
                Ok(false) => {}
                Ok(true) => {
                    added += 1;
                    let time = wording::time(started.elapsed().as_secs_f64());
                    console::note(format_args!("{}: exported frame {frame} in {time}", job.name));
                }
                Err(fault) if fault.kind == ErrorKind::Fault && index > 0 => {
                    console::refuse(&fault.into());
                    failed.push(i64::from(frame));
                }
                Err(error) => return Err(error.into()),
            }
            if index == 0 {
                check_as_rendered(&job, external, folder.clone())?;
            }
        }
        if let Some(failed) = Frames::of(failed) {
            return Err(Failure::new(Status::FrameFailed, format!("{name} lacks {}", wording::frames(&failed))));
        }
        console::out(format_args!(
            "{name}: {}, with {} added",
            wording::frames(&job.shown_frames()),
            wording::count(added, "frame")
        ));
        Ok(Status::Done)
    }
}

/// A missing texture is better found at the first frame than on the farm.
fn check_as_rendered(job: &Job, external: &External, folder: PathBuf) -> Result<(), Failure> {
    let mut external = External { kind: ExternalKind::Export, ..external.clone() };
    external.request.source = folder;
    let job = Job { external: Some(external), ..job.clone() };
    check::show_notices(&job, &check::load_scene(&job)?);
    Ok(())
}
