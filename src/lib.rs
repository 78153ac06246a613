//! A headless GPU path tracer for render nodes.
//!
//! Data flows one way, down the list of modules: each imports only from those above it.

// Until the command line reaches every module.
#![allow(dead_code, unused_imports)]

mod storage;

mod job;

mod scene;

mod film;

mod kernel;

mod pack;

mod device;

mod worker;

mod checkpoint;

mod output;

mod node;

mod cli;
