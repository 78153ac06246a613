//! How fast a device renders, and so how large its launches are.

use crate::kernel::wavefront::BEST_CAPACITY;

/// Long enough that a launch's fixed costs vanish, and far short of a display's watchdog.
pub const LAUNCH_SECONDS: f64 = 0.08;

/// Some 30 ms for one core.
const FIRST_LAUNCH_PATHS: u64 = 1 << 14;

/// A quarter of a second for a heavy scene on an old card.
const FIRST_GPU_PATHS: u64 = 1 << 17;

/// Each wave ends in rounds of a few long paths, however many it began with. So a GPU gets whole waves, with room for
/// audits and a last piece, even if one takes up to this long.
const WAVE_PATHS: u64 = BEST_CAPACITY as u64 / 16 * 15;
const WAVE_SECONDS: f64 = 0.3;

/// A launch is at most this many times the largest before it, in case that one met only cheap pixels.
const GROWTH: u64 = 32;

/// Sums that fade by time, so that a long launch counts for more than a short one, and a slowdown shows at once.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    paths: f64,
    seconds: f64,
    ceiling: u64,
    /// What the user allows.
    limit: u64,
    is_gpu: bool,
}

impl Pace {
    pub fn new(limit: Option<u64>, is_gpu: bool) -> Self {
        let ceiling = if is_gpu { FIRST_GPU_PATHS } else { FIRST_LAUNCH_PATHS };
        Self { paths: 0.0, seconds: 0.0, ceiling, limit: limit.unwrap_or(u64::MAX), is_gpu }
    }

    pub fn record(&mut self, paths: u64, seconds: f64) {
        const MEMORY_SECONDS: f64 = 0.25;
        // The first launches are mostly fixed costs, such as training, which would hold back those that follow.
        let outweighs_all = paths as f64 > self.paths;
        let kept = if outweighs_all { 0.0 } else { MEMORY_SECONDS / (MEMORY_SECONDS + seconds) };
        self.paths = self.paths * kept + paths as f64;
        self.seconds = self.seconds * kept + seconds.max(1e-6);
        self.ceiling = self.ceiling.max(paths * GROWTH);
    }

    /// Goes back to small launches, in case a large one was taken for a hang.
    pub fn start_small(&mut self) {
        self.ceiling = FIRST_LAUNCH_PATHS;
    }

    /// Pixel samples a second. 0 until a launch has ended.
    pub fn rate(&self) -> f64 {
        if self.seconds > 0.0 { self.paths / self.seconds } else { 0.0 }
    }

    /// Until then its rate is too low, since the first launches are mostly fixed costs.
    pub fn is_settled(&self) -> bool {
        self.seconds >= LAUNCH_SECONDS / 4.0
    }

    /// The pixel samples of a full launch.
    pub fn budget(&self) -> u64 {
        match self.within(LAUNCH_SECONDS) {
            paths if !self.is_gpu => paths,
            paths @ WAVE_PATHS.. => paths - paths % WAVE_PATHS,
            _ => self.within(WAVE_SECONDS).min(WAVE_PATHS),
        }
    }

    /// The most that may be asked of it for this long.
    pub fn within(&self, seconds: f64) -> u64 {
        let by_time = if self.seconds > 0.0 { (self.rate() * seconds) as u64 } else { u64::MAX };
        by_time.min(self.ceiling).min(self.limit).max(1)
    }

    /// Whether `other` is at least twice as fast.
    pub fn is_slow_beside(&self, other: &Pace) -> bool {
        self.seconds > 0.0 && 2.0 * self.rate() <= other.rate()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sizes of a device's first launches, each of which costs `fixed` seconds beside its paths.
    fn launches(is_gpu: bool, rate: f64, fixed: f64) -> [u64; 5] {
        let mut pace = Pace::new(None, is_gpu);
        [(); 5].map(|()| {
            let paths = pace.budget();
            pace.record(paths, fixed + paths as f64 / rate);
            paths
        })
    }

    #[test]
    fn a_gpu_soon_gets_whole_waves_unless_they_would_take_too_long() {
        assert_eq!(launches(true, 2e8, 0.04)[3..], [WAVE_PATHS; 2]);
        assert!(launches(true, 9e8, 0.0)[2..].iter().all(|&paths| paths == 9 * WAVE_PATHS));
        assert!((2_900_000..=3_000_000).contains(&launches(true, 1e7, 0.0)[4]));
        assert!((790_000..=800_000).contains(&launches(false, 1e7, 0.0)[4]));
    }
}
