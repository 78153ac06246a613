//! Whether a job has a feature whose image some release has changed. Each answer errs towards yes.

pub mod geometry;
pub mod materials;
mod start;
#[cfg(test)]
mod tests;
