//! What a `.blend` says of its job.

mod format;
mod lacking;
mod output;
mod passes;
mod settings;
