//! Tests through the real binary. They are one crate, so that they link once.

mod adaptive;
mod camera;
mod commands;
mod cuda;
mod denoise;
mod disk_faults;
mod files;
mod install;
mod kernels;
mod layers;
mod light_transport;
mod materials;
mod monitoring;
mod openjd;
mod outputs;
mod passes;
mod recovery;
mod resume;
mod shards;
mod slurm;
mod spool;
mod stand_in;
mod support;
mod upgrade;
mod workers;
