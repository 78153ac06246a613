//! `init`: writes a commented manifest for a scene.

use std::path::{Path, PathBuf};

use super::check;
use crate::cli::args::OverrideArgs;
use crate::cli::exit::CommandResult;
use crate::cli::terminal::{console, wording};
use crate::job::{self, ExternalKind, Overrides};
use crate::node::{self, Failure, Status};
use crate::storage;

#[derive(clap::Args)]
pub struct Init {
    /// A scene file
    scene: PathBuf,
    /// Where the manifest goes, or - for standard output [default: NAME.yaml in the current folder]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    #[command(flatten)]
    overrides: OverrideArgs,
}

impl Init {
    pub fn run(self) -> CommandResult {
        let refuse = |path: &Path, why: &str| Failure::new(Status::BadInput, format!("{}: {why}", path.display()));
        if job::is_manifest(&self.scene) {
            return Err(refuse(&self.scene, "init takes a scene file, such as kitchen.glb"));
        }
        let mut overrides = self.overrides.resolve();
        if !overrides.sets("frames") && !overrides.sets("views") && ExternalKind::of(&self.scene).is_none() {
            overrides.set("frames", &whole_animation(&self.scene, &overrides)?);
        }
        let job = node::load_job(&self.scene, &overrides)?;
        let scene = check::load_scene(&job)?;
        check::show_notices(&job, &scene);

        let to = self.to.unwrap_or_else(|| self.scene.with_extension("yaml").file_name().unwrap_or_default().into());
        let cameras = Some(scene.summary().cameras.join(", ")).filter(|names| !names.is_empty());
        let hint = format!("This scene has {}.", cameras.as_deref().unwrap_or("no camera"));
        let text = job::manifest_for(
            &job,
            &overrides,
            |file| job::relative_path(storage::folder_of(&to), file),
            &[("camera", hint)],
        )
        .map_err(|why| Failure::new(Status::BadInput, why))?;
        if to == Path::new("-") {
            console::text(&text);
        } else if !job::is_manifest(&to) {
            return Err(refuse(&to, "a manifest's name ends in .yaml"));
        } else if to.symlink_metadata().is_ok() {
            return Err(refuse(&to, "it exists already; remove it, or name another with --to"));
        } else {
            storage::write(&to, &[text]).map_err(|error| Failure::new(Status::CannotWrite, error))?;
            console::out(wording::path(&to));
        }
        Ok(Status::Done)
    }
}

fn whole_animation(scene: &Path, overrides: &Overrides) -> Result<String, Failure> {
    let mut all = overrides.clone();
    all.set("frames", "all");
    // `all` refuses an output without a number, which suits a scene that turns out to be still.
    all.set("output", "#.exr");
    Ok(node::load_job(scene, &all)?.frames.to_string())
}
