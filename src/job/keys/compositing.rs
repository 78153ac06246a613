//! The keys for a compositor: passes, light groups, transparency and the clamp.

use super::shape::{Key, Shape, key};
use crate::job::model::{
    Compositing, ExrCompression, Job, MAX_CRYPTOMATTE_LEVELS, Mist, OTHER_LIGHT, OutputFormat, Pass,
};
use crate::job::syntax::{Node, Problem, quote};
use crate::scene::settings::LightGroup;

pub const MAX_LIGHT_GROUPS: usize = 16;
/// It keeps a channel's name within the 31 bytes that every reader of EXR takes.
const LONGEST_GROUP_NAME: usize = 23;

const NAMES: Shape = Shape::AnyNumber(&Shape::Name);

pub const PASSES: Key = key(
    "passes",
    Shape::Either(&[Shape::Choice(&["all", "none"]), Shape::AnyNumber(&Shape::Choice(&Pass::WORDS))]),
    "[depth, cryptomatte_object]",
    "Layers to write beside the image in an EXR. Default: none.",
);
pub const LIGHT_GROUPS: Key = key(
    "light_groups",
    Shape::AnyNumber(&Shape::Map(GROUP)),
    "[{name: sky, environment: true}]",
    "Sets of lights that each get a layer of the EXR.",
);
pub const CRYPTOMATTE_LEVELS: Key = key(
    "cryptomatte_levels",
    Shape::Integer(2, MAX_CRYPTOMATTE_LEVELS as u64),
    "8",
    "How many ids a Cryptomatte holds for each pixel; an even number. Default: 6.",
);
pub const TRANSPARENT: Key =
    key("transparent", Shape::Bool, "true", "Hide the environment from the camera, and write alpha. Default: false.");
pub const HOLDOUTS: Key = key("holdouts", NAMES, "[ground]", "Objects that the camera sees as transparent holes.");
pub const ALPHA_THRESHOLD: Key = key(
    "alpha_threshold",
    Shape::Number(0.0, 1.0),
    "0.1",
    "Depth, position and motion are those of the first surface with at least this alpha. Default: 0.5.",
);

pub const MIST: Key = key(
    "mist",
    Shape::Map(&[
        key("start", Shape::Number(0.0, 1e9), "2", "The distance from the camera at which it begins. Default: 5."),
        key("depth", Shape::Number(0.0, 1e9), "100", "How much further on it reaches 1. Default: 25."),
        key("power", Shape::Number(0.01, 100.0), "1", "The power by which it rises. Default: 2."),
    ]),
    "{start: 2, depth: 100}",
    "What the mist pass shows.",
);

pub const CLAMP: Key = key(
    "clamp",
    Shape::Either(&[Shape::Choice(&["none"]), Shape::Number(1e-6, 1e12)]),
    "10",
    "The most radiance that one bounce of indirect light may add to a sample. It removes fireflies, and some light. \
     Default: none.",
);

const GROUP: &[Key] = &[
    key("name", Shape::Name, "key", "Its layer is called light_NAME. Required."),
    key("lights", NAMES, "[Sun, Bulb*]", "Lights and glowing objects, by name; * stands for any run of characters."),
    key("materials", NAMES, "[Neon]", "Glowing materials, by name."),
    key("environment", Shape::Bool, "true", "Whether the environment is in the group. Default: false."),
];

