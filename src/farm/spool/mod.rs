//! The spool: a queue of jobs in a plain folder, which any number of runners on any number of machines share.
//!
//! ```text
//! shot.yaml            a manifest that was dropped in. Its name is its id
//! tickets/ID.json      what to render and how far it has come. Only the holder of the lock rewrites it
//! tickets/ID.lock      held while a runner has the job, and freed by the kernel if the runner dies
//! tickets/ID.lease     touched meanwhile, for machines that cannot see the lock
//! tickets/ID.cancel    asks the holder to give the job up, and names the runs that it is meant for
//! tickets/ID.hold      keeps runners off it
//! tickets/ID.priority  in place of the ticket's own
//! tickets/.forgotten   the highest number that a forgotten job had
//! forgotten/           the dropped manifests of forgotten jobs
//! logs/ID.log
//! ```

mod add;
mod cancel;
mod clash;
mod forget;
mod inbox;
mod orders;
mod overview;
mod runner;
mod store;
mod ticket;

pub use self::overview::{FrameCounts, JobOverview, Overview};
pub use self::runner::{Policy, Runner};
pub use self::store::{Entry, Spool};
pub use self::ticket::{State, Ticket};
