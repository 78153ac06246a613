//! The burn-in that a node's prologue can run: patterns over a card's memory, then one render again and again.

use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::HumanBytes;
use serde::Serialize;
use serde_json::json;

use super::{Result, pack_first_frame};
use crate::device::{Device, Drills, Fault, MemoryTest};
use crate::film::{MAX_UNIT_SAMPLES, Rect, Resolution, SampleRange, Unit};
use crate::job::Job;
use crate::pack::Pack;
use crate::worker::{Reply, Sums, Worker};

const HANG_TIMEOUT: Duration = Duration::from_secs(60);
const LEAST_RENDERS: u64 = 3;
const LAUNCH_TIME: Duration = Duration::from_millis(100);
const SIDE: u32 = 128;

/// How one device fared.
#[derive(Debug, Default, Serialize)]
pub struct Verdict {
    pub passed: bool,
    pub memory_bytes_tested: u64,
    pub memory_errors: u64,
    pub renders: u64,
    /// Renders that differed from the first.
    pub mismatches: u64,
    /// What cut the test short.
    pub fault: Option<String>,
}

/// Tests the devices side by side, each rendering for about `duration`.
pub fn burn_in(devices: &[Device], duration: Duration, drills: &Drills) -> Result<Vec<Verdict>> {
    let pack = &test_card().map_err(|error| format!("cannot make the test scene: {error}"))?;
    let judge = |device| {
        let mut verdict = Verdict::default();
        verdict.fault = verdict.test(device, pack, duration, drills.clone()).err().map(|fault| fault.to_string());
        verdict.passed = verdict.fault.is_none() && verdict.memory_errors == 0 && verdict.mismatches == 0;
        verdict
    };
    Ok(std::thread::scope(|scope| {
        let tests: Vec<_> = devices.iter().map(|device| scope.spawn(move || judge(device))).collect();
        tests.into_iter().map(|test| test.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    }))
}

impl Verdict {
    fn test(
        &mut self,
        device: &Device,
        pack: &Arc<Pack>,
        duration: Duration,
        mut drills: Drills,
    ) -> std::result::Result<(), Fault> {
        if let Some(gpu) = &device.gpu {
            let memory = MemoryTest::run(gpu, HANG_TIMEOUT)?;
            (self.memory_bytes_tested, self.memory_errors) = (memory.bytes, memory.wrong_words);
        }
        let mut worker = Worker::spawn(device, None, HANG_TIMEOUT, drills.for_start(device.entry))?;
        worker.submit(pack, &[whole_card(1)], None);
        let one_sample = loop {
            if let Some(Reply::Rendered(rendered)) = worker.wait(HANG_TIMEOUT)? {
                break rendered.busy;
            }
        };
        let units = [whole_card((LAUNCH_TIME.div_duration_f64(one_sample) as u32).clamp(1, MAX_UNIT_SAMPLES))];
        let mut first: Option<(Sums, Instant)> = None;
        while self.renders < LEAST_RENDERS || first.as_ref().is_some_and(|(_, began)| began.elapsed() < duration) {
            while worker.has_room() {
                worker.submit(pack, &units, drills.for_launch(device.entry, &units));
            }
            if let Some(Reply::Rendered(rendered)) = worker.wait(HANG_TIMEOUT)? {
                self.renders += 1;
                match &first {
                    Some((expected, _)) => self.mismatches += u64::from(**expected != *rendered.sums),
                    None => first = Some((rendered.sums, Instant::now())),
                }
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
        let renders = format!("{} of {} renders differed", self.mismatches, self.renders);
        let facts = [
            (self.memory_bytes_tested > 0).then_some(memory),
            (self.renders > 0).then_some(renders),
            self.fault.clone(),
        ];
        let facts: Vec<_> = facts.into_iter().flatten().collect();
        write!(f, "{}: {}", if self.passed { "passed" } else { "FAILED" }, facts.join("; "))
    }
}

fn whole_card(samples: u32) -> Unit {
    Unit { rect: Rect { x: 0, y: 0, width: SIDE, height: SIDE }, samples: SampleRange { start: 0, end: samples } }
}

/// A wall of deep, glossy dimples, in which paths bounce many times.
fn test_card() -> Result<Arc<Pack>> {
    const CELLS: u32 = 128;
    let point = |column: u32, row: u32| {
        let (x, y) = (column as f32 / CELLS as f32, row as f32 / CELLS as f32);
        [x, y, libm::sinf(x * 50.0) * libm::sinf(y * 50.0) / 8.0]
    };
    let cell = |(x, y)| [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)].map(|(dx, dy)| point(x + dx, y + dy));
    let corners: Vec<_> = (0..CELLS * CELLS).map(|at| (at % CELLS, at / CELLS)).flat_map(cell).collect();
    let bytes: Vec<u8> = corners.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
    let gltf = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0.5, "roughnessFactor": 0.3}}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": corners.len(), "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": "card.bin", "byteLength": bytes.len()}],
    });
    let folder = tempfile::tempdir()?;
    let scene = folder.path().join("card.gltf");
    std::fs::write(folder.path().join("card.bin"), bytes)?;
    std::fs::write(&scene, gltf.to_string())?;
    pack_first_frame(&Job { resolution: Resolution { width: SIDE, height: SIDE }, ..Job::of_scene(&scene) })
}
