//! `devices`: lists what this node can render on, with its health. Listing opens no context.

use std::time::Duration;

use serde::Serialize;

use super::{Ended, console};
use crate::device::{Gpu, Health, Survey};
use crate::node::{Failure, Status};

/// How long the driver may take to answer.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Devices {
    /// Print a JSON array, with an object for each device
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    burn_in: super::burn_in::BurnIn,
}

#[derive(Serialize)]
struct Listed {
    /// As `--devices` takes it.
    device: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    threads: Option<usize>,
    #[serde(flatten)]
    card: Option<Card>,
}

#[derive(Serialize)]
struct Card {
    uuid: String,
    memory_bytes: u64,
    compute_capability: String,
    /// The newest CUDA that the driver supports.
    cuda: String,
    health: Option<Health>,
}

impl Devices {
    pub fn run(self) -> Ended {
        if self.burn_in.test {
            return self.burn_in.run(self.json, PATIENCE);
        }
        let survey = Survey::take(PATIENCE);
        let mut listed = match &survey {
            Survey::Gpus(gpus) => cards(gpus),
            _ => Vec::new(),
        };
        listed.push(cpu());
        if self.json {
            console::json(&listed);
        } else {
            console::table(["DEVICE", "NAME", "UUID", "STATE"], listed.iter().map(row));
        }
        match survey {
            Survey::Gpus(_) => {}
            Survey::NoGpu(why) => console::note(format_args!("note: {why}; `--devices auto` renders on the CPU")),
            Survey::Failed(fault) => {
                return Err(Failure::new(Status::NoDevice, format!("cannot list the GPUs: {fault}")));
            }
        }
        Ok(Status::Done)
    }
}

fn cards(gpus: &[Gpu]) -> Vec<Listed> {
    let mut healths = Health::of_all(PATIENCE);
    let version = |(major, minor)| format!("{major}.{minor}");
    let list = |gpu: &Gpu| Listed {
        device: format!("cuda:{}", gpu.index),
        name: gpu.name.clone(),
        threads: None,
        card: Some(Card {
            uuid: gpu.uuid.clone(),
            memory_bytes: gpu.memory_bytes,
            compute_capability: version(gpu.capability),
            cuda: version(gpu.driver),
            health: healths.remove(&gpu.uuid),
        }),
    };
    gpus.iter().map(list).collect()
}

fn cpu() -> Listed {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let name = model.map_or("CPU", |(_, name)| name.trim()).into();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    Listed { device: "cpu".into(), name, threads: Some(threads), card: None }
}

fn row(listed: &Listed) -> [String; 4] {
    let mut facts: Vec<_> = listed.threads.iter().map(|threads| format!("{threads} threads")).collect();
    if let Some(card) = &listed.card {
        facts.push(format!("{:.0} GiB", card.memory_bytes as f64 / f64::from(1 << 30)));
        facts.extend(card.health.iter().flat_map(Health::facts));
    }
    let uuid = listed.card.as_ref().map(|card| card.uuid.clone()).unwrap_or_default();
    [listed.device.clone(), listed.name.clone(), uuid, facts.join(", ")]
}
