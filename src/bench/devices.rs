//! What the burn-in and the self-check share.

use std::time::Duration;

use crate::device::Device;

pub const HANG_TIMEOUT: Duration = Duration::from_secs(60);

/// Tests the devices side by side.
pub fn on_each_device<T: Send>(devices: &[Device], test: impl Fn(&Device) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let tests: Vec<_> = devices.iter().map(|device| scope.spawn(|| test(device))).collect();
        tests.into_iter().map(|test| test.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}
