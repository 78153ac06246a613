//! A material from a MaterialX file, which takes the place of materials in a scene of any format.

use std::path::PathBuf;

use serde_json::Value;

use super::{Image, Shared};
use crate::export;
use crate::scene::Notice;

#[derive(Debug, PartialEq)]
pub struct Look {
    /// As messages have it.
    pub name: String,
    pub tree: Value,
    pub records: Vec<export::Image>,
    /// One for each record.
    pub images: Vec<Shared<Image>>,
    pub notices: Vec<Notice>,
    /// The hash of its file and its images.
    pub content: blake3::Hash,
    pub dependencies: Vec<PathBuf>,
}
