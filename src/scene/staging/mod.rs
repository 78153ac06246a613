//! Staging: what settings do to the scenes of any source. They add lights and a ground, replace the camera and the
//! environment, open the lens and the shutter, and tag holdouts and light groups.

mod additions;
mod camera;
mod darkness;
mod environment;
mod motion;
mod overrides;
mod tags;

use std::sync::{Arc, Mutex, PoisonError};

use glam::Vec3;

pub use environment::LoadedEnvironment;
pub use motion::{Motion, MotionTrack, MotionTracks};
pub use tags::Tags;

use super::error::{Context, Result, error, no_such};
use super::limits::check_materials;
use super::settings::{DepthOfField, EnvironmentSetting, Focus, Settings};
use super::source::{FrameMetadata, SceneSource, Summary};
use super::{Camera, Environment, Lens, Names, Notice, Scene, Variability};
use additions::Additions;
use overrides::Overrides;

/// A source with its settings applied: the scenes that are rendered.
pub struct StagedScene {
    source: Box<dyn SceneSource>,
    settings: Settings,
    summary: Summary,
    additions: Additions,
    /// In place of the source's own.
    camera: Option<Camera>,
    environment: Option<Environment>,
    environment_content: Option<blake3::Hash>,
    depth_of_field: Option<(DepthOfField, Focus)>,
    /// The source's latest names, and the same with those of the additions.
    names: Mutex<[Arc<Names>; 2]>,
    /// The latest staged names, and the overrides that apply to them.
    overrides: Mutex<(Arc<Names>, Arc<Overrides>)>,
}

impl StagedScene {
    /// `environment` is that of `settings`, if they have one.
    pub fn new(
        source: Box<dyn SceneSource>,
        settings: Settings,
        environment: Option<LoadedEnvironment>,
    ) -> Result<Self> {
        let origin = settings.origin.clone();
        let mut staged = Self::stage(source, settings, environment).at(|| origin)?;
        staged.summary.notices.extend(darkness::notice(&staged.settings, &staged.summary, || staged.scene_at(0.0)));
        Ok(staged)
    }

    fn stage(source: Box<dyn SceneSource>, settings: Settings, loaded: Option<LoadedEnvironment>) -> Result<Self> {
        let own = source.summary();
        let additions = Additions::new(&settings.shot, own.bounds)?;
        let mut summary = own.clone();
        if !additions.is_empty() {
            summary.names = Arc::new(additions.names_after(&own.names));
        }
        check_materials(summary.names.materials.len() - usize::from(settings.shot.ground.is_some()))?;
        summary.glowing_objects.extend(additions.emitting_surfaces());
        summary.glowing_materials.extend(additions.emitting_surfaces());
        overrides::check_patterns(&settings.shot, &own.names, &summary.names)?;
        let overrides = Overrides::new(&settings.shot, &summary.names, own.names.lights.len());
        if overrides.switches_all_off(&settings.shot) {
            summary.has_light = own.has_environment || own.glowing_objects.contains(&true);
        }
        let overrides = Mutex::new((Arc::clone(&summary.names), Arc::new(overrides)));
        summary.has_light |= additions.has_light();
        if let Some(EnvironmentSetting::Map { file, .. }) = &settings.environment
            && let Err(place) = summary.dependencies.binary_search(file)
        {
            summary.dependencies.insert(place, file.clone());
        }
        summary.notices.extend(notices(&settings, &summary));

        let camera = camera::fixed(&settings, own)?;
        let focused = |lens: &DepthOfField| camera::focus(lens, &settings.camera, own).map(|at| (lens.clone(), at));
        let depth_of_field = settings.depth_of_field.as_ref().map(focused).transpose()?;
        if let Some((_, Focus::Named(name))) = &depth_of_field {
            let mut targets = source.focus_targets();
            targets.extend(additions.surface_names().map(String::as_str));
            if !targets.contains(&name.as_str()) {
                return Err(error!("`depth_of_field.focus`: {}", no_such("node", name, targets)));
            }
        }
        tags::check_patterns(&settings, &summary)?;

        let environment_content =
            loaded.as_ref().and_then(|loaded| loaded.reading.files.first()).map(|&(_, hash)| hash);
        if let Some(LoadedEnvironment { reading, .. }) = &loaded {
            summary.notices.extend_from_slice(&reading.notices);
            summary.import_features.extend(&reading.features);
        }
        let neutral = || (!summary.has_light).then(|| environment::neutral(1.0, 0.0));
        let environment = loaded.map(|loaded| loaded.environment).or_else(neutral);
        let names = Mutex::new([Arc::clone(&own.names), Arc::clone(&summary.names)]);
        Ok(Self {
            source,
            settings,
            summary,
            additions,
            camera,
            environment,
            environment_content,
            depth_of_field,
            names,
            overrides,
        })
    }

    /// The source's, with what the settings add.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The hash of the file of the settings' environment map.
    pub fn environment_content(&self) -> Option<blake3::Hash> {
        self.environment_content
    }

