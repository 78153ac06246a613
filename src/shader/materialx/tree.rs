//! A flattened material, as an export holds it.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Tree {
    /// Each comes after those that feed it.
    pub nodes: Vec<TreeNode>,
    /// For each image that a node names, its index among the frame's, or `None` if it is missing.
    pub images: Vec<Option<u32>>,
    /// For a `surface` that is no part of a shading model.
    pub is_thin_walled: bool,
    pub surface: Option<Source>,
    pub backsurface: Option<Source>,
    pub displacement: Option<Source>,
    pub volume: Option<Source>,
}

#[derive(Debug, Deserialize)]
pub struct TreeNode {
    /// Its category, such as `noise3d`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The type of its first output.
    pub result: String,
    pub inputs: BTreeMap<String, Source>,
    /// If it only passes on an input of a shading model, that input's name.
    pub parameter: Option<String>,
    pub image: Option<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Source {
    Numbers(Vec<f32>),
    Text(String),
    Output { node: usize, output: String },
}