/// `job` has its outputs and their settings already.
pub(super) fn read(root: &Node, job: &Job) -> Result<Compositing, Problem> {
    let words = names(root, PASSES.name);
    let is_named = |pass: &Pass| words.iter().any(|word| word == pass.word() || (word == "all" && pass.is_basic()));
    let default = Compositing::default();
    let read = Compositing {
        passes: Pass::ALL.into_iter().filter(is_named).collect(),
        light_groups: root.get(LIGHT_GROUPS.name).map(light_groups).transpose()?.unwrap_or_default(),
        cryptomatte_levels: root.integer(CRYPTOMATTE_LEVELS.name).unwrap_or(default.cryptomatte_levels),
        transparent: root.flag(TRANSPARENT.name).unwrap_or(default.transparent),
        holdouts: names(root, HOLDOUTS.name),
        has_catchers: job.shot.ground.as_ref().is_some_and(|ground| ground.catches_shadows),
        mist: root.get(MIST.name).map_or(default.mist, |node| Mist {
            start: node.number("start").unwrap_or(default.mist.start),
            depth: node.number("depth").unwrap_or(default.mist.depth),
            power: node.number("power").unwrap_or(default.mist.power),
        }),
        alpha_threshold: root.number(ALPHA_THRESHOLD.name).unwrap_or(default.alpha_threshold),
        clamp: root.number(CLAMP.name),
        ..default
    };
    let problem = |key: &str, message: String| Err(root.get(key).unwrap_or(root).problem(message));
    if read.cryptomatte_levels % 2 == 1 {
        let message = format!("`cryptomatte_levels` must be even; try {}", read.cryptomatte_levels + 1);
        return problem(CRYPTOMATTE_LEVELS.name, message);
    }
    if job.outputs.iter().any(|output| output.format == OutputFormat::Exr) {
        let compression = job.files.exr_compression;
        if let Some(pass) = read.passes.iter().find(|&&pass| spoils(compression, job.files.exr_half, pass)) {
            let (compression, pass) = (compression.word(), pass.word());
            return problem(PASSES.name, format!("`exr.compression: {compression}` would spoil `{pass}`; use `zip`"));
        }
        return Ok(read);
    }
    // `--output look.png` is a fair way to see a job that has layers.
    let is_override = |key| root.get(key).is_some_and(Node::is_override);
    let asked = [(PASSES.name, !read.passes.is_empty()), (LIGHT_GROUPS.name, !read.light_groups.is_empty())];
    match asked.into_iter().find(|&(key, is_asked)| is_asked && (is_override(key) || !is_override("output"))) {
        Some((key, _)) => problem(key, format!("`{key}` are layers of an EXR, and no `output` is one; add an .exr")),
        None => Ok(read),
    }
}

/// PXR24 rounds every float. DWA is lossy for any channel called R, G, B or Y, whatever it holds. B44 leaves
/// floats alone, and keeps 6 bits of the differences in a block of halves, which ruins one that holds both signs.
pub fn spoils(compression: ExrCompression, is_half: bool, pass: Pass) -> bool {
    let is_dwa = matches!(compression, ExrCompression::Dwaa | ExrCompression::Dwab);
    let is_b44 = matches!(compression, ExrCompression::B44 | ExrCompression::B44a);
    match pass {
        Pass::CryptomatteObject | Pass::CryptomatteMaterial => is_dwa || compression == ExrCompression::Pxr24,
        Pass::Normal | Pass::DenoisingNormal => is_dwa || (is_b44 && is_half),
        Pass::Aovs | Pass::Position | Pass::Vector | Pass::Variance | Pass::SampleCount => is_dwa,
        _ => false,
    }
}

fn names(node: &Node, key: &str) -> Vec<String> {
    node.list(key).iter().filter_map(Node::as_text).map(String::from).collect()
}

fn names_a_layer(name: &str) -> bool {
    name.len() <= LONGEST_GROUP_NAME && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

pub fn is_group_name(name: &str) -> bool {
    names_a_layer(name) && !name.eq_ignore_ascii_case(OTHER_LIGHT)
}

fn light_groups(list: &Node) -> Result<Vec<LightGroup>, Problem> {
    if list.items().len() > MAX_LIGHT_GROUPS {
        return Err(list.problem(format!("a job may have at most {MAX_LIGHT_GROUPS} light groups; join some")));
    }
    let mut groups: Vec<LightGroup> = Vec::new();
    for node in list.items() {
        let name = node.text("name").ok_or_else(|| node.problem("a light group needs a `name`, such as `key`"))?;
        let refuse = |why: &str| Err(node.problem(format!("the light group {} {why}", quote(name))));
        if !names_a_layer(name) {
            return refuse(&format!("names a layer, so use up to {LONGEST_GROUP_NAME} of A-Z, a-z, 0-9 and _"));
        }
        if name.eq_ignore_ascii_case(OTHER_LIGHT) {
            return refuse("is the one for the light that is in no other; give yours another name");
        }
        if groups.iter().any(|group| group.name.eq_ignore_ascii_case(name)) {
            return refuse("is there twice; join the two, or rename one");
        }
        let (lights, materials) = (names(node, "lights"), names(node, "materials"));
        let environment = node.flag("environment").unwrap_or(false);
        if lights.is_empty() && materials.is_empty() && !environment {
            return refuse("is empty; give it `lights`, `materials` or `environment: true`");
        }
        groups.push(LightGroup { name: name.into(), lights, materials, environment });
    }
    Ok(groups)
}
