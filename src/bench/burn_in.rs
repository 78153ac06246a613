//! The burn-in that a node's prologue can run: patterns over a card's memory, then a render whose result is known,
//! again and again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::HumanBytes;
use serde::Serialize;

use super::devices::{HANG_TIMEOUT, on_each_device};
use crate::device::{Cuda, Device, Drills, Fault, KernelChoice, LaunchOptions, MemoryTest, result_words};
use crate::film::{MAX_UNIT_SAMPLES, Rect, SampleRange, Unit};
use crate::pack::Pack;
use crate::pinned::{self, Result};
use crate::worker::{Reply, Sums, Worker};

const LEAST_RENDERS: u64 = 3;
const LAUNCH_TIME: Duration = Duration::from_millis(100);
/// Of the pinned scenes, the one whose paths are longest for their pixels.
const SCENE: &str = "guided-room";

/// How one device fared.
#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    pub passed: bool,
    pub memory_bytes_tested: u64,
    pub memory_errors: u64,
    pub renders: u64,
    /// Renders that lacked the known right sums, or that differed from the first.
    pub mismatches: u64,
    /// What cut the test short.
    pub fault: Option<String>,
}

/// Tests the devices side by side, each rendering for about `duration`.
pub fn burn_in(devices: &[Device], duration: Duration, drills: &Drills) -> Result<Vec<Verdict>> {
    let scene = pinned::scenes().into_iter().find(|scene| scene.name == SCENE).expect("the tests run the burn-in");
    let pack = scene.pack().map_err(|error| format!("cannot make the test scene: {error}"))?;
    Ok(on_each_device(devices, |device| {
        let mut verdict = Verdict::default();
        let tested = verdict.test(device, &pack, scene.pin(), duration, drills.clone());
        verdict.fault = tested.err().map(|fault| fault.to_string());
        verdict.passed = verdict.fault.is_none() && verdict.memory_errors == 0 && verdict.mismatches == 0;
        verdict
    }))
}

impl Verdict {
    fn test(
        &mut self,
        device: &Device,
        pack: &Arc<Pack>,
        pin: Option<&str>,
        duration: Duration,
        mut drills: Drills,
    ) -> std::result::Result<(), Fault> {
        if let Some(gpu) = &device.gpu {
            // A node that is tested is about to get work, which then need not wait for the compiler.
            if KernelChoice::of_user()? != KernelChoice::Special {
                Cuda::compile_for_any_scene(gpu);
            }
            let memory = MemoryTest::run(gpu, HANG_TIMEOUT)?;
            (self.memory_bytes_tested, self.memory_errors) = (memory.bytes, memory.wrong_words);
        }
        let mut worker = Worker::spawn(device, None, HANG_TIMEOUT, drills.for_start(device.entry))?;
        // Each launch has the units whose hash is pinned, and then enough further samples to load the device.
        let mut units = pinned::units(pack);
        let pinned_words = result_words(pack, &units);
        let whole = Rect { x: 0, y: 0, width: pack.frame.width, height: pack.frame.height };
        let load = |end| Unit { rect: whole, samples: SampleRange { start: 0, end } };
        let mut time_one_sample = || worker.render(pack, &[load(1)]).map(|rendered| rendered.busy);
        // The first launch trains the guide too.
        let one_sample = time_one_sample().and_then(|_| time_one_sample())?;
        units.push(load((LAUNCH_TIME.div_duration_f64(one_sample) as u32).clamp(1, MAX_UNIT_SAMPLES)));
        let mut first: Option<(Sums, Instant)> = None;
        while self.renders < LEAST_RENDERS || first.as_ref().is_some_and(|(_, began)| began.elapsed() < duration) {
            while worker.has_room() {
                let drill = drills.for_launch(device.entry, &units);
                worker.submit(pack, &units, LaunchOptions { drill, audits_guide: true });
            }
            if let Some(Reply::Rendered(rendered)) = worker.wait(HANG_TIMEOUT)? {
                self.renders += 1;
                let is_pinned = pin == Some(&pinned::hash(&rendered.sums[..pinned_words]));
                let is_repeated = first.as_ref().is_none_or(|(expected, _)| **expected == *rendered.sums);
                self.mismatches += u64::from(!(is_pinned && is_repeated));
                first.get_or_insert((rendered.sums, Instant::now()));
            }
        }
        // The job that follows a prologue must find the card free.
        worker.kill(HANG_TIMEOUT);
        Ok(())
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let memory =
            format!("{} wrong words in {} of memory", self.memory_errors, HumanBytes(self.memory_bytes_tested));
        let renders = format!("{} of {} renders were wrong", self.mismatches, self.renders);
        let facts = [
            (self.memory_bytes_tested > 0).then_some(memory),
            (self.renders > 0).then_some(renders),
            self.fault.clone(),
        ];
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        write!(f, "{}: {}", if self.passed { "passed" } else { "FAILED" }, facts.join("; "))
    }
}
