//! The keys for a `.blend` or a stage, and the one that decides what becomes of a scene that cannot be rendered in full.

use super::shape::{Key, Shape, key};
use crate::export::{Application, Options, StageOptions, Variant};
use crate::job::syntax::{Node, Problem};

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
pub const VARIANTS: Key = key(
    "variants",
    Shape::AnyNumber(&Shape::Map(VARIANT)),
    "[{prim: /World/Car, set: paint, variant: red}]",
    "The variants to choose on a USD stage, in order. Default: the stage's own.",
);
pub const RENDER_SETTINGS: Key = key(
    "render_settings",
    Shape::Name,
    "/Render/Final",
    "The path of a stage's RenderSettings. Default: the one that it names, else the first under /Render.",
);
pub const MASK: Key = key(
    "mask",
    Shape::OneOrMore(&Shape::Name),
    "[/World/Car, /World/Lights]",
    "The prims of a stage to load, with all that they hold and refer to. Default: all.",
);
pub const SUBDIVISION_LEVEL: Key = key(
    "subdivision_level",
    Shape::Integer(0, 8),
    "3",
    "How often a stage's subdivision surfaces are halved. Default: from 4 for a small cage to 0 for a huge one.",
);
pub const EXPORT_TIMEOUT: Key = key(
    "export_timeout",
    Shape::Duration,
    "3h",
    "How long Blender or USD may work on one frame before it is taken to have hung. Default: 1h.",
);
pub const UNSUPPORTED: Key = key(
    "unsupported",
    Shape::Choice(&["warn", "error"]),
    "error",
    "Whether what tilefarm leaves out of a scene, or approximates, gives a warning or stops the job. Default: warn.",
);

const VARIANT: &[Key] = &[
    key("prim", Shape::Name, "/World/Car", "The path of the prim. Default: every prim that has the set."),
    key("set", Shape::Name, "paint", "The name of the variant set. Required."),
    key("variant", Shape::Name, "red", "The variant to choose. Required."),
];

pub fn options(root: &Node) -> Result<Options, Problem> {
    let text = |node: &Node, key: &str| node.text(key).map(String::from);
    let list = |key: Key| root.list(key.name).iter();
    let variant = |node: &Node| match (text(node, "set"), text(node, "variant")) {
        (Some(set), Some(variant)) => Ok(Variant { prim: text(node, "prim"), set, variant }),
        _ => Err(node.problem("a choice needs its `set` and its `variant`, as in `{set: paint, variant: red}`")),
    };
    let mut mask: Vec<_> = list(MASK).filter_map(Node::as_text).map(String::from).collect();
    mask.extend(text(root, "camera").filter(|path| !mask.is_empty() && path.starts_with('/')));
    Ok(Options {
        scene: text(root, BLENDER_SCENE.name),
        view_layer: text(root, VIEW_LAYER.name),
        trust_scripts: root.flag(TRUST_SCRIPTS.name).unwrap_or(false),
        stage: StageOptions {
            variants: list(VARIANTS).map(variant).collect::<Result<_, _>>()?,
            mask,
            render_settings: text(root, RENDER_SETTINGS.name),
        },
        ..Options::default()
    })
}

/// Refuses the keys that mean nothing for a scene of this application, or of none.
pub fn refuse_strays(root: &Node, application: Option<Application>) -> Result<(), Problem> {
    let owners = [
        (Application::Blender, "a .blend", &[BLENDER_SCENE, VIEW_LAYER][..]),
        (Application::Usd, "a USD stage", &[VARIANTS, RENDER_SETTINGS, MASK, SUBDIVISION_LEVEL]),
    ];
    for (_, owner, keys) in owners.into_iter().filter(|(own, ..)| Some(*own) != application) {
        if let Some((node, key)) = keys.iter().find_map(|key| Some((root.get(key.name)?, key.name))) {
            return Err(node.problem(format!("`{key}` is for {owner}; remove it")));
        }
    }
    Ok(())
}
