//! What NVML knows of a card's health. It is optional, and asked in a child under a timeout.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Duration;

use nvml_wrapper::enum_wrappers::device::{ComputeMode, EccCounter, MemoryError, TemperatureSensor};
use nvml_wrapper::enums::device::SampleValue;
use nvml_wrapper::structs::device::FieldId;
use nvml_wrapper::sys_exports::field_id::NVML_FI_DEV_REMAPPED_PENDING;
use nvml_wrapper::{Device, Nvml};
use serde::{Deserialize, Serialize};

use super::ask::{answer, ask};
use super::xid;

pub const HEALTH_COMMAND: &str = "__health";

/// Each fact is `None` where the card or the driver does not offer it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    pub temperature_celsius: Option<u32>,
    /// `default`, `exclusive` or `prohibited`.
    pub compute_mode: Option<String>,
    pub memory_free_bytes: Option<u64>,
    /// Since the driver was loaded.
    pub ecc_corrected: Option<u64>,
    pub ecc_uncorrected: Option<u64>,
    /// Bad memory is waiting to be retired, which takes a reset.
    pub retirement_pending: Option<bool>,
    /// The distinct Xid errors in the kernel's log, if this user may read it.
    pub xids: Option<BTreeSet<u32>>,
    /// For a MIG slice, the card that it is part of. Only the free memory and the Xids are the slice's own.
    pub parent_uuid: Option<String>,
}

impl Health {
    /// The health of every card and MIG slice, by UUID. Empty if NVML is absent, crashes or takes longer than `timeout`.
    pub fn of_all(timeout: Duration) -> BTreeMap<String, Self> {
        ask(HEALTH_COMMAND, &[], timeout).unwrap_or_default()
    }

    /// The facts in a few words each, such as `41 °C`.
    pub fn facts(&self) -> Vec<String> {
        let count = |errors: Option<u64>, kind| errors.map(|errors| format!("{errors} {kind} ECC errors"));
        let facts = [
            self.parent_uuid.as_ref().map(|parent| format!("a slice of {parent}")),
            self.temperature_celsius.map(|degrees| format!("{degrees} °C")),
            self.compute_mode.as_ref().map(|mode| format!("{mode} compute mode")),
            count(self.ecc_corrected.filter(|&errors| errors > 0), "corrected"),
            count(self.ecc_uncorrected, "uncorrected"),
            (self.retirement_pending == Some(true)).then(|| "needs a reset to retire bad memory".to_owned()),
        ];
        let xids = self.xids.iter().flatten().map(|&xid| match xid::advice(xid) {
            Some(advice) => format!("Xid {xid} ({advice})"),
            None => format!("Xid {xid}"),
        });
        facts.into_iter().flatten().chain(xids).collect()
    }

    /// Of the whole card, or of one of its slices.
    fn read(card: &Device, slice: Option<&Device>, xids: Option<&[xid::Report]>) -> Self {
        let address = card.pci_info().ok().map(|pci| (pci.domain, pci.bus, pci.device));
        let ecc = |kind| card.total_ecc_errors(kind, EccCounter::Volatile).ok();
        let mode_name = |mode| match mode {
            ComputeMode::Default => "default",
            ComputeMode::ExclusiveThread | ComputeMode::ExclusiveProcess => "exclusive",
            ComputeMode::Prohibited => "prohibited",
        };
        Self {
            temperature_celsius: card.temperature(TemperatureSensor::Gpu).ok(),
            compute_mode: card.compute_mode().ok().map(|mode| mode_name(mode).to_owned()),
            memory_free_bytes: slice.unwrap_or(card).memory_info().ok().map(|memory| memory.free),
            ecc_corrected: ecc(MemoryError::Corrected),
            ecc_uncorrected: ecc(MemoryError::Uncorrected),
            retirement_pending: remapping_pending(card).or_else(|| card.are_pages_pending_retired().ok()),
            xids: xids.zip(address).map(|(xids, address)| xid::concerning(xids, address, slice.and_then(gpu_instance))),
            parent_uuid: slice.and_then(|_| card.uuid().ok()),
        }
    }
}

/// Cards since Ampere remap rows of memory, where older ones retire pages.
fn remapping_pending(card: &Device) -> Option<bool> {
    match card.field_values_for(&[FieldId(NVML_FI_DEV_REMAPPED_PENDING)]).ok()?.pop()?.ok()?.value.ok()? {
        SampleValue::U32(pending) => Some(pending != 0),
        SampleValue::U64(pending) => Some(pending != 0),
        _ => None,
    }
}

/// The number by which the kernel's log names a MIG slice. nvml-wrapper has no method for it.
fn gpu_instance(slice: &Device) -> Option<u32> {
    let call = slice.nvml().lib().nvmlDeviceGetGpuInstanceId.as_ref().ok()?;
    let mut instance = 0;
    // SAFETY: the handle is NVML's own, and the pointer is valid.
    (unsafe { call(slice.handle(), &mut instance) } == 0).then_some(instance)
}

/// The entry point of [`HEALTH_COMMAND`].
pub fn serve_health() -> io::Result<()> {
    answer(|| {
        let Ok(nvml) = Nvml::init() else { return BTreeMap::new() };
        let cards = (0..nvml.device_count().unwrap_or(0)).filter_map(|index| nvml.device_by_index(index).ok());
        let xids = xid::logged();
        let mut healths = BTreeMap::new();
        for card in cards {
            // The indices have gaps, where no slice is made or this process may not see it.
            let slices = (0..card.mig_device_count().unwrap_or(0)).filter_map(|at| card.mig_device_by_index(at).ok());
            for slice in slices.map(Some).chain([None]) {
                let health = Health::read(&card, slice.as_ref(), xids.as_deref());
                healths.extend(slice.as_ref().unwrap_or(&card).uuid().ok().map(|uuid| (uuid, health)));
            }
        }
        healths
    })
}
