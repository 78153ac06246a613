//! `devices --test` and `--self-check`, and `bench`.

use std::fmt::Display;
use std::time::Duration;

use serde::Serialize;

use crate::bench::{self, Bare};
use crate::cli::exit::CommandResult;
use crate::cli::terminal::console;
use crate::device::{Device, DeviceList, Drills};
use crate::job::parse_duration;
use crate::node::{Failure, Status};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("testing").args(["test", "self_check"]))]
pub struct BurnIn {
    /// Burn the devices in: patterns over their memory, and a repeated render whose sums are known. Exit 69 if any fails
    #[arg(long)]
    test: bool,
    /// Render tiny scenes that use every feature, and compare their sums with the known ones. Exit 69 if any differs
    #[arg(long)]
    self_check: bool,
    /// The devices to test [default: auto]
    #[arg(long, value_name = "LIST", requires = "testing")]
    devices: Option<DeviceList>,
    /// How long each device renders [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, requires = "test")]
    duration: Option<Duration>,
    /// Stage faults as `render` does, to see what a prologue does when the test fails
    #[arg(long, value_name = "FAULT,...", requires = "test")]
    inject: Option<Drills>,
}

#[derive(Serialize)]
struct Tested<'a, Verdict> {
    device: &'a str,
    uuid: Option<&'a str>,
    #[serde(flatten)]
    verdict: &'a Verdict,
}

impl BurnIn {
    pub fn is_asked_for(&self) -> bool {
        self.test || self.self_check
    }

    pub fn run(self, json: bool, patience: Duration) -> CommandResult {
        let (list, drills) = (self.devices.unwrap_or_default(), self.inject.unwrap_or_default());
        drills.check(list.entries()).map_err(|message| Failure::new(Status::BadInput, message))?;
        let selection = list.discover(patience).map_err(|none| Failure::new(Status::NoDevice, none.message))?;
        selection.notices.iter().chain(&selection.note).for_each(console::warning);
        let devices = &selection.devices;
        let passed = if self.self_check {
            bench::self_check(devices).map(|checks| report(devices, &checks, json, |check| check.passed))
        } else {
            let verdicts = bench::burn_in(devices, self.duration.unwrap_or(Duration::from_secs(2)), &drills);
            verdicts.map(|verdicts| report(devices, &verdicts, json, |verdict| verdict.passed))
        };
        let passed = passed.map_err(|error| Failure::new(Status::CannotWrite, error.to_string()))?;
        Ok(if passed { Status::Done } else { Status::NoDevice })
    }
}

/// Returns whether every device passed.
fn report<V: Serialize + Display>(devices: &[Device], verdicts: &[V], json: bool, passed: fn(&V) -> bool) -> bool {
    let results = devices.iter().zip(verdicts);
    if json {
        let tested = results.map(|(device, verdict)| Tested {
            device: &device.label,
            uuid: device.gpu.as_ref().map(|gpu| gpu.uuid.as_str()),
            verdict,
        });
        console::json(&tested.collect::<Vec<_>>());
    } else {
        results.for_each(|(device, verdict)| console::out(format_args!("{device} {verdict}")));
    }
    verdicts.iter().all(passed)
}

pub fn bench(bare: &Bare) -> CommandResult {
    match bare.run(|line| console::out(line)) {
        Ok(true) => Ok(Status::Done),
        Ok(false) => Ok(Status::FrameFailed),
        Err(error) => Err(Failure::new(Status::FrameFailed, error.to_string())),
    }
}
