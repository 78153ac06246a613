//! Tests through the real binary. They are one crate, so that they link once.

mod kernels;
mod materials;

// Until every helper has a user.
mod recovery;
mod resume;
#[allow(dead_code)]
mod support;
