//! `devices`: lists what this node can render on, with its health. Listing opens no context.

use std::time::Duration;

use serde::Serialize;

use crate::cli::exit::CommandResult;
use crate::cli::terminal::console;
use crate::device::{DeviceList, Gpu, GpuList, Health};
use crate::node::{self, Failure, Quarantine, Status};

/// How long the driver may take to answer.
const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Devices {
    /// Put a quarantined card back in service: cuda:0, cuda:GPU-<uuid> or, with no value, every card
    #[arg(long, value_name = "LIST", num_args = 0..=1, default_missing_value = "auto", conflicts_with = "testing")]
    clear: Option<DeviceList>,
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
    quarantine: Option<Quarantine>,
}

impl Devices {
    pub fn run(self) -> CommandResult {
        if self.burn_in.is_asked_for() {
            return self.burn_in.run(self.json, TIMEOUT);
        }
        let gpu_list = GpuList::enumerate(TIMEOUT);
        if let Some(list) = &self.clear {
            clear(list, &gpu_list)?;
        }
        let mut listed = match &gpu_list {
            GpuList::Gpus(gpus) => cards(gpus),
            _ => Vec::new(),
        };
        listed.push(cpu());
        if self.json {
            console::json(&listed);
        } else {
            console::table(["DEVICE", "NAME", "UUID", "STATE"], listed.iter().map(row));
        }
        match gpu_list {
            GpuList::Gpus(_) => {}
            GpuList::NoGpu(why) => console::note(format_args!("note: {why}; `--devices auto` renders on the CPU")),
            GpuList::Failed(fault) => {
                return Err(Failure::new(Status::NoDevice, format!("cannot list the GPUs: {fault}")));
            }
        }
        Ok(Status::Done)
    }
}

fn clear(list: &DeviceList, gpu_list: &GpuList) -> Result<(), Failure> {
    let selection = list.resolve(gpu_list).map_err(|missing| Failure::new(Status::BadInput, missing))?;
    if matches!(gpu_list, GpuList::Gpus(_)) {
        selection.notices.iter().for_each(console::warning);
    }
    let mut cards = selection.devices.iter().filter_map(|device| device.gpu.as_ref());
    cards
        .try_for_each(|gpu| node::clear_quarantine(&gpu.uuid))
        .map_err(|error| Failure::new(Status::CannotWrite, error))
}

fn cards(gpus: &[Gpu]) -> Vec<Listed> {
    let mut healths = Health::of_all(TIMEOUT);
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
            quarantine: node::quarantine_of(&gpu.uuid),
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
        facts.extend(card.quarantine.iter().map(Quarantine::to_string));
        facts.push(format!("{:.0} GiB", card.memory_bytes as f64 / f64::from(1 << 30)));
        facts.extend(card.health.iter().flat_map(Health::facts));
    }
    let uuid = listed.card.as_ref().map(|card| card.uuid.clone()).unwrap_or_default();
    [listed.device.clone(), listed.name.clone(), uuid, facts.join(", ")]
}
