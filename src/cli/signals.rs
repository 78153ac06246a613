//! Signals. SIGTERM, SIGINT, SIGUSR1 and SIGHUP all mean: save, and exit 75, within 4 s.

use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1};
use signal_hook::iterator::Signals;

use crate::node::{Failure, Status, Stop};

/// A node saves within 3 s. If it is stuck in a slow import or on a dead mount, the process ends all the same.
const GRACE: Duration = Duration::from_millis(3700);

/// A flag that the stop signals raise. A second signal changes nothing, since queues repeat them.
pub fn stop_on_signals() -> Result<Stop, Failure> {
    let wanted =
        [SIGTERM, SIGINT, SIGUSR1, SIGHUP].into_iter().filter(|&signal| signal != SIGHUP || !is_ignored(signal));
    let cannot = |error| Failure::new(Status::NoDevice, format!("cannot listen for signals: {error}"));
    let mut signals = Signals::new(wanted).map_err(cannot)?;
    let stop = Stop::default();
    let raised = stop.clone();
    let listen = move || {
        signals.forever().next();
        raised.request();
        crate::external::interrupt_all();
        std::thread::sleep(GRACE);
        signal_hook::low_level::exit(Status::Interrupted.exit_code().into());
    };
    std::thread::Builder::new().name("signals".into()).spawn(listen).map_err(cannot)?;
    Ok(stop)
}

/// Makes a write past `ulimit -f` an error, which is reported, and not the end of the process.
pub fn survive_file_size_limit() {
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
}

/// As `nohup` arranges.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: with no new action, `sigaction` only fills in `current`, for which all zeroes are valid.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}
