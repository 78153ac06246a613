//! Makes a manifest's paths absolute, and finds the files that it names.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{PathMap, tidy};
use crate::job::model::{ExternalKind, Output, with_job_name};
use crate::job::syntax::{Node, Origin, Problem, Value, spelling};

/// What places a manifest's paths on this machine.
#[derive(Clone)]
pub struct Folders {
    pub manifest: PathBuf,
    /// What `{job}` stands for.
    pub job: OsString,
    pub path_map: PathMap,
    /// Whether a file that cannot be read is a problem.
    pub needs_files: bool,
}

impl Folders {
    /// Those of the job whose file is `source`.
    pub fn of(source: &Path, path_map: &PathMap, needs_files: bool) -> Folders {
        let (manifest, job) = (source.parent().unwrap_or(source).into(), source.file_stem().unwrap_or_default().into());
        Folders { manifest, job, path_map: path_map.clone(), needs_files }
    }

    pub fn path(&self, node: &Node) -> PathBuf {
        if let Value::Found(path) = &node.value {
            return path.clone();
        }
        let (folder, rest) = self.split(node);
        folder.join(rest)
    }

    /// For something that the job writes, whose path may have `{job}`.
    pub fn own_path(&self, node: &Node) -> PathBuf {
        let (folder, rest) = self.split(node);
        folder.join(with_job_name(&rest, Some(&self.job)))
    }

    /// The path of a file that can be read.
    pub fn file(&self, node: &Node) -> Result<PathBuf, Problem> {
        let path = self.path(node);
        if self.needs_files {
            readable(&path).map_err(|cause| node.problem(format!("cannot read {}: {cause}", path.display())))?;
        }
        Ok(path)
    }

    pub fn output(&self, node: &Node) -> Result<Output, Problem> {
        let (folder, pattern) = self.split(node);
        // Blender's and USD's own paths know no `{job}`.
        let job = (!matches!(node.origin, Origin::Scene(_))).then_some(&*self.job);
        Output::of_job(&folder, &pattern, job).map_err(|message| node.problem(message))
    }

    /// The folder that a path starts from, past any `~/`, `./` and `../`, and the rest of the path.
    fn split(&self, node: &Node) -> (PathBuf, String) {
        let mut rest = node.as_text().unwrap_or_default();
        if let Some(mapped) = self.path_map.split(rest) {
            return mapped;
        }
        let mut folder = match &node.origin {
            Origin::Manifest(_) => self.manifest.clone(),
            Origin::Scene(file) => file.parent().unwrap_or(file).to_owned(),
            Origin::Flag(flag) => self.path_map.apply(&flag.folder),
        };
        if let (Some(within), Some(home)) = (rest.strip_prefix("~/"), std::env::home_dir()) {
            (folder, rest) = (home, within);
        }
        while let Some((step @ ("." | ".."), within)) = rest.split_once('/') {
            folder.push(step);
            rest = within.trim_start_matches('/');
        }
        (tidy(&folder), rest.into())
    }
}

/// The error gives the cause, and a likely cure.
pub fn readable(path: &Path) -> Result<(), String> {
    let error = match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() && ExternalKind::of(path) != Some(ExternalKind::Export) => {
            return Err("it is a folder; name a file".into());
        }
        Ok(_) => match rustix::fs::access(path, rustix::fs::Access::READ_OK) {
            Ok(()) => return Ok(()),
            Err(errno) => errno.into(),
        },
        Err(error) => error,
    };
    if error.kind() != io::ErrorKind::NotFound {
        return Err(error.to_string());
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.contains('\\') {
        return Err("there is no such file; write `/` between folders, not `\\`".into());
    }
    let siblings = path.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten();
    let siblings: Vec<_> = siblings.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    Err(match spelling::closest(&name, siblings.iter().map(String::as_str).filter(|sibling| *sibling != name)) {
        Some(sibling) => format!("there is no such file; did you mean `{sibling}`?"),
        None => "there is no such file".into(),
    })
}
