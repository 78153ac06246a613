//! Many jobs and many machines.

mod monitoring;
mod openjd;
mod shards;
mod slurm;
mod spool;
