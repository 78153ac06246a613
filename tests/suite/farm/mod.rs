//! Many jobs and many machines.

mod flags;
mod monitoring;
mod movie;
mod night;
mod openjd;
mod pre_roll;
mod shards;
mod slurm;
mod spool;
mod spool_line;
mod spool_orders;
mod spool_storage;
