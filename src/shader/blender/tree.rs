//! A Blender node tree, as an export holds it. Names are those of Blender's Python API.

use serde::Deserialize;
use serde_json::{Map, Value};

/// A material's, a light's or a world's tree, with every group that it uses at any depth.
#[derive(Clone, Debug, Deserialize)]
pub struct Trees {
    #[serde(flatten)]
    pub top: Tree,
    #[serde(default)]
    pub groups: Vec<Tree>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Tree {
    pub nodes: Vec<TreeNode>,
    /// The node that Cycles takes for its output.
    pub output: Option<usize>,
    /// Its AOV Output nodes.
    #[serde(default)]
    pub aovs: Vec<usize>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct TreeNode {
    pub name: String,
    /// Its `bl_idname`.
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub mute: bool,
    #[serde(default)]
    pub properties: Map<String, Value>,
    /// Only those that are enabled, and likewise its outputs.
    #[serde(default)]
    pub inputs: Vec<Socket>,
    #[serde(default)]
    pub outputs: Vec<Socket>,
    /// If it is muted, each input that it passes to an output.
    #[serde(default)]
    pub internal_links: Vec<[usize; 2]>,
    /// For a group node, an index into `Trees::groups`.
    pub group: Option<usize>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Socket {
    pub identifier: String,
    #[serde(rename = "type")]
    pub kind: SocketType,
    /// Its `default_value`.
    #[serde(default)]
    pub value: Value,
    /// The node and the output that feed an input, unless the link is muted or not valid.
    pub link: Option<[usize; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum SocketType {
    Value,
    Int,
    Boolean,
    Vector,
    Rgba,
    Shader,
    #[serde(other)]
    Other,
}
