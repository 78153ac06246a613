//! The self-check: every pinned scene on a device, against the hash that its sums must have.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::devices::{HANG_TIMEOUT, on_each_device};
use crate::device::{Cuda, Device, Fault, Source};
use crate::pack::Pack;
use crate::pinned::{self, PinnedScene, Result};
use crate::worker::Worker;

/// How one device fared.
#[derive(Debug, Default, Serialize)]
pub struct SelfCheck {
    pub passed: bool,
    /// How many it rendered.
    pub scenes: usize,
    /// The names of those whose sums were wrong.
    pub wrong: Vec<String>,
    /// What cut the check short.
    pub fault: Option<String>,
}

pub fn self_check(devices: &[Device]) -> Result<Vec<SelfCheck>> {
    let packed = pinned::scenes().into_iter().map(|scene| Ok((scene.pack()?, scene)));
    let scenes = packed.collect::<Result<Vec<_>>>().map_err(|error| format!("cannot make the scenes: {error}"))?;
    compile_on_all_cores(devices, &scenes);
    Ok(on_each_device(devices, |device| {
        let mut check = SelfCheck::default();
        check.fault = check.render(device, &scenes).err().map(|fault| fault.to_string());
        check.passed = check.fault.is_none() && check.wrong.is_empty();
        check
    }))
}

/// Fills the cache, which a worker would do one scene at a time. A worker will meet any error again, and report it.
fn compile_on_all_cores(devices: &[Device], scenes: &[(Arc<Pack>, PinnedScene)]) {
    let gpus = devices.iter().filter_map(|device| device.gpu.as_ref());
    let pairs = gpus.flat_map(|gpu| scenes.iter().map(move |(pack, _)| (gpu, pack)));
    let variants: BTreeMap<_, _> =
        pairs.map(|(gpu, pack)| ((gpu.capability, pack.frame.features), (gpu, pack))).collect();
    variants.into_values().par_bridge().for_each(|(gpu, pack)| drop(Cuda::compile(gpu, Source::default(), pack)));
}

impl SelfCheck {
    fn render(&mut self, device: &Device, scenes: &[(Arc<Pack>, PinnedScene)]) -> std::result::Result<(), Fault> {
        let mut worker = Worker::spawn(device, None, HANG_TIMEOUT, None)?;
        for (pack, scene) in scenes {
            let rendered = worker.render(pack, &pinned::units(pack));
            let sums = rendered.map_err(|fault| fault.with_detail(format!("in the scene `{}`", scene.name)))?.sums;
            self.scenes += 1;
            if scene.pin() != Some(&pinned::hash(&sums)) {
                self.wrong.push(scene.name.clone());
            }
        }
        worker.kill(HANG_TIMEOUT);
        Ok(())
    }
}

impl std::fmt::Display for SelfCheck {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (verdict, right) = (if self.passed { "passed" } else { "FAILED" }, self.scenes - self.wrong.len());
        write!(f, "{verdict}: {right} of {} scenes gave the known sums", self.scenes)?;
        if !self.wrong.is_empty() {
            write!(f, "; wrong: {}", self.wrong.join(", "))?;
        }
        self.fault.iter().try_for_each(|fault| write!(f, "; {fault}"))
    }
}
