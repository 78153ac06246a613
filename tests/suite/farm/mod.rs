//! Many jobs and many machines.

mod flags;
mod monitoring;
mod openjd;
mod pre_roll;
mod shards;
mod slurm;
mod spool;
mod spool_line;
mod spool_storage;
