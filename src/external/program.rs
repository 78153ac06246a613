//! Which Blender or Python to run, and the exporters' source, which the binary carries.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rustix::fs::Access;

use super::error::{ErrorKind, Result};
use crate::export::Application;
use crate::storage::{self, Context, places};

const SCRIPTS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/exporters.rs"));

pub fn cure(application: Application) -> String {
    let (name, own) = match application {
        Application::Blender => ("blender", "TILEFARM_BLENDER to Blender 4.5 or later or to a Python that has bpy"),
        Application::Usd => ("usd", "TILEFARM_USD to a Python that has pxr, MaterialX and numpy"),
    };
    format!(
        "run `tilefarm fetch {name}`, or set {own}, or render an export that another machine made with `tilefarm export`"
    )
}

/// A Blender program, or a Python that has `bpy` or `pxr`.
pub fn find(application: Application) -> Result<PathBuf> {
    let (variable, usual, folder, user) = match application {
        Application::Blender => ("TILEFARM_BLENDER", Some("blender"), "blender", "a .blend needs Blender"),
        Application::Usd => ("TILEFARM_USD", None, "usd", "USD and MaterialX need a Python with their libraries"),
    };
    let unavailable = |why: String| ErrorKind::Unavailable.because(format!("{why}; {}", cure(application)));
    if let Some(named) = places::variable(variable) {
        let is_bare = named.components().count() == 1;
        let found = if is_bare { on_path(&named) } else { Some(named.clone()).filter(|path| is_program(path)) };
        return found.ok_or_else(|| unavailable(format!("{variable} is {}, which is not a program", named.display())));
    }
    let fetched = || Some(places::data()?.join(folder).join("bin/python")).filter(|path| is_program(path));
    let found = usual.and_then(|name| on_path(name.as_ref())).or_else(fetched);
    found.ok_or_else(|| unavailable(format!("{user}, and none was found")))
}

/// It changes when another program is named, or is installed in this one's place.
pub fn installation(application: Application) -> Option<String> {
    let program = find(application).ok()?;
    let [link, file] = [program.symlink_metadata().ok()?, program.metadata().ok()?].map(|it| it.ctime());
    Some(format!("{} {link} {file}", program.display()))
}

/// A shared library that comes with Blender, whether it is a program or a module.
pub fn bundled_library(name: &str) -> Option<PathBuf> {
    let program = find(Application::Blender).ok()?;
    let (beside, prefix) =
        (program.canonicalize().ok()?.with_file_name("lib"), program.parent()?.with_file_name("lib"));
    let pythons = storage::list(&prefix).unwrap_or_default().into_iter().filter(|name| name.starts_with("python"));
    let modules = pythons.map(|python| prefix.join(python).join("site-packages/bpy/lib"));
    [beside].into_iter().chain(modules).map(|folder| folder.join(name)).find(|path| path.exists())
}

fn on_path(name: &Path) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| is_program(path))
}

fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

/// Unpacks the exporter into `scratch`, where the program's own temporary files go too.
pub fn command(application: Application, program: &Path, scratch: &Path) -> storage::Result<Command> {
    let scripts = scratch.join("exporters");
    for (name, text) in SCRIPTS {
        let path = scripts.join(name);
        fs::create_dir_all(storage::folder_of(&path)).and_then(|()| fs::write(&path, text)).context("write", &path)?;
    }
    let mut command = Command::new(program);
    match application {
        // One line suits both kinds of program, so nothing has to tell them apart. To Blender, -b is "in the background"
        // and -P "run this". To Python they are two harmless switches, and what follows the script is the script's.
        Application::Blender => command
            .args(["-b", "-P"])
            .arg(scripts.join("export_blend.py"))
            .args(["--factory-startup", "--disable-autoexec"]),
        Application::Usd => command.arg(scripts.join("export_usd.py")),
    };
    command.env("TMPDIR", scratch).env("PYTHONDONTWRITEBYTECODE", "1");
    Ok(command)
}

/// It tells one release's exporter from another's.
pub fn exporter_hash() -> blake3::Hash {
    SCRIPTS.iter().fold(&mut blake3::Hasher::new(), |hasher, (_, text)| hasher.update(text.as_bytes())).finalize()
}
