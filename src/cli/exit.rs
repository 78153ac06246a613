//! How a command ends.

use crate::node::{Failure, Status};

/// `main` prints the failure, if there is one.
pub type CommandResult = Result<Status, Failure>;

/// For `--help`.
pub const EXIT_CODES: &str = "\
Exit codes:
   0  every frame asked for is on disk
   2  bad arguments, manifest or scene; do not retry
  74  cannot write; retry once there is room
  75  stopped by a signal, or another run holds the remaining frames; run it again
  69  no usable device on this node; try another
   1  some frame cannot be rendered; the others are done";
