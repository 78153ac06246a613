//! The frames as a [`SceneSource`].

use std::sync::{Arc, Mutex, PoisonError};

use glam::{DVec3, Vec3};

use super::camera::view_among;
use super::evaluate::{Caches, Evaluated, names_of};
use super::materials::MaterialList;
use super::{Frames, motion, open, overrides};
use crate::export::Frame;
use crate::scene::error::{Context, Result, ensure};
use crate::scene::settings::{CameraSetting, Settings};
use crate::scene::source::{FrameMetadata, Inputs, Placements, Pose, SceneSource, Summary};
use crate::scene::{Camera, Lens, Names, Notice, Scene};

pub struct ExportedSource {
    evaluator: Evaluator,
    summary: Summary,
    /// Those of the last frame, which the next shares if it has the same.
    names: Mutex<Arc<Names>>,
}

struct Evaluator {
    frames: Box<dyn Frames>,
    settings: Arc<Settings>,
    /// With the last frame, which is asked for once for each step of its motion.
    caches: Mutex<(Caches, Option<Arc<Evaluated>>)>,
}

/// A frame that no exporter wrote has no hash.
fn is_same(a: &Frame, b: &Frame) -> bool {
    std::ptr::eq(a, b) || (!a.hash.is_empty() && (&a.hash, a.frame) == (&b.hash, b.frame))
}

impl Evaluator {
    fn frame(&self, seconds: f64) -> Result<Arc<Frame>> {
        let number = (seconds * self.settings.fps).round();
        ensure!(number.abs() <= f64::from(i32::MAX), "{}: there is no frame {number}", self.settings.origin);
        self.frames.frame(number as i32)
    }

    fn place(&self, frame: &Frame) -> String {
        format!("{}: frame {}", self.settings.origin, frame.frame)
    }

    fn evaluated(&self, seconds: f64, origin: DVec3) -> Result<Arc<Evaluated>> {
        let frame = self.frame(seconds)?;
        let (caches, last) = &mut *self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        let evaluated = match last.take().filter(|it| it.scene.origin == origin && is_same(&it.frame, &frame)) {
            Some(known) => known,
            None => {
                let made = Evaluated::new(Arc::clone(&frame), self.frames.version(), &self.settings, origin, caches);
                Arc::new(made.at(|| self.place(&frame))?)
            }
        };
        Ok(Arc::clone(last.insert(evaluated)))
    }

    /// In frames.
    fn offset(&self, frame: f64, seconds: f64) -> f64 {
        (seconds - frame) * self.settings.fps
    }
}

impl ExportedSource {
    /// It converts one frame, from which the summary is made.
    pub fn open(frames: Box<dyn Frames>, settings: &Settings) -> Result<ExportedSource> {
        open::check_shot(&settings.shot).at(|| &settings.origin)?;
        let (start, dependencies) = (f64::from(frames.first()) / settings.fps, frames.dependencies());
        let evaluator = Evaluator { frames, settings: Arc::new(settings.clone()), caches: Mutex::default() };
        let first = evaluator.evaluated(start, DVec3::ZERO)?;
        open::check_overrides(&settings.shot, &first.scene.names).at(|| &settings.origin)?;
        for file in settings.shot.files.iter().filter(|file| file.must_draw) {
            ensure!(!first.scene.instances.is_empty(), "{}: it has no surface to draw", file.path.display());
        }
        let summary = open::summary(&first, settings, start, dependencies);
        Ok(ExportedSource { evaluator, names: Mutex::new(Arc::clone(&summary.names)), summary })
    }

    fn shared(&self, names: Arc<Names>) -> Arc<Names> {
        let mut last = self.names.lock().unwrap_or_else(PoisonError::into_inner);
        if *last != names {
            *last = names;
        }
        Arc::clone(&last)
    }
}

impl SceneSource for ExportedSource {
    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn metadata_at(&self, seconds: f64) -> Result<FrameMetadata> {
        let (frame, settings) = (self.evaluator.frame(seconds)?, Arc::clone(&self.evaluator.settings));
        let place = || self.evaluator.place(&frame);
        let mut names = names_of(&frame, &MaterialList::of(&frame).at(place)?, &settings);
        let lamps = frame.read_instances(&frame.lamps)?;
        let name = |prototype: usize| frame.objects[frame.prototypes[prototype].object].name.clone();
        names.lights = lamps.iter().map(|row| name(row.prototype)).collect();
        let inputs = Inputs {
            overridden_materials: overrides::counts(&settings.shot.materials, &names.materials),
            evaluated: Some(blake3::hash(frame.hash.as_bytes())),
            ..Inputs::default()
        };
        let at_zero = view_among(&frame, &frame.cameras, &settings, DVec3::ZERO).at(place)?.0;
        let camera = move |origin: DVec3| {
            let position: Vec3 = (at_zero.position.as_dvec3() - origin).as_vec3();
            Camera { position, ..at_zero }
        };
        let names = self.shared(Arc::new(names));
        let view = crate::export::View::of(&frame.settings).at(place)?;
        Ok(FrameMetadata { inputs: Arc::new(inputs), names, origin: DVec3::ZERO, camera: Arc::new(camera), view })
    }

    fn scene_at(&self, seconds: f64, origin: DVec3) -> Result<Scene> {
        let scene = self.evaluator.evaluated(seconds, origin)?.scene.clone();
        Ok(Scene { names: self.shared(Arc::clone(&scene.names)), ..scene })
    }

    fn scene_near(&self, frame: f64, seconds: f64, origin: DVec3) -> Result<Scene> {
        if seconds == frame {
            return self.scene_at(frame, origin);
        }
        let (evaluator, evaluated) = (&self.evaluator, self.evaluator.evaluated(frame, origin)?);
        // The folder that it was evaluated from may be gone.
        let record = evaluator.frame(frame)?;
        let time = evaluator.offset(frame, seconds);
        motion::neighbour(&evaluated.scene, &evaluated.drawn, &record, time, &evaluator.settings)
            .at(|| evaluator.place(&record))
    }

    fn placements_near(&self, frame: f64, seconds: f64, origin: DVec3) -> Result<Placements> {
        let evaluated = self.evaluator.evaluated(frame, origin)?;
        Ok(evaluated.exposure.placements(&evaluated.scene, self.evaluator.offset(frame, seconds)))
    }

    fn poses_near(&self, frame: f64, seconds: f64, origin: DVec3) -> Result<Vec<Pose>> {
        let evaluated = self.evaluator.evaluated(frame, origin)?;
        Ok(evaluated.exposure.poses(&evaluated.scene, self.evaluator.offset(frame, seconds)))
    }

    fn camera_named(&self, name: &str, seconds: f64, origin: DVec3) -> Result<(Camera, Option<Lens>)> {
        let frame = self.evaluator.frame(seconds)?;
        let settings =
            Settings { camera: CameraSetting::Named(name.into()), ..Settings::clone(&self.evaluator.settings) };
        view_among(&frame, &frame.cameras, &settings, origin).map(|(camera, lens, _)| (camera, lens))
    }

    fn notices_at(&self, seconds: f64, origin: DVec3) -> Result<Vec<Notice>> {
        Ok(self.evaluator.evaluated(seconds, origin)?.notices.clone())
    }
}
