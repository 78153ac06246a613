//! Where the frames of an export come from: a folder, or an exporter that is still at work.

use std::path::PathBuf;
use std::sync::Arc;

use crate::export::Frame;
use crate::scene::error::Result;

pub trait Frames: Send + Sync {
    /// It may block while the frame is exported. One frame is asked for many times in a row.
    fn frame(&self, number: i32) -> Result<Arc<Frame>>;

    /// The frame that stands for the whole shot in its summary. Every run of a job should give the same.
    fn first(&self) -> i32;

    /// Of the Blender that evaluated them, such as `[5, 0]`.
    fn version(&self) -> [u32; 2];

    /// The files whose content decides the frames.
    fn dependencies(&self) -> Vec<PathBuf>;
}
