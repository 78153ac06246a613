//! A job's event log, in `.logs` beside its first output. Each run has a file of its own, since NFS cannot append
//! atomically. `status` and `report` read it; rendering never depends on it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use rayon::prelude::*;

use crate::job::Job;
use crate::node::{Event, EventKind, Status};
use crate::storage::{self, Context};

/// One run's log. It keeps one file open.
pub struct Log {
    folder: PathBuf,
    file: Option<(File, PathBuf)>,
    first_line: Vec<u8>,
    /// Lines that wait for the run to do something, or for the disk to take them.
    unwritten: Vec<u8>,
    has_failed: bool,
}

impl Log {
    pub fn new(job: &Job) -> Self {
        Self { folder: folder(job), file: None, first_line: Vec::new(), unwritten: Vec::new(), has_failed: false }
    }

    /// Records an event and hands it on, after a warning if the log cannot be written.
    pub fn pass_on(&mut self, event: &Event, on_event: &mut dyn FnMut(&Event)) {
        if let Some(message) = self.record(event) {
            on_event(&Event::now(&event.job, EventKind::Warning { message }));
        }
        on_event(event);
    }

    /// Takes every event of the run. It gives a warning the first time that it cannot write, and keeps trying.
    ///
    /// A run that finds nothing to do leaves no file, so cron can try a job every minute.
    fn record(&mut self, event: &Event) -> Option<String> {
        let is_activity = match &event.kind {
            EventKind::Progress(_) | EventKind::FrameSkipped { .. } => return None,
            EventKind::JobStarted { .. } | EventKind::Warning { .. } | EventKind::Note { .. } => false,
            EventKind::JobFinished { status, .. } => *status == Status::NoDevice,
            _ => true,
        };
        // Only a path that is not UTF-8 cannot be JSON.
        self.unwritten.extend(serde_json::to_vec(event).ok()?);
        self.unwritten.push(b'\n');
        if self.first_line.is_empty() {
            self.first_line.clone_from(&self.unwritten);
        }
        if !is_activity && self.file.is_none() {
            return None;
        }
        let error = self.flush(event.time).context("write the event log in", &self.folder).err()?;
        (!std::mem::replace(&mut self.has_failed, true)).then(|| error.to_string())
    }

    fn flush(&mut self, time: f64) -> io::Result<()> {
        // Its folder has vanished. The new file starts as the old did, so that it says whose it is.
        if self.file.as_ref().is_some_and(|(_, path)| !path.exists()) {
            self.file = None;
            self.unwritten.splice(..0, self.first_line.iter().copied());
        }
        let (file, _) = match &mut self.file {
            Some(file) => file,
            none => {
                fs::create_dir_all(&self.folder)?;
                let host = rustix::system::uname().nodename().to_string_lossy().replace('/', "_");
                let path = self.folder.join(format!("{time:.3}-{host}-{}.jsonl", std::process::id()));
                none.insert((File::options().create(true).append(true).open(&path)?, path))
            }
        };
        // A full disk takes part of a line, and the rest follows when there is room.
        while !self.unwritten.is_empty() {
            let written = Some(file.write(&self.unwritten)?).filter(|&count| count > 0);
            self.unwritten.drain(..written.ok_or(io::ErrorKind::WriteZero)?);
        }
        Ok(())
    }

    /// The events of each run, oldest run first. A line that a crash cut short, or of a later release, is left out.
    pub fn read(job: &Job) -> storage::Result<Vec<Vec<Event>>> {
        let folder = folder(job);
        let mut names = storage::list(&folder)?;
        names.retain(|name| name.ends_with(".jsonl"));
        let events = |name: &String| {
            let path = folder.join(name);
            let text = fs::read(&path).context("read", &path)?;
            Ok(text.par_split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()).collect())
        };
        names.par_iter().map(events).collect()
    }
}

/// `.logs/PATTERN` in the deepest folder that holds every frame of the first output.
fn folder(job: &Job) -> PathBuf {
    let (shared, pattern) = (job.outputs[0].folder(), job.outputs[0].pattern().with_extension(""));
    shared.join(".logs").join(pattern.strip_prefix(&shared).unwrap_or(&pattern))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::film::tests::job;

    fn started() -> Event {
        let host = "node7".into();
        Event::now("shot", EventKind::JobStarted { frames: 1, resolution: [4, 4], samples: 1, host, pid: 1 })
    }

    fn failed() -> Event {
        Event::now("shot", EventKind::failed(1, "no".into()))
    }

    #[test]
    fn a_run_is_logged_from_its_start_once_it_does_something() {
        let (root, job) = job();
        let (mut log, events) = (Log::new(&job), [started(), failed()]);
        assert_eq!(log.record(&events[0]), None);
        assert!(!root.path().join("output").exists());
        assert_eq!(log.record(&events[1]), None);
        log.file.unwrap().0.write_all(br#"{"job":"cut sh"#).unwrap();
        assert!(root.path().join("output/.logs/shot.####").is_dir());
        assert_eq!(
            Log::read(&job).unwrap()[0].iter().map(|it| &it.kind).collect::<Vec<_>>(),
            [&events[0].kind, &events[1].kind]
        );
    }

    #[test]
    fn an_outage_gives_one_warning_and_loses_no_event() {
        let (root, job) = job();
        let mut log = Log::new(&job);
        fs::write(root.path().join("output"), "").unwrap();
        assert_eq!([(); 2].map(|()| log.record(&failed()).is_some()), [true, false]);
        fs::remove_file(root.path().join("output")).unwrap();
        log.record(&failed());
        assert_eq!(Log::read(&job).unwrap()[0].len(), 3);
    }
}
