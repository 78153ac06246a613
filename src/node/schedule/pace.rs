//! How fast a device renders, and so how large its launches are.

/// Long enough that a launch's fixed costs vanish, and far short of a display's watchdog.
pub const LAUNCH_SECONDS: f64 = 0.08;

/// Some 30 ms for one core.
const FIRST_LAUNCH_PATHS: u64 = 1 << 14;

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
}

impl Pace {
    pub fn new(limit: Option<u64>) -> Self {
        Self { paths: 0.0, seconds: 0.0, ceiling: FIRST_LAUNCH_PATHS, limit: limit.unwrap_or(u64::MAX) }
    }

    pub fn record(&mut self, paths: u64, seconds: f64) {
        const MEMORY_SECONDS: f64 = 0.25;
        let kept = MEMORY_SECONDS / (MEMORY_SECONDS + seconds);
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
        let by_time = if self.seconds > 0.0 { (self.rate() * LAUNCH_SECONDS) as u64 } else { u64::MAX };
        by_time.min(self.ceiling).min(self.limit).max(1)
    }

    /// Whether `other` is at least twice as fast.
    pub fn is_slow_beside(&self, other: &Pace) -> bool {
        self.seconds > 0.0 && 2.0 * self.rate() <= other.rate()
    }
}
