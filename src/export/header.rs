//! What an export says of its source as a whole.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Application;
use super::rna::Rna;

#[derive(Clone, Debug, Deserialize)]
pub struct Header {
    #[serde(default)]
    pub application: Application,
    pub application_version: String,
    pub source: File,
    pub options: Options,
    /// The scene and the view layer that were exported, of a `.blend`.
    #[serde(default)]
    pub scene: String,
    #[serde(default)]
    pub view_layer: String,
    /// The active camera, before any marker cuts.
    pub camera: Option<String>,
    /// As the source was saved, and without a `view`.
    pub settings: Settings,
    /// Whether an object or a material cuts a hole in the picture, which then needs alpha.
    #[serde(default)]
    pub has_holdouts: bool,
    /// Likewise for shadow catchers and volumes, which need channels of their own.
    #[serde(default)]
    pub has_catchers: bool,
    #[serde(default)]
    pub has_volumes: bool,
    /// Whether a later release of the application saved the source, so that some of it may be lost.
    #[serde(default)]
    pub is_from_later_release: bool,
    /// The source, and every file that any frame is known to use.
    pub files: Vec<File>,
    pub notices: Vec<Notice>,
}

/// What the exporter was asked for.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Options {
    pub scene: Option<String>,
    pub view_layer: Option<String>,
    pub trust_scripts: bool,
    #[serde(flatten)]
    pub stage: StageOptions,
    /// When it opens and closes, in frames from each frame. Equal times mean no blur, and `None` a `.blend`'s own.
    pub shutter: Option<[f64; 2]>,
    /// Whether every frame holds where things are a frame earlier and later, even if the source has no vector pass.
    pub neighbours: bool,
}

/// How a USD stage is opened.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct StageOptions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<Variant>,
    /// The paths of the prims to load, or none for all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mask: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub render_settings: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Variant {
    /// Without one, it is chosen on every prim that has the set.
    pub prim: Option<String>,
    pub set: String,
    pub variant: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// With `render`, `cycles`, `view_settings` and the like inside it.
    pub scene: Rna,
    pub view_layer: Rna,
    /// The view layer's `use_pass_` properties that are on, without that prefix.
    pub passes: Vec<String>,
    pub light_groups: Vec<String>,
    pub aovs: Vec<Aov>,
    /// The world's `mist_settings`.
    pub mist: Rna,
    /// How far the shutter is open, at even steps.
    pub shutter_curve: Option<Vec<f32>>,
    /// The view transform, as a table.
    pub view: Option<Value>,
}

/// A pass that materials write to.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Aov {
    pub name: String,
    /// Or else it is one number.
    pub is_color: bool,
}

/// A file that the exporter read or looked for.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct File {
    pub path: PathBuf,
    /// `None` if it was missing.
    pub hash: Option<String>,
    pub size: u64,
    pub kind: FileKind,
    /// What needs it, in words: "image `Bark`".
    pub user: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    Source,
    Library,
    Image,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Notice {
    pub kind: NoticeKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NoticeKind {
    Info,
    Warning,
    Unsupported,
    Missing,
}
