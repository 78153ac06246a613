//! A spooled job's log. Only the holder of the job's lock appends to it, which makes that safe on NFS.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::Stdio;
use std::time::SystemTime;

use crate::storage::{self, Context};

pub struct Log(File);

impl Log {
    pub fn open(path: &Path) -> storage::Result<Log> {
        let open = |()| File::options().create(true).append(true).open(path);
        let file = fs::create_dir_all(storage::folder_of(path)).and_then(open).context("write", path)?;
        storage::share(path);
        Ok(Log(file))
    }

    /// A line that cannot be written is no reason to stop rendering.
    pub fn write(&self, text: &str) {
        let time = humantime::format_rfc3339_seconds(SystemTime::now());
        let lines: String = text.lines().map(|line| format!("{time} {line}\n")).collect();
        let _ = (&self.0).write_all(lines.as_bytes());
    }

    /// For a child's output.
    pub fn stream(&self) -> std::io::Result<Stdio> {
        self.0.try_clone().map(Stdio::from)
    }
}
