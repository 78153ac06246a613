//! This machine's devices: the worker process on each, and the record of cards that are quarantined.

pub mod driver;
pub mod health;
pub mod pool;
