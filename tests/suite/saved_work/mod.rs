//! The rule of docs/saved-work.md: what may remove samples or replace frames, and what exit 0 vouches for.

mod clean;
mod disk;
mod frames;
mod model;
mod samples;
