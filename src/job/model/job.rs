//! A job, and the defaults of its keys.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::choice::choice;
use super::{Compositing, External, FileSettings, Frames, Order, Output};
use crate::export;
use crate::film::{Region, Resolution};
use crate::scene::settings::{CameraSetting, DepthOfField, EnvironmentSetting, LightUnits, MotionBlur, Shot};
use crate::scene::views::Views;

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// What messages and events call the job: the path of its file, as the user gave it.
    pub name: String,
    /// The manifest, or the scene file if there is no manifest.
    pub source: PathBuf,
    /// Which of the manifest's `models` this is. It is the shot's first file.
    pub model: Option<Model>,
    pub shot: Shot,
    /// If the shot's one file is a `.blend`, a stage or an export.
    pub external: Option<External>,
    /// Whether a scene is refused for what tilefarm would leave out of it.
    pub refuses_unsupported: bool,
    pub camera: CameraSetting,
    /// In place of that. Frame N is then view N, and `frames` has no other.
    pub views: Option<Arc<Views>>,
    /// With views, the frame of the animation that they all show.
    pub scene_frame: Option<i64>,
    pub depth_of_field: Option<DepthOfField>,
    pub motion_blur: Option<MotionBlur>,
    /// With `None`, a scene that has no light gets a neutral environment, and any other gets none.
    pub environment: Option<EnvironmentSetting>,
    pub frames: Frames,
    /// `frames: all`. Only the scene knows which those are, so `frames` is not right until [`Job::resolve_frames`].
    pub wants_all_frames: bool,
    pub order: Order,
    pub fps: f64,
    pub resolution: Resolution,
    /// Inside the frame, and not all of it.
    pub crop: Option<Region>,
    /// Samples for each pixel; at least 1.
    pub samples: u32,
    /// For each frame, unless the run has its own.
    pub time_limit: Option<Duration>,
    /// The relative noise at which a patch of pixels stops short of `samples`. Above 0.
    pub noise_threshold: Option<f32>,
    /// If set, `outputs` ends with an undenoised copy of each one that the manifest names.
    pub denoise: bool,
    /// Scattering events: 0 shows emitters only, and 1 is direct light.
    pub max_bounces: u32,
    pub bounces: BounceLimits,
    pub paths: PathSettings,
    /// Whether each frame first learns where its light comes from.
    pub guiding: bool,
    pub seed: u64,
    pub filter: Filter,
    /// In pixels, as Cycles measures it. `None` is the usual one for the filter.
    pub filter_width: Option<f32>,
    /// In stops.
    pub exposure: f32,
    pub light_units: LightUnits,
    /// The side of a tile in pixels. `None` leaves it to the scheduler.
    pub tile_size: Option<u32>,
    /// At least one. No two frames or outputs share a path.
    pub outputs: Vec<Output>,
    pub movie: Option<Movie>,
    pub files: FileSettings,
    /// What `view: scene` stands for. Without one, that is `srgb`.
    pub scene_view: Option<Arc<export::View>>,
    pub compositing: Compositing,
    pub checkpoint: CheckpointSettings,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    /// No other of its manifest's has it. It is what `{job}` stands for.
    pub name: String,
    pub file: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Movie {
    pub path: PathBuf,
    /// `None` is the job's own.
    pub frames: Option<Frames>,
    /// Whether it was named on the command line, and so belongs to the frames that are named there.
    pub is_override: bool,
    /// x264's constant rate factor.
    pub crf: u8,
}

impl Movie {
    pub fn frames_in<'a>(&'a self, job: &'a Job) -> &'a Frames {
        self.frames.as_ref().unwrap_or(&job.frames)
    }
}

/// The most bounces of each kind on a path, where there is a limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BounceLimits {
    pub diffuse: Option<u16>,
    pub glossy: Option<u16>,
    pub transmission: Option<u16>,
    pub transparent: Option<u16>,
    pub volume: Option<u16>,
}

impl BounceLimits {
    pub const MOST: u16 = 1024;
}

