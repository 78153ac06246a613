//! Staging: what settings do to the scenes of any source. They add lights and a ground, replace the camera and the
//! environment, open the lens and the shutter, and tag holdouts and light groups.

mod additions;
mod camera;
mod darkness;
mod deformation;
mod environment;
mod motion;
mod origin;
mod overrides;
mod poses;
mod steps;
mod tags;
mod vantage;
mod view_maps;
mod views;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

use glam::{DVec3, Vec3};

pub use deformation::{Deformation, Vertices};
pub use environment::LoadedEnvironment;
pub use motion::{Motion, MotionTrack, MotionTracks};
pub use steps::Steps;
pub use tags::Tags;
pub use view_maps::ViewMaps;

use super::error::{Context, Result, error, no_such};
use super::limits::check_materials;
use super::settings::{
    CameraSetting, DepthOfField, EnvironmentSetting, Focus, MotionBlur, Settings, is_aim_rounded_off,
};
use super::source::{FrameMetadata, SceneSource, Summary};
use super::views::View;
use super::{Environment, Lens, Material, Names, Notice, Scene, Variability};
use additions::Additions;
use overrides::Overrides;
use poses::Poses;
use vantage::Vantage;

/// A source with its settings applied: the scenes that are rendered. A clone costs a few pointers.
#[derive(Clone)]
pub struct StagedScene {
    source: Arc<dyn SceneSource>,
    settings: Arc<Settings>,
    summary: Arc<Summary>,
    additions: Arc<Additions>,
    /// With views, that of the first until [`StagedScene::for_frame`] has chosen one.
    vantage: Vantage,
    view: Option<Arc<View>>,
    view_maps: Arc<ViewMaps>,
    /// In place of the source's own.
    environment: Option<Environment>,
    environment_content: Option<blake3::Hash>,
    /// The source's latest names, and the same with those of the additions.
    names: Arc<Mutex<[Arc<Names>; 2]>>,
    overrides: Arc<Mutex<LatestOverrides>>,
}

/// The latest staged names, and the overrides that apply to them.
type LatestOverrides = (Arc<Names>, Arc<Overrides>);

impl StagedScene {
    /// `environment` is that of `settings`, if they have one.
    pub fn new(
        source: Box<dyn SceneSource>,
        settings: Settings,
        environment: Option<LoadedEnvironment>,
    ) -> Result<Self> {
        let origin = settings.origin.clone();
        let mut staged = Self::stage(source, settings, environment).at(|| &origin)?;
        staged.check_views().at(|| &origin)?;
        let (settings, at_start) = (&staged.settings, || staged.scene_at(staged.summary.start));
        let mut notices =
            overrides::check_effects(&settings.shot, &staged.source.summary().names, at_start).at(|| &origin)?;
        let has_own_lamps = !staged.source.summary().names.lights.is_empty()
            && !staged.overrides(&staged.summary.names).switches_all_off(&settings.shot);
        notices.extend(darkness::notice(settings, &staged.summary, has_own_lamps, at_start));
        Arc::make_mut(&mut staged.summary).notices.extend(notices);
        Ok(staged)
    }

