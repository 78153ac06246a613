//! The camera that settings or a view give a scene, with the origin and the focus that go with it.

use glam::{DVec3, Vec3};

use super::{camera, origin};
use crate::scene::error::Result;
use crate::scene::settings::{CameraSetting, DepthOfField, Focus, Settings};
use crate::scene::source::{SceneSource, Summary};
use crate::scene::views::{Orbit, View, Viewpoint};
use crate::scene::{Camera, Lens, Projection};

#[derive(Clone)]
pub struct Vantage {
    /// In place of the one that the source chooses.
    pub camera: Option<Camera>,
    /// That camera's own, if it is one of the source's.
    pub lens: Option<Lens>,
    /// Of every frame, unless it follows the source's camera.
    pub origin: Option<DVec3>,
    pub depth_of_field: Option<(DepthOfField, Option<Focus>)>,
}

impl Vantage {
    pub fn of(asked: &CameraSetting, settings: &Settings, source: &Summary) -> Result<Vantage> {
        let (camera, origin) = camera::fixed(asked, settings, source)?.unzip();
        let origin = origin.or((!source.is_far || !origin::depends_on_camera(source)).then_some(source.origin));
        let focused = |lens: &DepthOfField| camera::focus(lens, asked, source).map(|at| (lens.clone(), at));
        let depth_of_field = settings.depth_of_field.as_ref().map(focused).transpose()?;
        Ok(Vantage { camera, lens: None, origin, depth_of_field })
    }

    /// `seconds` is the time that the views show.
    pub fn of_view(view: &View, settings: &Settings, source: &dyn SceneSource, seconds: f64) -> Result<Vantage> {
        let summary = source.summary();
        match &view.camera {
            Viewpoint::Orbit(orbit) => Vantage::of(&on_orbit(orbit, view.fov, settings, summary), settings, summary),
            Viewpoint::Given(asked @ CameraSetting::Named(name)) => {
                let (rough, _) = source.camera_named(name, seconds, summary.origin)?;
                let vantage = Vantage::of(asked, settings, summary)?;
                let origin = vantage.origin.unwrap_or_else(|| origin::for_camera(&rough, summary));
                let (camera, lens) = source.camera_named(name, seconds, origin)?;
                Ok(Vantage { camera: Some(camera), lens, origin: Some(origin), ..vantage })
            }
            Viewpoint::Given(asked) => Vantage::of(asked, settings, summary),
        }
    }
}

fn on_orbit(orbit: &Orbit<f64>, fov: f32, settings: &Settings, summary: &Summary) -> CameraSetting {
    let [(sin_round, cos_round), (sin_up, cos_up)] =
        [orbit.azimuth, orbit.elevation].map(|degrees| libm::sincos(degrees.to_radians()));
    // `up` is a quarter turn further, so that a view from straight above has one too.
    let [back, up] = [(cos_up, sin_up), (-sin_up, cos_up)]
        .map(|(level, rise)| summary.up.stand(DVec3::new(sin_round * level, rise, cos_round * level).as_vec3()));
    let bounds = summary.model_bounds.unwrap_or(summary.bounds);
    let target = bounds.center() + (bounds.max - bounds.min) / 2.0 * Vec3::from(orbit.offset.map(|it| it as f32));
    let fitting = || {
        let aspect = settings.size.width as f32 / settings.size.height as f32;
        let camera = Camera::aimed(target, -back, up, Projection::perspective(fov.to_radians()));
        camera.distance_to_fit(bounds, aspect, orbit.margin as f32).max(1e-6).into()
    };
    let look_at = summary.origin + target.as_dvec3();
    let position = look_at + back.as_dvec3() * orbit.distance.unwrap_or_else(fitting);
    CameraSetting::LookAt { position: position.into(), look_at: look_at.into(), up: up.into(), fov }
}
