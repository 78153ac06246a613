//! One run of a job: the loop that drives the scheduler, and the threads that prepare and write its frames.

pub mod context;
pub mod feeder;
pub mod run_loop;
pub mod stats;
pub mod window;
pub mod writer;
