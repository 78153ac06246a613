//! Tests through the real binary. They are one crate, so that they link once.

mod disk_faults;
mod files;
mod kernels;
mod materials;
mod monitoring;
mod recovery;
mod resume;
mod shards;

// Until every helper has a user.
#[allow(dead_code)]
mod support;