    pub fn metadata_at(&self, seconds: f64) -> Result<FrameMetadata> {
        let mut metadata = self.source.metadata_at(seconds)?;
        metadata.names = self.names_with_additions(&metadata.names);
        if let Some(camera) = self.camera {
            metadata.camera = Arc::new(move || camera);
        }
        Ok(metadata)
    }

    pub fn scene_at(&self, seconds: f64) -> Result<Scene> {
        let place = || format!("{}: the scene at {seconds} s", self.settings.origin);
        let mut scene = self.scene_without_lens(seconds)?;
        if let Some((settings, focus)) = &self.depth_of_field {
            scene.lens = Some(self.lens(settings, focus, &scene.camera, seconds).at(place)?);
        }
        Ok(scene)
    }

    /// For the times beside a frame's own, at which what the lens follows need not be there.
    pub fn scene_without_lens(&self, seconds: f64) -> Result<Scene> {
        let mut scene = self.source.scene_at(seconds)?;
        scene.check().at(|| format!("{}: the scene at {seconds} s", self.settings.origin))?;
        // The additions' material indices follow the source's count.
        let variability = if self.summary.has_fixed_materials { Variability::Static } else { Variability::Transient };
        self.additions.add_to(&mut scene, variability);
        scene.names = self.names_with_additions(&scene.names);
        scene.camera = self.camera.unwrap_or(scene.camera);
        if let Some(environment) = &self.environment {
            scene.environment = environment.clone();
        }
        self.overrides(&scene.names).apply(&self.settings.shot, &mut scene);
        Ok(scene)
    }

    /// What moves in the exposure of `scene`, which is that at `seconds`. Without motion blur, nothing does.
    pub fn motion(&self, scene: &Scene, seconds: f64) -> Result<Motion> {
        let Some(blur) = self.settings.motion_blur else { return Ok(Motion::default()) };
        let keys = blur.key_offsets(self.settings.fps).map(|offset| self.source.placements_at(seconds + offset));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let mut motion = Motion::new(scene, &self.source.placements_at(seconds)?, &keys);
        if self.camera.is_some() {
            motion.cameras.clear();
        }
        Ok(motion)
    }

    /// Whether anything may be elsewhere at another time.
    pub fn may_move(&self) -> bool {
        !self.source.placements_at(0.0).is_ok_and(|moving| moving.camera.is_none() && moving.transforms.is_empty())
    }

    /// Those that apply to a staged scene with these names.
    pub fn overrides(&self, names: &Arc<Names>) -> Arc<Overrides> {
        let own_lights = names.lights.len() - self.additions.light_count();
        let mut latest = self.overrides.lock().unwrap_or_else(PoisonError::into_inner);
        if !Arc::ptr_eq(&latest.0, names) {
            *latest = (Arc::clone(names), Arc::new(Overrides::new(&self.settings.shot, names, own_lights)));
        }
        Arc::clone(&latest.1)
    }

    pub fn tags(&self, names: &Names) -> Tags {
        Tags::new(names, &self.settings)
    }

    fn lens(&self, settings: &DepthOfField, focus: &Focus, camera: &Camera, seconds: f64) -> Result<Lens> {
        let depth = |point: Vec3| (point - camera.position).dot(camera.forward).abs();
        let distance = match focus {
            Focus::Distance(distance) => *distance,
            Focus::Point(point) => depth(Vec3::from(*point)),
            Focus::Named(name) => {
                let point = self.source.position_of(name, seconds)?.or_else(|| self.additions.position_of(name));
                let cure = "focus on a distance, a point, or something that is always there";
                depth(point.ok_or_else(|| error!("`depth_of_field.focus`: `{name}` is not there; {cure}"))?)
            }
        };
        Ok(camera::lens(settings, self.settings.size, camera, distance))
    }

    /// While the source gives the same `Arc`, so does this.
    fn names_with_additions(&self, own: &Arc<Names>) -> Arc<Names> {
        if self.additions.is_empty() {
            return Arc::clone(own);
        }
        let mut latest = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        if !Arc::ptr_eq(&latest[0], own) {
            *latest = [Arc::clone(own), Arc::new(self.additions.names_after(own))];
        }
        Arc::clone(&latest[1])
    }
}

/// The choices that staging makes for the user, and its limits.
fn notices(settings: &Settings, summary: &Summary) -> impl Iterator<Item = Notice> + use<> {
    let is_unlit = settings.environment.is_none() && !summary.has_environment && !summary.has_light;
    let lighting = is_unlit
        .then_some("the scene has no light, so it gets a neutral studio; set `environment` or `lights` to change that");
    let blur = (settings.motion_blur.is_some() && summary.deforms)
        .then_some("motion blur leaves skins and morph targets sharp: such a mesh blurs only as it moves whole");
    lighting.map(|text| Notice::Info(text.into())).into_iter().chain(blur.map(|text| Notice::Unsupported(text.into())))
}
