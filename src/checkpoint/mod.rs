//! Tiles on disk.
//!
//! A checkpoint is a folder of immutable segments, and a segment is a row of records that each hold one tile with its
//! own checksum. A tile's newest sound record wins, so damage costs only the tiles that it touches.
//!
//! A frame's life: [`Checkpoint::claim`], [`Checkpoint::resume`], [`Checkpoint::save`] any number of times, and
//! [`Checkpoint::close`] once its outputs are written. Dropping a checkpoint lets go of the frame and keeps the files.
//! Only [`retention`] removes a checkpoint or a shard.

mod gather;
mod inventory;
mod names;
mod provenance;
mod read;
mod record;
mod release;
mod retention;
mod shards;
mod spec;
#[cfg(test)]
mod tests;
mod write;

pub use gather::{Tally, holder, inspect, is_saved, so_far, tallies};
pub use inventory::{SavedWork, inventory};
pub use names::{kept_export, saved_frames};
pub use release::OtherRelease;
pub use retention::{ImageFate, OldImage, Standing, Wants, fate_of_image};
pub use shards::{Merged, ShardError, merge_shards};
pub use spec::{Key, Spec};
pub use write::{Checkpoint, Claim, tidy};
