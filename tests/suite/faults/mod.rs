//! Faults of devices, disks and processes, and resuming after them.

mod compiling;
mod cuda;
mod disk_faults;
mod files;
mod integrity;
mod nvrtc;
mod recovery;
mod resume;
mod same_bits;
mod workers;
