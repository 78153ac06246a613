//! Tests through the real binary. They are one crate, so that they link once.

mod blender;
mod data_sets;
mod farm;
mod faults;
mod interface;
mod layers;
mod pictures;
mod saved_work;
mod snapshots;
mod stand_in;
mod support;
mod usd;
