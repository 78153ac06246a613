//! `devices --test`, and `bench`.

use std::time::Duration;

use serde::Serialize;

use crate::bench::{self, Bare, Verdict};
use crate::cli::exit::CommandResult;
use crate::cli::terminal::console;
use crate::device::{DeviceList, Drills};
use crate::job::parse_duration;
use crate::node::{Failure, Status};

#[derive(clap::Args)]
pub struct BurnIn {
    /// Burn the devices in: patterns over their memory, and a repeated render compared bit for bit. Exit 69 if any fails
    #[arg(long)]
    pub test: bool,
    /// The devices to test [default: auto]
    #[arg(long, value_name = "LIST", requires = "test")]
    devices: Option<DeviceList>,
    /// How long each device renders [default: 2s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, requires = "test")]
    duration: Option<Duration>,
    /// Stage faults as `render` does, to see what a prologue does when the test fails
    #[arg(long, value_name = "FAULT,...", requires = "test")]
    inject: Option<Drills>,
}

#[derive(Serialize)]
struct Tested<'a> {
    device: &'a str,
    uuid: Option<&'a str>,
    #[serde(flatten)]
    verdict: &'a Verdict,
}

impl BurnIn {
    pub fn run(self, json: bool, patience: Duration) -> CommandResult {
        let (list, drills) = (self.devices.unwrap_or_default(), self.inject.unwrap_or_default());
        drills.check(list.entries()).map_err(|message| Failure::new(Status::BadInput, message))?;
        let selection = list.discover(patience).map_err(|none| Failure::new(Status::NoDevice, none.message))?;
        selection.notices.iter().for_each(console::warning);
        let verdicts = bench::burn_in(&selection.devices, self.duration.unwrap_or(Duration::from_secs(2)), &drills)
            .map_err(|error| Failure::new(Status::CannotWrite, error.to_string()))?;
        let results = selection.devices.iter().zip(&verdicts);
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
        Ok(if verdicts.iter().all(|verdict| verdict.passed) { Status::Done } else { Status::NoDevice })
    }
}

pub fn bench(bare: &Bare) -> CommandResult {
    match bare.run(|line| console::out(line)) {
        Ok(true) => Ok(Status::Done),
        Ok(false) => Ok(Status::FrameFailed),
        Err(error) => Err(Failure::new(Status::FrameFailed, error.to_string())),
    }
}