/// What trades the truth of a path for less noise. Only node graphs heed any but the first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PathSettings {
    /// The most radiance that light which has scattered once at most may add to a sample.
    pub clamp_direct: Option<f32>,
    /// How much glossy lobes are blurred after a rough bounce; 0 is not at all.
    pub filter_glossy: f32,
    pub reflective_caustics: bool,
    pub refractive_caustics: bool,
    /// The greatest roughness of glass that a transparent background shows through.
    pub transparent_glass: Option<f32>,
}

impl Default for PathSettings {
    fn default() -> Self {
        Self {
            clamp_direct: None,
            filter_glossy: 0.0,
            reflective_caustics: true,
            refractive_caustics: true,
            transparent_glass: None,
        }
    }
}

choice! {
    Filter { BlackmanHarris = "blackman-harris", Box = "box", Gaussian = "gaussian" }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckpointSettings {
    /// Other jobs may use the same folder.
    pub dir: PathBuf,
    pub every: Duration,
    /// Whether a finished frame keeps its checkpoint.
    pub keep: bool,
}

impl Job {
    /// The job that a bare scene file stands for: every key at its default, and outputs in `output/` beside it.
    pub fn of_scene(scene: &Path) -> Job {
        Job::with_defaults(scene, scene.file_stem().unwrap_or_default(), scene)
    }

    /// One with nothing in its scene, which loads without reading a file.
    pub fn of_white_sky() -> Job {
        let mut job = Job::of_scene(Path::new("sky"));
        job.shot.files.clear();
        Job { environment: Some(EnvironmentSetting::Color([1.0; 3])), ..job }
    }

    /// The job of a manifest at `source` that sets nothing but `scene`. Its outputs are named after `stem`.
    pub(in crate::job) fn with_defaults(source: &Path, stem: &OsStr, scene: &Path) -> Job {
        let folder = source.with_file_name("output");
        Job {
            name: source.display().to_string(),
            source: source.to_owned(),
            model: None,
            shot: Shot::of(scene),
            external: None,
            refuses_unsupported: false,
            camera: CameraSetting::Auto,
            views: None,
            scene_frame: None,
            depth_of_field: None,
            motion_blur: None,
            environment: None,
            frames: Frames::single(1),
            wants_all_frames: false,
            order: Order::Increasing,
            fps: 24.0,
            resolution: Resolution { width: 1920, height: 1080 },
            crop: None,
            samples: 256,
            time_limit: None,
            noise_threshold: None,
            denoise: false,
            max_bounces: 8,
            bounces: BounceLimits::default(),
            paths: PathSettings::default(),
            guiding: true,
            seed: 0,
            filter: Filter::BlackmanHarris,
            filter_width: None,
            exposure: 0.0,
            light_units: LightUnits::Auto,
            tile_size: None,
            outputs: Output::defaults(&folder, stem),
            movie: None,
            files: FileSettings::default(),
            scene_view: None,
            compositing: Compositing::default(),
            checkpoint: CheckpointSettings {
                dir: folder.join(".checkpoints"),
                every: Duration::from_secs(30),
                keep: false,
            },
        }
    }

    /// The filter's width, over its usual one.
    pub fn filter_scale(&self) -> f32 {
        let usual = match self.filter {
            Filter::BlackmanHarris => 1.5,
            Filter::Box => 1.0,
            Filter::Gaussian => 2.0,
        };
        self.filter_width.map_or(1.0, |width| width / usual)
    }

    /// The time in the scene that `frame` shows.
    pub fn seconds(&self, frame: i64) -> f64 {
        self.shown_frame(frame) as f64 / self.fps
    }

    /// The frame of the animation that one of the job's frames shows.
    pub fn shown_frame(&self, frame: i64) -> i64 {
        self.scene_frame.unwrap_or(frame)
    }

    pub fn shown_frames(&self) -> Frames {
        self.scene_frame.map_or_else(|| self.frames.clone(), Frames::single)
    }

    /// The file that it is named after.
    pub fn file(&self) -> &Path {
        self.model.as_ref().map_or(&self.source, |model| &model.file)
    }

    /// What `{job}` stands for.
    pub fn stem(&self) -> &OsStr {
        self.model.as_ref().map_or_else(|| self.source.file_stem().unwrap_or_default(), |model| model.name.as_ref())
    }
}
