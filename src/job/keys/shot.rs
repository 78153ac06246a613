//! The keys that make a shot of bare models: which files, placed how, and the lights, ground and looks to add.

use std::collections::HashMap;

use super::shape::{COLOR, FRACTION, Key, LENGTH, PLACE, Shape, key};
use super::{external, lights, optics, rays};
use crate::job::model::{ExternalKind, Model};
use crate::job::paths::{Folders, has_extension};
use crate::job::syntax::{Node, Problem};
use crate::scene::settings::{Ground, LookSetting, MaterialOverride, Naming, SceneFile, Selection, Shot};

const ALBEDO: Shape = Shape::Vector(3, 0.0, 1.0);

pub const SCENE: Key = key(
    "scene",
    Shape::OneOrMore(&Shape::Either(&[Shape::Path, Shape::Map(FILE)])),
    "kitchen.gltf",
    "The scene file, or a list of files to put together. A .blend or a stage brings its own defaults. \
     It is required, unless there are `models`.",
);
pub const UP_AXIS: Key = key(
    "up_axis",
    Shape::Choice(&["y", "z"]),
    "z",
    "The axis that points up in the scene's files. Default: y, or that of a .blend or a stage.",
);
pub const GLTF_SCENE: Key =
    key("gltf_scene", Shape::Name, "Night", "One of a glTF file's scenes, by name or number. Default: the file's own.");
pub const CLIP: Key = key(
    "clip",
    Shape::AnyNumber(&Shape::Name),
    "Walk",
    "The glTF animations to play, by name or number. Default: each one that does not clash with an earlier one.",
);
pub const VARIANT: Key = key("variant", Shape::Name, "Navy", "A glTF material variant, by name or number.");
pub const IGNORE_EXTENSIONS: Key = key(
    "ignore_extensions",
    Shape::AnyNumber(&Shape::Name),
    "KHR_materials_dispersion",
    "Unsupported glTF extensions to render without, even though a file requires them. \"*\" is all of those.",
);
pub const NORMALIZE: Key = key(
    "normalize",
    Shape::Bool,
    "true",
    "Centres a file on the origin and scales its longest side to 1, before it is placed. Default: false.",
);
pub const OWN_LIGHTS: Key =
    key("own_lights", Shape::Bool, "false", "Whether a file keeps its suns, points and spots. Default: true.");
pub const FOR_GLTF: [Key; 4] = [GLTF_SCENE, CLIP, VARIANT, IGNORE_EXTENSIONS];
/// The keys of a file that may stand at the top of the manifest, for its only file or for each of its models.
pub const OF_ONE_FILE: [Key; 6] = [GLTF_SCENE, CLIP, VARIANT, IGNORE_EXTENSIONS, NORMALIZE, OWN_LIGHTS];
pub const MISSING_TEXTURES: Key = key(
    "missing_textures",
    Shape::Choice(&["error", "skip"]),
    "skip",
    "Whether a missing texture or MTL file stops the job, or is left out with a warning. Default: error.",
);
pub const GROUND: Key = key(
    "ground",
    Shape::Either(&[Shape::Bool, Shape::Map(GROUND_KEYS)]),
    "true",
    "A level plane under the scene. Default: false.",
);
pub const MATERIALS: Key = key(
    "materials",
    Shape::AnyNumber(&Shape::Map(MATERIAL)),
    "[{name: Paint, color: [0.8, 0.1, 0.1]}]",
    "Changes to materials, by name.",
);
pub const TURNTABLE: Key = key(
    "turntable",
    Shape::Either(&[Shape::Bool, Shape::Map(TURN)]),
    "{frames: 48}",
    "Spins the scene's meshes about the vertical, while cameras, lights and the ground stay. Default: false.",
);

const TURN: &[Key] = &[key("frames", Shape::Integer(1, 1_000_000), "48", "The frames in one turn. Default: 96.")];

pub const FILE: &[Key] = &[
    key("file", Shape::Path, "chair.obj", "A glTF, GLB, OBJ, PLY or STL file. Required."),
    key("position", PLACE, "[1, 0, 0]", "Where the file's origin goes. Default: the origin."),
    key("rotation", Shape::Vector(3, -1e6, 1e6), "[0, 90, 0]", "Degrees about X, then Y, then Z."),
    key(
        "scale",
        Shape::Either(&[Shape::Number(-1e9, 1e9), Shape::Vector(3, -1e9, 1e9)]),
        "0.001",
        "One factor, or one for each axis. Default: 1.",
    ),
    key("name", Shape::Name, "left", "What mattes and labels call this copy. Default: its objects' own names."),
    key(
        "parts",
        Shape::Bool,
        "true",
        "With a name, each object keeps a matte of its own, NAME/OBJECT. Default: false.",
    ),
    key("category", Shape::Name, "chair", "With a name, what labels class it as. Default: the stem of the file."),
    NORMALIZE,
    OWN_LIGHTS,
    UP_AXIS,
    GLTF_SCENE,
    CLIP,
    VARIANT,
    IGNORE_EXTENSIONS,
];

