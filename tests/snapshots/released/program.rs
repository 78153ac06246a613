//! A program written against release 0.1.0. It must compile as it is, for good.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tilefarm::{
    DeviceProgress, DeviceShare, DeviceUse, Event, EventKind, Failure, FrameProgress, Job, Node, Options, Outcome,
    Progress, Recovery, Status, Stop,
};

#[allow(dead_code, reason = "a test binary cannot serve as a worker")]
fn main() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    tilefarm::serve_if_worker();
    let job = Job::load("shot.yaml").or_else(|_| Job::load_with(Path::new("shot.glb"), &[("samples", "64")]))?;
    let _: (&str, Vec<PathBuf>) = (job.name(), job.outputs(1));
    let stop = Stop::default();
    let (mut node, mut lines) = (Node::start(options()?, stop.clone())?, Vec::new());
    let rendering = std::thread::spawn(move || node.run(&job, |event| lines.extend(describe(event))));
    stop.request();
    let Outcome { status, message, frames_finished, frames_skipped, frames_failed, .. } = rendering.join().unwrap();
    let _: (bool, Option<String>, u64) = (stop.requested(), message, frames_finished + frames_skipped + frames_failed);
    std::process::exit(status.exit_code().into())
}

fn options() -> Result<Options, String> {
    let mut options = Options::default();
    (options.devices, options.threads, options.audit) = ("cpu".into(), Some(2usize), 0.5f64);
    (options.restart, options.keep_finished, options.skip_bad_samples) = (false, true, true);
    (options.time_limit, options.launch_samples) = (Some(Duration::MAX), Some(1u64));
    [options.device_wait, options.hang_timeout, options.storage_wait] = [Duration::from_secs(9); 3];
    options.on_quarantine = Some("true".to_owned());
    options.shard = Some("1/2".parse()?);
    options.only_sample = Some("1:2:3".parse()?);
    options.inject = "trap=first:1".parse()?;
    Ok(options)
}

fn describe(Event { job, time, kind, .. }: &Event) -> Option<String> {
    let text = match kind {
        EventKind::JobStarted { frames, resolution: [width, height], samples, host, pid, .. } => {
            format!("{frames} {width}x{height} {samples} {host} {pid}")
        }
        EventKind::FrameStarted { frame, samples, samples_resumed, .. } => {
            format!("{frame} {samples} {samples_resumed}")
        }
        EventKind::Progress(Progress { fraction, frames, devices, .. }) => {
            let (frames, devices): (&Vec<FrameProgress>, &Vec<DeviceProgress>) = (frames, devices);
            format!("{fraction} {} {}", frames.first()?.samples_done, devices.first()?.state)
        }
        EventKind::FrameFinished { outputs, exact: true, complete: true, devices, .. } => {
            let DeviceShare { device, worker, samples, .. } = devices.first()?;
            format!("{} {device} {worker} {samples}", outputs.first()?.display())
        }
        EventKind::Recovered { by: Recovery::Retry | Recovery::Context | Recovery::Process, message, .. }
        | EventKind::FrameSkipped { reason: message, .. }
        | EventKind::Warning { message, .. }
        | EventKind::Fault { code: Some(700), message, .. }
        | EventKind::Quarantined { uuid: Some(_), message, .. }
        | EventKind::FrameFailed { message, .. } => message.clone(),
        EventKind::Checkpoint { seconds, .. } => seconds.to_string(),
        EventKind::JobFinished { status, devices, .. } => {
            let DeviceUse { launches, busy_seconds, .. } = devices.first()?;
            format!("{} {launches} {busy_seconds}", status.exit_code())
        }
        _ => return None,
    };
    Some(format!("{time} {job} {text}"))
}

/// What the compiler works out from private fields, and so no listing shows.
const _: fn() = || {
    fn shared<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
    shared::<(Job, Options, Stop, Event, Outcome, Failure, Status, Recovery)>();
};

#[test]
fn a_program_written_against_the_first_release_still_works() {
    assert_eq!(options().unwrap().shard.unwrap().to_string(), "1/2");
    let Failure { status, message, .. } = Job::load("no such job.yaml").unwrap_err();
    assert!(status == Status::BadInput && message.contains("no such job.yaml"));
    let line = r#"{"job": "shot", "time": 2.5, "event": "warning", "message": "mind"}"#;
    assert_eq!(describe(&serde_json::from_str(line).unwrap()).unwrap(), "2.5 shot mind");
    let worst_last = [
        Status::Done,
        Status::FrameFailed,
        Status::NoDevice,
        Status::Interrupted,
        Status::CannotWrite,
        Status::BadInput,
    ];
    assert!(worst_last.is_sorted());
    assert_eq!(worst_last.map(Status::exit_code), [0, 1, 69, 75, 74, 2]);
}
