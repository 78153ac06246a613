//! The self-check: every pinned scene on a device, against the hash that its sums must have.

use std::sync::Arc;

use serde::Serialize;

use super::devices::{HANG_TIMEOUT, on_each_device};
use crate::device::{Cuda, Device, Fault, KernelChoice, Source};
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
    // A worker would compile them one scene at a time, or make do with general kernels.
    let features: Vec<_> = scenes.iter().map(|(pack, _)| pack.frame.features).collect();
    for gpu in devices.iter().filter_map(|device| device.gpu.as_ref()) {
        Cuda::compile(gpu, &[Source::default()], KernelChoice::of_user()?.patient(), &features);
    }
    Ok(on_each_device(devices, |device| {
        let mut check = SelfCheck::default();
        check.fault = check.render(device, &scenes).err().map(|fault| fault.to_string());
        check.passed = check.fault.is_none() && check.wrong.is_empty();
        check
    }))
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
