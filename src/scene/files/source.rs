//! The files as a [`SceneSource`].

use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::asset;
use super::evaluate::AnimatedScene;
use crate::scene::error::Result;
use crate::scene::graph::animation::extreme_materials;
use crate::scene::settings::Settings;
use crate::scene::source::{FrameMetadata, Inputs, Placements, Pose, SceneSource, Summary};
use crate::scene::{Camera, Lens, Material, Scene};

pub struct FileSource {
    pub(super) animated: AnimatedScene,
    pub(super) inputs: Arc<Inputs>,
    pub(super) summary: Summary,
}

/// The times of the first and the last animation key in the shot's files. It decodes no image.
pub fn animated_span(settings: &Settings) -> Result<Option<[f64; 2]>> {
    Ok(asset::span_of(&asset::import_all(settings)?.1))
}

impl SceneSource for FileSource {
    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn metadata_at(&self, seconds: f64) -> Result<FrameMetadata> {
        let AnimatedScene { rest, assets, camera, precision, .. } = &self.animated;
        let (unset, chosen) = (rest.camera, camera.map(|(asset, camera)| (assets[asset].clone(), camera)));
        let precision = *precision;
        let camera = move |origin| match &chosen {
            Some((asset, camera)) => asset.graph.camera(*camera, &asset.transforms_at(seconds, precision), origin),
            None => unset,
        };
        Ok(FrameMetadata {
            inputs: Arc::clone(&self.inputs),
            names: Arc::clone(&rest.names),
            origin: DVec3::ZERO,
            camera: Arc::new(camera),
            view: None,
        })
    }

    fn scene_at(&self, seconds: f64, origin: DVec3) -> Result<Scene> {
        Ok(self.animated.at(seconds, origin))
    }

    fn placements_at(&self, seconds: f64, origin: DVec3) -> Result<Placements> {
        Ok(self.animated.placements(seconds, origin))
    }

    fn poses_at(&self, seconds: f64, origin: DVec3) -> Result<Vec<Pose>> {
        Ok(self.animated.poses(seconds, origin))
    }

    fn camera_named(&self, name: &str, seconds: f64, origin: DVec3) -> Result<(Camera, Option<Lens>)> {
        let AnimatedScene { assets, precision, .. } = &self.animated;
        let (asset, camera) = asset::camera_named(name, assets)?;
        Ok((assets[asset].graph.camera(camera, &assets[asset].transforms_at(seconds, *precision), origin), None))
    }

    fn extreme_materials(&self) -> Vec<Material> {
        let AnimatedScene { rest, assets, .. } = &self.animated;
        assets.iter().flat_map(|asset| extreme_materials(&asset.graph.tracks, &rest.materials)).collect()
    }

    fn focus_targets(&self) -> Vec<&str> {
        let targets = self.animated.assets.iter().flat_map(|asset| {
            let graph = &asset.graph;
            let objects = graph.parts.iter().map(|part| &graph.objects[part.object as usize]);
            graph.node_names.iter().map(|(_, name)| name).chain(objects)
        });
        targets.map(String::as_str).collect()
    }

    fn position_of(&self, name: &str, seconds: f64, origin: DVec3) -> Result<Option<Vec3>> {
        Ok(self.animated.position_of(name, seconds, origin))
    }
}
