//! The spool: a queue of jobs in a plain folder, which any number of runners on any number of machines share.
//!
//! ```text
//! shot.yaml            a manifest that was dropped in. Its name is its id
//! tickets/ID.json      what to render and how far it has come. Only the holder of the lock rewrites it
//! tickets/ID.lock      held while a runner has the job, and freed by the kernel if the runner dies
//! tickets/ID.cancel    asks the holder to give the job up
//! logs/ID.log
//! ```

mod add;
mod clash;
mod hook;
mod inbox;
mod log;
mod overview;
mod runner;
mod store;
mod ticket;

pub use self::overview::{JobOverview, Overview};
pub use self::runner::{Policy, Runner};
pub use self::store::{Entry, Spool};
pub use self::ticket::{State, Ticket};
