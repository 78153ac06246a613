//! What a frame's files say of its scene. It holds no meshes or textures, so those can be freed before the last write.

use std::sync::Arc;

use glam::Affine3A;

use super::graph::Graph;
use super::{Camera, Names, Scene};

pub struct FrameMetadata {
    pub names: Arc<Names>,
    camera: CameraPath,
}

enum CameraPath {
    Fixed(Camera),
    OnNode { graph: Arc<Graph>, root: Affine3A, viewpoint: usize },
}

impl FrameMetadata {
    pub fn of(scene: &Scene) -> FrameMetadata {
        let motion = &scene.motion;
        let camera = motion.viewpoint.map_or(CameraPath::Fixed(motion.rest.camera), |(prop, viewpoint)| {
            let prop = &motion.props[prop];
            CameraPath::OnNode { graph: Arc::clone(&prop.graph), root: prop.transform, viewpoint }
        });
        FrameMetadata { names: Arc::clone(&scene.roles.names), camera }
    }

    /// That of the pose at this time.
    pub fn camera(&self, seconds: f64) -> Camera {
        match &self.camera {
            CameraPath::Fixed(camera) => *camera,
            CameraPath::OnNode { graph, root, viewpoint } => {
                graph.camera(*viewpoint, &graph.places_at(seconds as f32, *root))
            }
        }
    }
}
