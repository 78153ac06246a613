//! What is asked of a scene, as plain data: every value is in range and every path is absolute.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::model::precision::{NEAR, reach};
pub use super::setup::{CameraSetting, EnvironmentSetting};
use super::views::Views;
use super::{LightVisibility, Look, RayKinds, UpAxis};
use crate::film::Resolution;

/// All that [`load`](super::load) needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// What errors call the place where these were set.
    pub origin: String,
    pub shot: Shot,
    pub light_units: LightUnits,
    pub camera: CameraSetting,
    /// In place of that, with the time in seconds that they all show.
    pub views: Option<(Arc<Views>, f64)>,
    /// Of the frame, in pixels.
    pub size: Resolution,
    pub depth_of_field: Option<DepthOfField>,
    pub motion_blur: Option<MotionBlur>,
    pub fps: f64,
    /// With `None`, a scene keeps its own, or gets a neutral one if it has no light at all.
    pub environment: Option<EnvironmentSetting>,
    /// Patterns of objects' names.
    pub holdouts: Vec<String>,
    /// A light belongs to the first that names it.
    pub light_groups: Vec<LightGroup>,
    /// Those that materials are to write.
    pub aovs: Vec<crate::export::Aov>,
    /// What was read for the `materialx` of each of the shot's material overrides.
    pub looks: Vec<Option<Arc<Look>>>,
}

/// The files, and what is added to them.
#[derive(Clone, Debug, PartialEq)]
pub struct Shot {
    pub files: Vec<SceneFile>,
    /// Whether the first file is a model that views frame, and the others only its surroundings.
    pub surrounds_model: bool,
    pub lights: Vec<ShotLight>,
    pub ground: Option<Ground>,
    /// Later ones win.
    pub materials: Vec<MaterialOverride>,
    /// The number of frames in which the files' meshes make one turn.
    pub turntable: Option<u32>,
    /// Whether a texture or an MTL file that is missing is left out, rather than refused.
    pub skips_missing_textures: bool,
    /// In both, later ones win.
    pub objects: Vec<ObjectOverride>,
    pub file_lights: Vec<LightOverride>,
    pub environment_hidden_from: RayKinds,
    /// In place of those of the camera's planes that are given.
    pub clipping: [Option<f32>; 2],
    /// Whether a camera's own depth of field is switched off.
    pub is_pinhole: bool,
    /// Whether its file is one that another program evaluates. Such a one is not stood upright: the world takes its axis.
    pub is_external: bool,
    /// Of a stage's subdivision surfaces. `None` leaves it to the size of each.
    pub subdivision_level: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ObjectOverride {
    /// `*` stands for any run of characters.
    pub name: String,
    pub hidden_from: RayKinds,
}

/// A change to the suns, points and spots that a source has.
#[derive(Clone, Debug, PartialEq)]
pub struct LightOverride {
    /// `*` stands for any run of characters.
    pub name: String,
    pub is_enabled: Option<bool>,
    /// Each replaces its own part of the light's power: that of its brightest channel, or the proportions.
    pub intensity: Option<f32>,
    pub color: Option<[f32; 3]>,
    /// Multiplies the power.
    pub scale: Option<f32>,
    /// For points and spots.
    pub radius: Option<f32>,
    /// For suns, in radians.
    pub angular_radius: Option<f32>,
    pub is_shown: Option<bool>,
    pub hidden_from: Option<RayKinds>,
}

/// A file is stood upright, normalised, scaled, rotated and moved, in that order.
#[derive(Clone, Debug, PartialEq)]
pub struct SceneFile {
    pub path: PathBuf,
    pub selection: Selection,
    pub is_z_up: bool,
    pub scale: [f64; 3],
    /// Degrees about X, then Y, then Z.
    pub rotation: [f64; 3],
    pub position: [f64; 3],
    /// Whether it is first centred, and scaled to a longest side of 1.
    pub is_normalized: bool,
    /// Its suns, points and spots.
    pub keeps_lights: bool,
    /// Whether it is refused if it has no surface.
    pub must_draw: bool,
    pub naming: Naming,
    /// What labels class its objects as.
    pub category: Option<String>,
}

/// What the objects of one copy of a file are called.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Naming {
    AsInFile,
    /// Each has this name, and so they share a matte.
    Whole(String),
    /// `NAME/OBJECT`.
    Parts(String),
    /// `OBJECT.N`, for the N-th copy.
    Numbered(usize),
}

impl Naming {
    pub fn of(&self, object: &str) -> String {
        match self {
            Naming::AsInFile => object.into(),
            Naming::Whole(name) => name.clone(),
            Naming::Parts(name) => format!("{name}/{object}"),
            Naming::Numbered(copy) => format!("{object}.{copy}"),
        }
    }
}

/// Choices among what a glTF file offers, each by name or number. `None` takes the file's default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selection {
    pub scene: Option<String>,
    pub clips: Option<Vec<String>>,
    pub variant: Option<String>,
    /// Unsupported ones to do without, even though the file requires them. `*` stands for any run of characters.
    pub ignored_extensions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Ground {
    /// `None` puts it under the lowest point of the files.
    pub height: Option<f64>,
    /// The side of the square. `None` makes it reach the horizon.
    pub size: Option<f32>,
    pub color: [f32; 3],
    pub roughness: f32,
    pub catches_shadows: bool,
}

