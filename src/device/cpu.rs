//! The CPU back end: the kernels' host build on a rayon pool.

use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use rayon::prelude::*;

use super::backend::{Backend, Pending, Pulse, kernel_drill};
use super::{Drill, Fault, FaultClass, FaultKind};
use crate::film::Unit;
use crate::kernel::host::Guide;
use crate::kernel::{layout, pixel_words};
use crate::pack::Pack;

/// About half a millisecond of work, so that no core waits long for another at the end of a launch.
const PIECE_PATHS: usize = 256;

pub struct Cpu {
    pool: Arc<ThreadPool>,
    /// A frame's first launch trains its guide.
    guides: Vec<(Weak<Pack>, Arc<OnceLock<Guide>>)>,
}

impl Cpu {
    /// With no number of threads, as many as the cgroup allows.
    pub fn open(threads: Option<usize>) -> Result<Self, Fault> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build();
        let pool = pool.map_err(|error| Fault::crash(format!("cannot start threads: {error}")))?;
        Ok(Self { pool: Arc::new(pool), guides: Vec::new() })
    }

    fn guide_of(&mut self, pack: &Arc<Pack>) -> Arc<OnceLock<Guide>> {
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
        drill: Option<Drill>,
        pulse: Pulse,
    ) -> Result<Box<dyn Pending>, Fault> {
        match drill {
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
        Ok(Box::new(PendingLaunch { pool, pack, guide, units: units.to_vec(), drill: kernel_drill(drill) }))
    }
}

struct PendingLaunch {
    pool: Arc<ThreadPool>,
    pack: Arc<Pack>,
    guide: Arc<OnceLock<Guide>>,
    units: Vec<Unit>,
    drill: layout::Drill,
}

impl Pending for PendingLaunch {
    fn finish(self: Box<Self>, mut sums: &mut [u64], pulse: Pulse) -> Result<Duration, Fault> {
        let started = Instant::now();
        let (words, mut pieces) = (pixel_words(&self.pack.frame), Vec::new());
        for &unit in &self.units {
            let (result, rest) = sums.split_at_mut(unit.rect.pixels() * words);
            sums = rest;
            let pixels = PIECE_PATHS.div_ceil(unit.samples.count() as usize);
            pieces.extend(result.chunks_mut(pixels * words).enumerate().map(|(n, sums)| (unit, n * pixels, sums)));
        }
        let scene = self.pack.on_host();
        let guide = self.guide.get_or_init(|| self.pool.install(|| scene.train(pulse)));
        self.pool.install(|| {
            pieces.into_par_iter().with_max_len(1).enumerate().for_each(|(index, (unit, first_pixel, sums))| {
                // One piece is enough to fail a launch, and a hang then lasts its minute only once.
                let drill = if index == 0 { self.drill } else { kernel_drill(None) };
                scene.render(guide, unit, first_pixel, drill, sums);
                pulse();
            });
        });
        Ok(started.elapsed())
    }
}
