//! The CPU back end: the kernels' host build on a rayon pool.

use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use rayon::ThreadPool;
use rayon::prelude::*;

use super::backend::{Backend, Finished, LaunchOptions, Pending, Pulse, kernel_drill};
use super::integrity::{Checksums, GuideChecksum};
use super::{Corruption, Drill, Fault, FaultClass, FaultKind};
use crate::film::Unit;
use crate::kernel::host::{Guide, HostScene};
use crate::kernel::pixel_words;
use crate::pack::Pack;

/// About half a millisecond of work, so that no core waits long for another at the end of a launch.
const PIECE_PATHS: usize = 256;

/// Empty until a frame's first launch trains it.
type SharedGuide = Arc<Mutex<Option<(Guide, Option<GuideChecksum>)>>>;

pub struct Cpu {
    pool: Arc<ThreadPool>,
    guides: Vec<(Weak<Pack>, SharedGuide)>,
}

impl Cpu {
    /// With no number of threads, as many as the cgroup allows.
    pub fn open(threads: Option<usize>) -> Result<Self, Fault> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
        let pool = pool.map_err(|error| Fault::crash(format!("cannot start threads: {error}")))?;
        Ok(Self { pool: Arc::new(pool), guides: Vec::new() })
    }

    fn guide_of(&mut self, pack: &Arc<Pack>) -> SharedGuide {
        self.guides.retain(|(known, _)| known.strong_count() > 0);
        if let Some((_, guide)) = self.guides.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(pack)) {
            return Arc::clone(guide);
        }
        let guide = Arc::default();
        self.guides.push((Arc::downgrade(pack), Arc::clone(&guide)));
        guide
    }
}

impl Backend for Cpu {
    fn load(&mut self, pack: &Arc<Pack>, pulse: Pulse) -> Result<(), Fault> {
        for buffer in &pack.buffers {
            buffer.ask_for_huge_pages();
            pulse();
        }
        Ok(())
    }

    fn submit(
        &mut self,
        pack: &Arc<Pack>,
        units: &[Unit],
        options: LaunchOptions,
        pulse: Pulse,
    ) -> Result<Box<dyn Pending>, Fault> {
        match options.drill {
            Some(Drill::OutOfMemory) => Vec::<u8>::new()
                .try_reserve(isize::MAX as usize)
                .map_err(|_| Fault::new(FaultKind::OutOfMemory, FaultClass::Resources, "out of memory"))?,
            Some(Drill::ContextLost) => {
                return Err(Fault::new(FaultKind::ContextLost, FaultClass::Context, "context lost"));
            }
            _ => {}
        }
        self.load(pack, pulse)?;
        let (pool, guide, pack) = (Arc::clone(&self.pool), self.guide_of(pack), Arc::clone(pack));
        Ok(Box::new(PendingLaunch { pool, pack, guide, units: units.to_vec(), options }))
    }
}

struct PendingLaunch {
    pool: Arc<ThreadPool>,
    pack: Arc<Pack>,
    guide: SharedGuide,
    units: Vec<Unit>,
    options: LaunchOptions,
}

impl PendingLaunch {
    fn corrupts(&self, what: Corruption) -> bool {
        self.options.drill.is_some_and(|drill| drill.corrupts(what))
    }

    fn train(&self, scene: &HostScene, pulse: Pulse) -> Result<(Guide, Option<GuideChecksum>), Fault> {
        let mut guide = scene.train(pulse);
        if self.corrupts(Corruption::Training) {
            guide.spoil();
        }
        let second = || self.options.audits_guide.then(|| scene.train(pulse).checksum())?;
        let checksum = guide.checksum().map(|first| GuideChecksum::of_trainings(first, second())).transpose()?;
        Ok((guide, checksum))
    }

    fn render(&self, scene: &HostScene, guide: &Guide, mut sums: &mut [u64], pulse: Pulse) {
        let (words, mut pieces) = (pixel_words(&self.pack.frame), Vec::new());
        for &unit in &self.units {
            let (result, rest) = sums.split_at_mut(unit.rect.pixels() * words);
            sums = rest;
            let pixels = PIECE_PATHS.div_ceil(unit.samples.count() as usize);
            pieces.extend(result.chunks_mut(pixels * words).enumerate().map(|(n, sums)| (unit, n * pixels, sums)));
        }
        pieces.into_par_iter().with_max_len(1).enumerate().for_each(|(index, (unit, first_pixel, sums))| {
            // One piece is enough to fail a launch, and a hang then lasts its minute only once.
            let drill = kernel_drill(self.options.drill.filter(|_| index == 0));
            scene.render(guide, unit, first_pixel, drill, sums);
            pulse();
        });
    }

    fn run(&self, sums: &mut [u64], pulse: Pulse) -> Result<Finished, Fault> {
        let (started, scene) = (Instant::now(), self.pack.on_host());
        let mut shared = self.guide.lock().expect("a panic ends the process");
        let spoils = self.corrupts(Corruption::Guide) || (self.corrupts(Corruption::Training) && shared.is_some());
        let (guide, checksum) = match &mut *shared {
            Some(trained) => trained,
            untrained => untrained.insert(self.train(&scene, pulse)?),
        };
        if spoils {
            guide.spoil();
        }
        self.render(&scene, guide, sums, pulse);
        if self.options.audits_guide {
            checksum.zip(guide.checksum()).map(|(trained, now)| trained.require_unchanged(now)).transpose()?;
        }
        let stride = pixel_words(&self.pack.frame);
        if let Some((word, bit)) = self.options.drill.and_then(|it| it.flip(Corruption::Arithmetic, sums.len(), stride))
        {
            sums[word] ^= bit;
        }
        Ok(Finished { checksums: Checksums::of(sums), guide: *checksum, busy: started.elapsed() })
    }
}

impl Pending for PendingLaunch {
    fn finish(self: Box<Self>, sums: &mut [u64], pulse: Pulse) -> Result<Finished, Fault> {
        self.pool.install(|| self.run(sums, pulse))
    }
}
