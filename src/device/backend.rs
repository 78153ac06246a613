//! What every kind of device does for the process that drives it.

use std::sync::Arc;
use std::time::Duration;

use super::integrity::{Checksums, GuideChecksum};
use super::{Drill, Fault};
use crate::film::Unit;
use crate::kernel::{SUM_WORDS, layout, pixel_words};
use crate::pack::Pack;

/// Called, as often as is convenient, whenever slow work has advanced. It keeps the watchdog away.
pub type Pulse<'a> = &'a (dyn Fn() + Sync);

#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct LaunchOptions {
    pub drill: Option<Drill>,
    /// If the launch has to train the guide, it does so twice. The CPU checks its guide after such launches alone,
    /// and a GPU after every one.
    pub audits_guide: bool,
}

pub struct Finished {
    /// The device's time for it.
    pub busy: Duration,
    pub checksums: Checksums,
    /// `None` if the frame is not guided.
    pub guide: Option<GuideChecksum>,
}

pub trait Backend {
    /// Compiles and uploads whatever the pack needs that the device lacks.
    fn load(&mut self, pack: &Arc<Pack>, pulse: Pulse) -> Result<(), Fault>;

    /// Starts a launch, loading its pack if need be. With two launches unfinished, it may wait for the older.
    fn submit(
        &mut self,
        pack: &Arc<Pack>,
        units: &[Unit],
        options: LaunchOptions,
        pulse: Pulse,
    ) -> Result<Box<dyn Pending>, Fault>;
}

/// A launch under way. Launches are finished in order, on any one thread.
pub trait Pending: Send {
    /// Waits for the launch and fills `sums`, which has [`result_words`] words.
    fn finish(self: Box<Self>, sums: &mut [u64], pulse: Pulse) -> Result<Finished, Fault>;
}

pub fn result_words(pack: &Pack, units: &[Unit]) -> usize {
    units.iter().map(|unit| unit.rect.pixels() * pixel_words(&pack.frame)).sum()
}

/// A launch takes no more tiles once it has either. More would keep a card waiting while their sums are copied.
pub const LAUNCH_PIXELS: usize = 1 << 19;
pub const LAUNCH_BLOCKS: usize = 1 << 22;

/// What the result of a full launch comes to, with some room for its last tile, its audits and its checksums.
pub fn likely_result_words(pack: &Pack) -> usize {
    let pixels = (pack.frame.width as usize * pack.frame.height as usize).min(LAUNCH_PIXELS);
    (pixels * pixel_words(&pack.frame)).min(LAUNCH_BLOCKS * SUM_WORDS) * 9 / 8
}

/// The part of a drill that the kernel commits.
pub(super) fn kernel_drill(drill: Option<Drill>) -> layout::Drill {
    let kind = match drill {
        Some(Drill::IllegalAddress) => layout::DRILL_ILLEGAL_ADDRESS,
        Some(Drill::Trap) => layout::DRILL_TRAP,
        Some(Drill::Hang) => layout::DRILL_HANG,
        _ => layout::DRILL_NONE,
    };
    layout::Drill { kind, ..bytemuck::Zeroable::zeroed() }
}
