//! The keys for a `.blend`, and the one that decides what becomes of a scene that cannot be rendered in full.

use super::shape::{Key, Shape, key};

pub const BLENDER_SCENE: Key =
    key("blender_scene", Shape::Name, "Night", "One of a .blend's scenes. Default: the one that it was saved in.");
pub const VIEW_LAYER: Key =
    key("view_layer", Shape::Name, "Foreground", "One of that scene's view layers. Default: the first that renders.");
pub const TRUST_SCRIPTS: Key = key(
    "trust_scripts",
    Shape::Bool,
    "true",
    "Lets the Python in a .blend run, as some drivers need. It can do all that you can. Default: false.",
);
pub const EXPORT_TIMEOUT: Key = key(
    "export_timeout",
    Shape::Duration,
    "3h",
    "How long Blender may work on one frame before it is taken to have hung. Default: 1h.",
);
pub const UNSUPPORTED: Key = key(
    "unsupported",
    Shape::Choice(&["warn", "error"]),
    "error",
    "Whether what tilefarm leaves out of a scene, or approximates, gives a warning or stops the job. Default: warn.",
);
