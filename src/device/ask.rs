//! Asking a child process one question, under a timeout.

use std::io::{self, BufRead, BufReader, Write};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Fault;
use super::child::{self, Child};

/// Timeouts are counted in slices this long, so that time spent suspended is not held against a child.
const SLICE: Duration = Duration::from_millis(50);

/// Runs a child that [`answer`]s with one line.
pub(super) fn ask<T: DeserializeOwned>(
    subcommand: &str,
    environment: &[(&str, &str)],
    timeout: Duration,
) -> Result<T, Fault> {
    let broken = |error: io::Error| Fault::crash(format!("cannot ask the driver: {error}"));
    let mut child = Child::spawn(subcommand, environment).map_err(broken)?;
    let socket = child.socket();
    socket.set_read_timeout(Some(SLICE)).map_err(broken)?;
    let (mut reader, mut line) = (BufReader::new(&*socket), Vec::new());
    for _ in 0..=timeout.as_millis() / SLICE.as_millis() {
        match reader.read_until(b'\n', &mut line) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            _ => return serde_json::from_slice(&line).map_err(|_| child.post_mortem(false)),
        }
    }
    Err(Fault::hang(timeout))
}

/// The body of a child that was [`ask`]ed something.
pub(super) fn answer<T: Serialize>(find_out: impl FnOnce() -> T) -> io::Result<()> {
    let mut socket = child::attach()?;
    socket.write_all(format!("{}\n", serde_json::to_string(&find_out())?).as_bytes())
}