    fn stage(source: Box<dyn SceneSource>, settings: Settings, loaded: Option<LoadedEnvironment>) -> Result<Self> {
        let own = source.summary();
        let additions = Additions::new(&settings.shot, own)?;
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
        let view_maps = ViewMaps::of(settings.views.as_ref().map(|(views, _)| &**views))?;
        let own_map =
            if let Some(EnvironmentSetting::Map { file, .. }) = &settings.environment { Some(file) } else { None };
        for file in own_map.into_iter().chain(view_maps.files()) {
            if let Err(place) = summary.dependencies.binary_search(file) {
                summary.dependencies.insert(place, file.clone());
            }
        }
        summary.notices.extend(notices(&settings, &summary));

        summary.notices.extend(settings.motion_blur.and_then(|blur| Steps::new(blur, own.spin).notice(blur, own.spin)));
        let vantage = match &settings.views {
            // A source that is evaluated frame by frame may not have the views' own time yet.
            Some((views, _)) => {
                Vantage::of_view(&views.groups()[0].draw(0), &settings, &*source, own.start).at(|| "view 1")?
            }
            None => Vantage::of(&settings.camera, &settings, own)?,
        };
        if let CameraSetting::LookAt { position, look_at, .. } = settings.camera {
            summary.is_far |=
                vantage.origin != Some(DVec3::ZERO) || is_aim_rounded_off(position.into(), look_at.into());
        }
        if let Some((_, Some(Focus::Named(name)))) = &vantage.depth_of_field {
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
        let environment =
            loaded.map(|loaded| loaded.environment).or_else(neutral).map(|it| Environment { up: own.up, ..it });
        let names = Mutex::new([Arc::clone(&own.names), Arc::clone(&summary.names)]);
        Ok(Self {
            source: source.into(),
            settings: settings.into(),
            summary: summary.into(),
            additions: additions.into(),
            vantage,
            view: None,
            view_maps: view_maps.into(),
            environment,
            environment_content,
            names: names.into(),
            overrides: overrides.into(),
        })
    }

    /// The source's, with what the settings add.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// For what only the job knows to be left out.
    pub fn add_notices(&mut self, notices: impl IntoIterator<Item = Notice>) {
        let known: HashSet<_> = self.summary.notices.iter().cloned().collect();
        Arc::make_mut(&mut self.summary).notices.extend(notices.into_iter().filter(|notice| !known.contains(notice)));
    }

    /// The hash of the file of the settings' environment map.
    pub fn environment_content(&self) -> Option<blake3::Hash> {
        self.environment_content
    }

    pub fn metadata_at(&self, seconds: f64) -> Result<FrameMetadata> {
        let mut metadata = self.source.metadata_at(seconds)?;
        metadata.names = self.names_with_additions(&metadata.names);
        if let Some(camera) = self.vantage.camera {
            metadata.camera = Arc::new(move |_| camera);
        }
        let following = || origin::for_camera(&(metadata.camera)(self.summary.origin), &self.summary);
        metadata.origin = self.vantage.origin.unwrap_or_else(following);
        Ok(metadata)
    }

    pub fn scene_at(&self, seconds: f64) -> Result<Scene> {
        let place = || format!("{}: the scene at {seconds} s", self.settings.origin);
        let mut scene = self.scene_without_lens(seconds, self.origin_at(seconds)?)?;
        if let Some((settings, focus)) = &self.vantage.depth_of_field {
            scene.lens = Some(self.lens(settings, focus.as_ref(), &scene, seconds).at(place)?);
        }
        Ok(scene)
    }

    /// What the source and the view have to say of this frame, which may repeat the summary's notices.
    pub fn notices_at(&self, seconds: f64) -> Result<Vec<Notice>> {
        let of_environment = self.given_environment()?.map(|(_, notices)| notices).unwrap_or_default();
        Ok([self.source.notices_at(seconds, self.origin_at(seconds)?)?, of_environment].concat())
    }

    fn origin_at(&self, seconds: f64) -> Result<DVec3> {
        self.vantage.origin.map_or_else(|| self.metadata_at(seconds).map(|metadata| metadata.origin), Ok)
    }

    pub fn scene_without_lens(&self, seconds: f64, origin: DVec3) -> Result<Scene> {
        self.scene_near(seconds, seconds, origin)
    }

    /// For the times beside a frame's own, at which what the lens follows need not be there. `origin` is the frame's.
    pub fn scene_near(&self, frame: f64, seconds: f64, origin: DVec3) -> Result<Scene> {
        let mut scene = self.source.scene_near(frame, seconds, origin)?;
        scene.check().at(|| format!("{}: the scene at {seconds} s", self.settings.origin))?;
        // The additions' material indices follow the source's count.
        let variability = if self.summary.has_fixed_materials { Variability::Static } else { Variability::Transient };
        self.additions.add_to(&mut scene, variability);
        scene.names = self.names_with_additions(&scene.names);
        scene.camera = self.vantage.camera.unwrap_or(scene.camera);
        let lens = if self.vantage.camera.is_some() { self.vantage.lens } else { scene.lens };
        scene.lens = lens.filter(|_| !self.settings.shot.is_pinhole);
        if let Some((environment, _)) = self.given_environment()? {
            scene.environment = Environment { fast_gi: scene.environment.fast_gi, ..environment };
        }
        self.overrides(&scene.names).apply(&self.settings.shot, &mut scene);
        Ok(scene)
    }

    /// `None` without motion blur.
    pub fn steps(&self) -> Option<Steps> {
        self.settings.motion_blur.map(|blur| Steps::new(blur, self.summary.spin))
    }

    /// Whether a fast spin has raised the steps of motion blur.
    pub fn has_extra_steps(&self) -> bool {
        let is_raised = |blur: MotionBlur| Steps::new(blur, self.summary.spin).of_transforms > MotionBlur::USUAL_STEPS;
        self.settings.motion_blur.is_some_and(|blur| blur.steps.is_none() && is_raised(blur))
    }

    /// What moves in the exposure of `scene`, which is that at `seconds`. Without motion blur, nothing does.
    ///
    /// An instance that changes shape in it may become `deformed`.
    pub fn motion(&self, scene: &mut Scene, seconds: f64) -> Result<Motion> {
        let Some((blur, steps)) = self.settings.motion_blur.zip(self.steps()) else { return Ok(Motion::default()) };
        let (origin, times) = (scene.origin, |steps| blur.key_offsets(steps, self.settings.fps).map(|it| seconds + it));
        let mut deforming = None;
        if self.summary.deforms {
            let steps = poses::affordable_steps(scene, steps.of_shapes);
            let mut poses = Poses::new(steps as usize + 1);
            for (key, time) in times(steps).enumerate() {
                poses.add(scene, key, self.source.poses_near(seconds, time, origin)?);
            }
            deforming = Some((poses.group(scene), poses));
        }
        let keys = times(steps.of_transforms).map(|time| self.source.placements_near(seconds, time, origin));
        let keys = keys.collect::<Result<Vec<_>>>()?;
        let mut motion = Motion::new(scene, &self.source.placements_near(seconds, seconds, origin)?, &keys);
        if let Some((groups, poses)) = deforming {
            poses.deform(scene, groups, &mut motion.tracks);
        }
        if self.vantage.camera.is_some() {
            motion.cameras.clear();
        }
        Ok(motion)
    }

    /// Whether anything may be elsewhere at another time.
    pub fn may_move(&self) -> bool {
        !self
            .source
            .placements_at(self.summary.start, self.summary.origin)
            .is_ok_and(|moving| moving.camera.is_none() && moving.transforms.is_empty())
    }

    /// As [`SceneSource::extreme_materials`].
    pub fn extreme_materials(&self) -> Vec<Material> {
        self.source.extreme_materials()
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

    fn lens(&self, settings: &DepthOfField, focus: Option<&Focus>, scene: &Scene, seconds: f64) -> Result<Lens> {
        let (camera, origin) = (&scene.camera, scene.origin);
        let depth = |point: Vec3| (point - camera.position).dot(camera.forward).abs();
        let distance = match focus {
            None => camera.body.map_or(f32::INFINITY, |body| body.focus),
            Some(Focus::Distance(distance)) => *distance,
            Some(Focus::Point(point)) => depth((DVec3::from(*point) - origin).as_vec3()),
            Some(Focus::Named(name)) => {
                let point = self
                    .source
                    .position_of(name, seconds, origin)?
                    .or_else(|| self.additions.position_of(name, origin));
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
    let is_unlit = !settings.gives_environment() && !summary.has_environment && !summary.has_light;
    let lighting = is_unlit
        .then_some("the scene has no light, so it gets a neutral studio; set `environment` or `lights` to change that");
    lighting.map(|text| Notice::Info(text.into())).into_iter()
}
