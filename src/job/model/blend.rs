//! A scene that Blender evaluates, or has evaluated.

use std::path::{Path, PathBuf};

use crate::blender::Request;
use crate::scene::Notice;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlendKind {
    /// A `.blend`.
    File,
    /// A folder that `tilefarm export` wrote.
    Export,
}

impl BlendKind {
    pub const EXPORT_EXTENSION: &str = "tfscene";

    pub fn of(path: &Path) -> Option<BlendKind> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        // Blender keeps earlier saves as .blend1, .blend2 and so on.
        match extension.trim_end_matches(|it: char| it.is_ascii_digit()) {
            "blend" => Some(BlendKind::File),
            Self::EXPORT_EXTENSION => Some(BlendKind::Export),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Blend {
    pub kind: BlendKind,
    /// Its `source` is the file or the export.
    pub request: Request,
    /// That of the `.blend` whose settings the job has. `None` if they were not read.
    pub hash: Option<String>,
    /// Where other machines find the file's survey. It does not depend on the file's own settings.
    pub records: PathBuf,
    /// The file's settings that the job does without.
    pub notices: Vec<Notice>,
}
