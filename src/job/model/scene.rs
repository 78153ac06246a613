//! What a job asks of its scene, and what only the scene can tell the job.

use super::{Frames, Job, MAX_FRAMES};
use crate::external::{self, ErrorKind};
use crate::scene::settings::Settings;
use crate::scene::{self, StagedScene};

impl Job {
    pub fn scene_settings(&self) -> Settings {
        Settings {
            origin: self.name.clone(),
            shot: self.shot.clone(),
            light_units: self.light_units,
            camera: self.camera.clone(),
            views: self.views.clone().map(|views| (views, self.seconds(1))),
            size: self.resolution,
            depth_of_field: self.depth_of_field.clone(),
            motion_blur: self.motion_blur,
            fps: self.fps,
            environment: self.environment.clone(),
            holdouts: self.compositing.holdouts.clone(),
            light_groups: self.compositing.light_groups.clone(),
            aovs: self.compositing.aovs.clone(),
            looks: Vec::new(),
        }
    }

    /// Reads and checks everything that the job's frames are made from. That of a source has only its first frame.
    pub fn load_scene(&self) -> external::Result<StagedScene> {
        if let Some(external) = &self.external {
            return self.load_exported(external.supply(Some(self.shown_frame(self.frames.first())))?);
        }
        let bad = |error: scene::Error| ErrorKind::Input.because(error);
        let scene = scene::load(Settings { looks: self.looks()?, ..self.scene_settings() }).map_err(bad)?;
        self.admit(&scene.summary().notices).map(|()| scene).map_err(bad)
    }

    /// Works out the frames of a job that says `frames: all`, which takes reading its scene. Any other is left alone.
    pub fn resolve_frames(self) -> Result<Job, scene::Error> {
        if !self.wants_all_frames || self.external.is_some() {
            return Ok(self);
        }
        // A key that was set on a frame is a rounding error away from it.
        const SLACK: f64 = 0.01;
        let animated = scene::animated_span(&self.scene_settings())?;
        let animated = animated.map(|[start, end]| [start * self.fps + SLACK, end * self.fps - SLACK]);
        let spans = animated.into_iter().chain(self.shot.turntable.map(|frames| [1.0, frames.into()]));
        let [start, end] = spans.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or([1.0; 2]);
        let first = start.floor().max(1.0);
        let last = end.ceil().max(first);
        if last - first >= MAX_FRAMES as f64 || last > u32::MAX.into() {
            return Err(scene::Error(format!(
                "{}: `frames: all` would be {first}-{last}, and a job may have at most {MAX_FRAMES}; give a range",
                self.name
            )));
        }
        let frames = Frames::of(first as i64..=last as i64).expect("the last frame is not before the first");
        Ok(Job { frames, wants_all_frames: false, ..self })
    }
}
