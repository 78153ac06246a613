//! A scene that another program evaluates, or has evaluated.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::export::{Application, Options};
use crate::external::Request;
use crate::scene::Notice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExternalKind {
    /// A `.blend`, a USD stage or a MaterialX file.
    File,
    /// A folder that `tilefarm export` wrote.
    Export,
}

impl ExternalKind {
    pub const EXPORT_EXTENSION: &str = "tfscene";

    pub fn of(path: &Path) -> Option<ExternalKind> {
        let is_export = path.extension()?.eq_ignore_ascii_case(Self::EXPORT_EXTENSION);
        if is_export { Some(ExternalKind::Export) } else { Application::of(path).map(|_| ExternalKind::File) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct External {
    pub kind: ExternalKind,
    /// Its `source` is the file or the export.
    pub request: Request,
    /// That of the source whose settings the job has. `None` if they were not read.
    pub hash: Option<String>,
    /// Where other machines find the file's survey. It does not depend on the file's own settings.
    pub records: PathBuf,
    /// The file's settings that the job does without.
    pub notices: Vec<Notice>,
}

impl External {
    pub const USUAL_TIMEOUT: Duration = Duration::from_secs(3600);

    /// Before its settings are read.
    pub fn new(kind: ExternalKind, source: PathBuf, options: Options, records: PathBuf) -> External {
        let (application, timeout) = (Application::of(&source).unwrap_or_default(), Self::USUAL_TIMEOUT);
        let request = Request { application, source, options, timeout };
        External { kind, request, hash: None, records, notices: Vec::new() }
    }

    /// The program that its frames need, unless it is an export.
    pub fn needs(&self) -> Option<Application> {
        (self.kind == ExternalKind::File).then_some(self.request.application)
    }
}