/// Each value that is given replaces both the material's factor and its texture.
#[derive(Clone, Debug, PartialEq)]
pub struct MaterialOverride {
    /// `*` stands for any run of characters.
    pub name: String,
    pub color: Option<[f32; 3]>,
    pub emission: Option<[f32; 3]>,
    pub alpha: Option<f32>,
    pub metallic: Option<f32>,
    pub roughness: Option<f32>,
    pub specular: Option<f32>,
    pub ior: Option<f32>,
    pub transmission: Option<f32>,
    pub clearcoat: Option<f32>,
    pub priority: Option<u8>,
    /// It replaces the whole material, and the values above then change its inputs.
    pub materialx: Option<LookSetting>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LookSetting {
    /// A MaterialX file, or an export of one.
    pub file: PathBuf,
    /// It may be left out if the file has only one.
    pub material: Option<String>,
}

/// What the numbers on a scene's punctual lights mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LightUnits {
    /// `Photometric` for a file that Blender wrote, and `Unitless` otherwise.
    Auto,
    /// 683 lux reads as an irradiance of 1.
    Photometric,
    Unitless,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ShotLight {
    /// What light groups, holdouts and mattes call it.
    pub name: String,
    pub kind: LightKind,
    /// With its intensity multiplied in.
    pub color: [f32; 3],
    pub position: [f64; 3],
    /// Where the light travels; not zero.
    pub direction: [f32; 3],
    /// Of a point or a spot, or in radians of a sun. At 0 its shadows are sharp.
    pub radius: f32,
    /// An area light is an object, so it is always shown.
    pub visibility: LightVisibility,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Sun,
    Point,
    /// `angle` is across the whole cone, in degrees, and `blend` is the share of that over which the light fades.
    Spot {
        angle: f32,
        blend: f32,
    },
    Area {
        size: [f32; 2],
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct DepthOfField {
    pub f_stop: f32,
    /// `None` focuses on what the camera is aimed at.
    pub focus: Option<Focus>,
    /// Millimetres along the frame's longer side.
    pub sensor: f32,
    /// The corners of the aperture. `None` is a circle.
    pub blades: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Focus {
    /// Along the line of sight.
    Distance(f32),
    Point([f64; 3]),
    /// A node or an object of the scene.
    Named(String),
}

/// Times are in frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MotionBlur {
    /// More than 0.
    pub shutter: f32,
    /// When the shutter opens, from the frame's own time.
    pub opens: f32,
    /// The straight pieces that a path is made of; at least 1. `None` takes what the fastest spin needs.
    pub steps: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LightGroup {
    pub name: String,
    /// Names of lights and of objects.
    pub lights: Vec<String>,
    pub materials: Vec<String>,
    pub environment: bool,
}

/// The vector from a camera or a light to what it looks at.
pub fn aim(from: [f64; 3], to: [f64; 3]) -> Vec3 {
    let [from, to] = [from, to].map(DVec3::from);
    if is_aim_rounded_off(from, to) { (to - from).as_vec3() } else { to.as_vec3() - from.as_vec3() }
}

/// Whether single precision would turn the line between two points by a visible angle.
pub(super) fn is_aim_rounded_off(from: DVec3, to: DVec3) -> bool {
    let (exact, rounded) = (to - from, (to.as_vec3() - from.as_vec3()).as_dvec3());
    reach(from) > NEAR && rounded.distance(exact) > 1e-5 * exact.length()
}

impl Settings {
    /// Whether every frame has an environment that is not the source's.
    pub fn gives_environment(&self) -> bool {
        let all_have_one = |views: &Views| views.groups().iter().all(|group| !group.environments.is_empty());
        self.environment.is_some() || self.views.as_ref().is_some_and(|(views, _)| all_have_one(views))
    }
}

impl Shot {
    pub fn up_axis(&self) -> UpAxis {
        if self.is_external && self.files.iter().any(|file| file.is_z_up) { UpAxis::Z } else { UpAxis::Y }
    }

    /// Those of the objects that it adds to its files: its area lights and its ground.
    pub fn added_names(&self) -> impl Iterator<Item = &str> {
        let areas = self.lights.iter().filter(|light| matches!(light.kind, LightKind::Area { .. }));
        areas.map(|light| light.name.as_str()).chain(self.ground.as_ref().map(|_| Ground::NAME))
    }

    /// One file, as it is.
    pub fn of(path: &Path) -> Shot {
        let files = vec![SceneFile::of(path.to_owned())];
        Shot {
            files,
            surrounds_model: false,
            lights: Vec::new(),
            ground: None,
            materials: Vec::new(),
            turntable: None,
            skips_missing_textures: false,
            objects: Vec::new(),
            file_lights: Vec::new(),
            environment_hidden_from: RayKinds::NONE,
            clipping: [None; 2],
            is_pinhole: false,
            is_external: false,
            subdivision_level: None,
        }
    }
}

impl Ground {
    pub const NAME: &str = "ground";
}

impl SceneFile {
    pub fn of(path: PathBuf) -> SceneFile {
        let selection = Selection::default();
        SceneFile {
            path,
            selection,
            is_z_up: false,
            scale: [1.0; 3],
            rotation: [0.0; 3],
            position: [0.0; 3],
            is_normalized: false,
            keeps_lights: true,
            must_draw: false,
            naming: Naming::AsInFile,
            category: None,
        }
    }
}

impl MotionBlur {
    /// Unless they are given, or a spin needs more.
    pub const USUAL_STEPS: u32 = 8;
    pub const MOST_STEPS: u32 = 256;

    /// The seconds from a frame's time to each motion key, evenly spaced from the shutter's opening to its closing.
    pub fn key_offsets(self, steps: u32, fps: f64) -> impl Iterator<Item = f64> {
        let (opens, shutter) = (f64::from(self.opens), f64::from(self.shutter));
        (0..=steps).map(move |key| (opens + shutter * f64::from(key) / f64::from(steps)) / fps)
    }
}