const GROUND_KEYS: &[Key] = &[
    key("height", Shape::Number(-1e8, 1e8), "0", "Its Y. Default: that of the scene's lowest point."),
    key("size", LENGTH, "10", "The side of the square. Default: 200 times the scene's radius."),
    key("color", ALBEDO, "[0.2, 0.2, 0.2]", "Its base colour. Default: [0.5, 0.5, 0.5]."),
    key("roughness", FRACTION, "0.2", "From 0, polished, to 1. Default: 0.8."),
    key("shadow_catcher", Shape::Bool, "true", "Show only the shadows that fall on it. Default: false."),
];

const MATERIAL: &[Key] = &[
    key("name", Shape::Name, "Paint", "The materials to change; * stands for any run of characters. Required."),
    key("color", ALBEDO, "[0.8, 0.1, 0.1]", "The base colour."),
    key("emission", COLOR, "[5, 4, 3]", "The radiance emitted."),
    key("alpha", FRACTION, "0.5", "The share of rays that the surface stops."),
    key("metallic", FRACTION, "1", "From 0, a dielectric, to 1, a metal."),
    key("roughness", FRACTION, "0.2", "From 0, polished, to 1."),
    key("specular", FRACTION, "0", "The weight of a dielectric's reflection."),
    key("ior", Shape::Number(1.0, 1000.0), "1.33", "The index of refraction."),
    key("transmission", FRACTION, "1", "At 1, it is solid glass."),
    key("clearcoat", FRACTION, "1", "The weight of a polished coat."),
    key("priority", Shape::Integer(0, 100), "1", "Where solids overlap, the one with the highest fills the space."),
    key(
        "materialx",
        Shape::Either(&[Shape::Path, Shape::Map(LOOK)]),
        "brass.mtlx",
        "A MaterialX file, or an export of one, whose material takes their place.",
    ),
];

const LOOK: &[Key] = &[
    key("file", Shape::Path, "metals.mtlx", "The file or the export. Required."),
    key("material", Shape::Name, "Brass", "One of its materials. Default: its only one."),
];

pub(super) fn read(root: &Node, model: Option<&Model>, folders: &Folders) -> Result<Shot, Problem> {
    let scene = root.get("scene").ok_or_else(|| root.problem("`scene` is missing; add `scene: FILE.gltf`"))?;
    let list = |key| root.list(key).iter();
    let suits_every_file = |node: &Node, name: &str| {
        name == OWN_LIGHTS.name || (name == IGNORE_EXTENSIONS.name && node.as_text() == Some("*"))
    };
    let mut given = OF_ONE_FILE.into_iter().filter_map(|key| Some((root.get(key.name)?, key.name)));
    let stray = given.find(|(node, name)| !suits_every_file(node, name));
    if let Some((node, name)) = stray.filter(|_| scene.items().len() > 1) {
        return Err(node.problem(format!("with several files, put `{name}` beside the `file` that it is for")));
    }
    let mut shot = Shot {
        files: files(root, model, folders)?,
        surrounds_model: model.is_some() && scene.items().len() > 1,
        lights: Vec::new(),
        ground: root.switched_on(GROUND.name).map(ground),
        materials: list("materials").map(|node| material(node, folders)).collect::<Result<_, _>>()?,
        turntable: root.switched_on(TURNTABLE.name).map(|node| node.integer("frames").unwrap_or(96)),
        skips_missing_textures: root.text(MISSING_TEXTURES.name) == Some("skip"),
        objects: list(rays::OBJECTS.name).map(rays::object).collect::<Result<_, _>>()?,
        file_lights: list(lights::FILE_LIGHTS.name).map(lights::read_override).collect::<Result<_, _>>()?,
        environment_hidden_from: root.get("environment").and_then(rays::hidden_from).unwrap_or_default(),
        clipping: optics::clipping(root)?,
        is_pinhole: root.flag(optics::DEPTH_OF_FIELD.name) == Some(false),
        is_external: false,
        subdivision_level: root.integer(external::SUBDIVISION_LEVEL.name),
    };
    shot.is_external = shot.files.iter().any(|file| ExternalKind::of(&file.path).is_some());
    let up = shot.up_axis();
    shot.lights = list("lights").enumerate().map(|light| lights::read(light, up)).collect::<Result<_, _>>()?;
    if let Some(model) = model {
        keep_apart(&mut shot, model);
    }
    Ok(shot)
}

/// A model may happen to be called as the ground is, or a light, or a file round it. It must not share their matte.
fn keep_apart(shot: &mut Shot, model: &Model) {
    let own = Naming::Whole(model.name.clone());
    let is_taken =
        shot.added_names().any(|name| name == model.name) || shot.files[1..].iter().any(|it| it.naming == own);
    if is_taken && shot.files[0].naming == own {
        shot.files[0].naming = Naming::Whole(Naming::Numbered(2).of(&model.name));
    }
}

