//! The keys that decide which rays see what, and how far a path may go.

use super::compositing::CLAMP;
use super::shape::{FRACTION, Key, Shape, key};
use crate::job::model::{BounceLimits, PathSettings};
use crate::job::syntax::{Node, Problem};
use crate::scene::RayKinds;
use crate::scene::settings::ObjectOverride;

const KINDS: [(&str, RayKinds); 5] = [
    ("camera", RayKinds::CAMERA),
    ("shadow", RayKinds::SHADOW),
    ("diffuse", RayKinds::DIFFUSE),
    ("glossy", RayKinds::GLOSSY),
    ("transmission", RayKinds::TRANSMISSION),
];

pub const HIDDEN_FROM: Key = key(
    "hidden_from",
    Shape::AnyNumber(&Shape::Choice(&[KINDS[0].0, KINDS[1].0, KINDS[2].0, KINDS[3].0, KINDS[4].0])),
    "[camera, shadow]",
    "The kinds of ray that do not see it. Default: none.",
);

/// It casts no shadow in any case.
pub const ENVIRONMENT_HIDDEN_FROM: Key = key(
    HIDDEN_FROM.name,
    Shape::AnyNumber(&Shape::Choice(&[KINDS[0].0, KINDS[2].0, KINDS[3].0, KINDS[4].0])),
    "camera",
    "The kinds of ray to which it is black. Default: none.",
);

pub const OBJECTS: Key = key(
    "objects",
    Shape::AnyNumber(&Shape::Map(&[
        key("name", Shape::Name, "Ceiling", "The objects to change; * stands for any run of characters. Required."),
        HIDDEN_FROM,
    ])),
    "[{name: Ceiling, hidden_from: camera}]",
    "Hides objects from some kinds of ray, by name.",
);

pub const BOUNCES: Key = key(
    "bounces",
    Shape::Map(&[
        key("diffuse", SOME, "3", "A path ends once it has had so many diffuse reflections. Default: no limit."),
        key("glossy", SOME, "4", "Likewise for glossy and mirror reflections. Default: no limit."),
        key("transmission", SOME, "12", "Likewise for refraction and translucency. Default: no limit."),
        key("volume", SOME, "2", "Likewise for scattering in volumes. Default: no limit."),
        key(
            "transparent",
            Shape::Integer(0, BounceLimits::MOST as u64),
            "8",
            "How many thin clear panes and holes in cutouts a path may pass. They count for no other limit. \
             Default: no limit.",
        ),
    ]),
    "{diffuse: 3}",
    "Limits on each kind of bounce, beside max_bounces.",
);

const SOME: Shape = Shape::Integer(1, BounceLimits::MOST as u64);

pub const CLAMP_DIRECT: Key = key(
    "clamp_direct",
    CLAMP.shape,
    "50",
    "As clamp, for light that is seen itself or has scattered once. Default: none.",
);

pub const FILTER_GLOSSY: Key = key(
    "filter_glossy",
    Shape::Number(0.0, 1e6),
    "1",
    "Blurs the glossy lobes of node graphs after a rough bounce, as Blender's Filter Glossy does. Default: 0.",
);

pub const CAUSTICS: Key = key(
    "caustics",
    Shape::Map(&[
        key("reflective", Shape::Bool, "false", "Whether a diffuse ray sees glossy reflection. Default: true."),
        key("refractive", Shape::Bool, "false", "Whether it sees refraction. Default: true."),
    ]),
    "{refractive: false}",
    "Which caustics the lobes of node graphs make.",
);

pub const TRANSPARENT_GLASS: Key = key(
    "transparent_glass",
    Shape::Either(&[Shape::Choice(&["none"]), FRACTION]),
    "0.1",
    "A transparent background shows through the glass of node graphs up to this roughness. Default: none.",
);

pub fn paths(root: &Node) -> PathSettings {
    let makes = |kind| root.get(CAUSTICS.name).and_then(|caustics| caustics.flag(kind)).unwrap_or(true);
    PathSettings {
        clamp_direct: root.number(CLAMP_DIRECT.name),
        filter_glossy: root.number(FILTER_GLOSSY.name).unwrap_or(0.0),
        reflective_caustics: makes("reflective"),
        refractive_caustics: makes("refractive"),
        transparent_glass: root.number(TRANSPARENT_GLASS.name),
    }
}

pub fn hidden_from(node: &Node) -> Option<RayKinds> {
    let words = node.get(HIDDEN_FROM.name)?.items();
    let named = KINDS.into_iter().filter(|(word, _)| words.iter().any(|it| it.as_text() == Some(word)));
    Some(named.fold(RayKinds::NONE, |all, (_, kind)| all | kind))
}

pub fn object(node: &Node) -> Result<ObjectOverride, Problem> {
    let nameless = || node.problem("a change to an object needs its `name`, or `name: \"*\"` for all");
    let idle = || node.problem("this entry changes nothing; add `hidden_from`, such as `[camera, shadow]`");
    let name = node.text("name").ok_or_else(nameless)?.to_owned();
    Ok(ObjectOverride { name, hidden_from: hidden_from(node).ok_or_else(idle)? })
}

pub fn bounces(root: &Node) -> BounceLimits {
    let limit = |kind| root.get(BOUNCES.name)?.integer(kind);
    let [diffuse, glossy, transmission, transparent] = ["diffuse", "glossy", "transmission", "transparent"].map(limit);
    BounceLimits { diffuse, glossy, transmission, transparent, volume: limit("volume") }
}
