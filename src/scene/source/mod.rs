//! Where scenes come from.

mod features;
mod metadata;
mod placements;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{DVec3, Vec3};

pub use features::ImportFeature;
pub use metadata::{AssetInputs, FrameMetadata, Inputs};
pub use placements::{Movable, Placements, Pose, light_transform};

use super::Notice;
use super::error::{Result, no_such};
use super::model::{Bounds, Camera, Lens, Material, Names, Scene, UpAxis};

/// Gives the scene at any time, in seconds. Anything in it may differ from one time to the next.
///
/// Each answer depends on its arguments alone, and not on what was asked before. Any of them may be slow, or fail.
///
/// Positions are measured from `origin`, which a source subtracts before it rounds them to single precision.
pub trait SceneSource: Send + Sync {
    fn summary(&self) -> &Summary;

    /// Asked for every frame of a job, finished or not, so it should read no meshes or images.
    fn metadata_at(&self, seconds: f64) -> Result<FrameMetadata>;

    /// A mesh or an image that does not change should keep its [`ContentId`](super::ContentId), so that it is packed
    /// once. For the same reason, the materials of what is not transient should keep their indices.
    fn scene_at(&self, seconds: f64, origin: DVec3) -> Result<Scene>;

    /// Worth overriding wherever it can be had for less than the whole scene.
    fn placements_at(&self, seconds: f64, origin: DVec3) -> Result<Placements> {
        Ok(Placements::of(&self.scene_at(seconds, origin)?))
    }

    /// Asked only if the summary says that something deforms. What keeps its shape may be left out.
    fn poses_at(&self, seconds: f64, origin: DVec3) -> Result<Vec<Pose>> {
        let mut scene = self.scene_at(seconds, origin)?;
        scene.check()?;
        Ok(Pose::all(scene))
    }

    /// The scene as the frame at `frame` sees it at a time close by. This and the next two are for a source that keeps
    /// such times with each frame. Its ids then need only hold within one frame.
    fn scene_near(&self, _frame: f64, seconds: f64, origin: DVec3) -> Result<Scene> {
        self.scene_at(seconds, origin)
    }

    fn placements_near(&self, _frame: f64, seconds: f64, origin: DVec3) -> Result<Placements> {
        self.placements_at(seconds, origin)
    }

    fn poses_near(&self, _frame: f64, seconds: f64, origin: DVec3) -> Result<Vec<Pose>> {
        self.poses_at(seconds, origin)
    }

    /// What the user should be told of one frame, where the summary cannot know them all. They may repeat its notices.
    fn notices_at(&self, _seconds: f64, _origin: DVec3) -> Result<Vec<Notice>> {
        Ok(Vec::new())
    }

    /// One of the summary's cameras, whichever its scenes have, with its lens unless it is a pinhole.
    fn camera_named(&self, name: &str, _seconds: f64, _origin: DVec3) -> Result<(Camera, Option<Lens>)> {
        Err(no_such("camera", name, []))
    }

    /// Each animated material, as it is when one of its factors is at its least or its greatest.
    fn extreme_materials(&self) -> Vec<Material> {
        Vec::new()
    }

    /// Every name that `position_of` knows at some time.
    fn focus_targets(&self) -> Vec<&str> {
        self.summary().names.objects.iter().map(String::as_str).collect()
    }

    /// The point that a camera focuses on to follow `name`. `None` if there is no such thing at this time.
    fn position_of(&self, name: &str, seconds: f64, origin: DVec3) -> Result<Option<Vec3>> {
        let scene = self.scene_at(seconds, origin)?;
        let instances = scene
            .instances
            .iter()
            .filter(|it| scene.names.objects.get(it.object as usize).is_some_and(|own| own == name));
        let corners = instances.filter_map(|it| Some(scene.meshes.get(it.mesh as usize)?.bounds.corners(it.transform)));
        Ok(Bounds::of(corners.flatten()).map(Bounds::center))
    }
}

/// What holds for a source as a whole, whichever frames are rendered.
#[derive(Clone, Debug)]
pub struct Summary {
    /// Every file that its scenes are made from, sorted.
    pub dependencies: Vec<PathBuf>,
    /// What the user should be told, each said once.
    pub notices: Vec<Notice>,
    pub import_features: BTreeSet<ImportFeature>,
    /// The name of each camera, or its number if it has none. Without any, a scene's `camera` means nothing.
    pub cameras: Vec<String>,
    pub up: UpAxis,
    /// Whether it is a shot that another renderer could render as it is. Its cameras then have lenses, and where it is
    /// dark that is meant.
    pub is_authored: bool,
    /// Of all that is there at any time.
    pub names: Arc<Names>,
    /// For each of those objects and materials, whether it ever gives light or is unlit.
    pub glowing_objects: Vec<bool>,
    pub glowing_materials: Vec<bool>,
    /// Whether it ever has a light, an emitting surface or an environment.
    pub has_light: bool,
    pub has_environment: bool,
    /// Around all that it ever draws, measured from `origin`.
    pub bounds: Bounds,
    /// Likewise around one of a manifest's `models`, if a scene stands round it.
    pub model_bounds: Option<Bounds>,
    /// Zero, unless all that it draws is far from there.
    pub origin: DVec3,
    /// Whether single precision about the user's origin would not do for it.
    pub is_far: bool,
    /// If it is far, how far its camera goes in a frame, cuts aside.
    pub camera_travel: f32,
    /// Whether any mesh changes shape, as an animated skin or morph target does.
    pub deforms: bool,
    pub spin: Spin,
    /// Whether it has the same number of materials at every time.
    pub has_fixed_materials: bool,
    /// A time that it always has, at which it is looked over before any frame.
    pub start: f64,
}

/// How fast things turn, which decides the steps of motion blur.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spin {
    /// The most that anything turns by in one exposure.
    pub radians: f64,
    /// The same, of the joints of skins that deform.
    pub joint_radians: f64,
    /// How many instances and lights may move at one time. Each needs a key for every step.
    pub movers: usize,
}