fn files(root: &Node, model: Option<&Model>, folders: &Folders) -> Result<Vec<SceneFile>, Problem> {
    let read = |(place, node)| file(node, root, model.filter(|_| place == 0), folders);
    let mut files = root.list(SCENE.name).iter().enumerate().map(read).collect::<Result<Vec<_>, _>>()?;
    // In any other job they share their mattes, as its finished frames may have them.
    if model.is_some() || !root.list("views").is_empty() {
        let mut copies = HashMap::new();
        for file in files.iter_mut().filter(|file| file.naming == Naming::AsInFile) {
            let copy = *copies.entry(file.path.clone()).and_modify(|count| *count += 1).or_insert(1);
            file.naming = if copy > 1 { Naming::Numbered(copy) } else { Naming::AsInFile };
        }
    }
    Ok(files)
}

/// `model` is that of the job, if this entry is it.
fn file(node: &Node, root: &Node, model: Option<&Model>, folders: &Folders) -> Result<SceneFile, Problem> {
    let path = node.text_or_key("file");
    let path = path.ok_or_else(|| node.problem("this entry needs a `file`"))?;
    if folders.needs_files
        && model.is_none()
        && ExternalKind::of(&folders.path(path)).is_none()
        && folders.path(path).is_dir()
    {
        let cure = "name a file, or write `models` in place of `scene` to render each file in it";
        return Err(path.problem(format!("cannot read {}: it is a folder; {cure}", folders.path(path).display())));
    }
    let default = SceneFile::of(folders.file(path)?);
    let naming = match node.text("name").or(model.map(|model| model.name.as_str())) {
        Some(name) if node.flag("parts") == Some(true) => Naming::Parts(name.into()),
        Some(name) => Naming::Whole(name.into()),
        None => match ["parts", "category"].into_iter().find_map(|key| Some((key, node.switched_on(key)?))) {
            Some((key, stray)) => return Err(stray.problem(format!("`{key}` needs a `name` beside it"))),
            None => Naming::AsInFile,
        },
    };
    let inherited = |key: Key| node.get(key.name).or(root.get(key.name));
    let text = |node: &Node| node.as_text().unwrap_or_default().to_owned();
    let scale = node
        .precise_number("scale")
        .map(|factor| [factor; 3])
        .or(node.precise_vector("scale"))
        .unwrap_or(default.scale);
    if scale.iter().any(|&factor| factor as f32 == 0.0) {
        return Err(node.problem("a `scale` of 0 would squash the file flat; remove it, or give another"));
    }
    Ok(SceneFile {
        selection: Selection {
            scene: inherited(GLTF_SCENE).map(text),
            clips: inherited(CLIP).map(|clips| clips.items().iter().map(text).collect()),
            variant: inherited(VARIANT).map(text),
            ignored_extensions: inherited(IGNORE_EXTENSIONS).into_iter().flat_map(Node::items).map(text).collect(),
        },
        is_z_up: inherited(UP_AXIS).and_then(Node::as_text) == Some("z"),
        scale,
        rotation: node.precise_vector("rotation").unwrap_or(default.rotation),
        position: node.precise_vector("position").unwrap_or(default.position),
        is_normalized: node.flag(NORMALIZE.name).or(root.flag(NORMALIZE.name)).unwrap_or(false),
        keeps_lights: node.flag(OWN_LIGHTS.name).or(root.flag(OWN_LIGHTS.name)).unwrap_or(true),
        must_draw: model.is_some(),
        naming,
        category: node.text("category").map(String::from),
        ..default
    })
}

fn ground(node: &Node) -> Ground {
    Ground {
        height: node.precise_number("height"),
        size: node.number("size"),
        color: node.vector("color").unwrap_or([0.5; 3]),
        roughness: node.number("roughness").unwrap_or(0.8),
        catches_shadows: node.flag("shadow_catcher").unwrap_or(false),
    }
}

fn material(node: &Node, folders: &Folders) -> Result<MaterialOverride, Problem> {
    let nameless = || node.problem("a change to a material needs its `name`, or `name: \"*\"` for all");
    Ok(MaterialOverride {
        name: node.text("name").ok_or_else(nameless)?.to_owned(),
        color: node.vector("color"),
        emission: node.vector("emission"),
        alpha: node.number("alpha"),
        metallic: node.number("metallic"),
        roughness: node.number("roughness"),
        specular: node.number("specular"),
        ior: node.number("ior"),
        transmission: node.number("transmission"),
        clearcoat: node.number("clearcoat"),
        priority: node.integer("priority"),
        materialx: node.get("materialx").map(|node| look(node, folders)).transpose()?,
    })
}

fn look(node: &Node, folders: &Folders) -> Result<LookSetting, Problem> {
    let path = node.text_or_key("file").ok_or_else(|| node.problem("this needs a `file`"))?;
    let file = folders.file(path)?;
    if !has_extension(&file, &["mtlx", "tfscene"]) {
        return Err(path.problem("`materialx` takes a .mtlx file, or a .tfscene that was exported from one"));
    }
    Ok(LookSetting { file, material: node.text("material").map(String::from) })
}
