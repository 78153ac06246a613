//! The camera and the environment that a job, or one of its views, asks for.

use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub enum CameraSetting {
    /// The scene's first camera, else one that frames the scene.
    Auto,
    Named(String),
    /// `position` differs from `look_at`, and `up` does not lie along the line between them.
    LookAt {
        position: [f64; 3],
        look_at: [f64; 3],
        up: [f32; 3],
        /// Vertical at any aspect, in degrees.
        fov: f32,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum EnvironmentSetting {
    /// An equirectangular map. `rotation` turns it about the scene's up axis, in degrees, by the right-hand rule.
    Map { file: PathBuf, intensity: f32, rotation: f32 },
    /// The same radiance from every direction, with its intensity multiplied in.
    Color([f32; 3]),
    /// The one that a scene with no light gets.
    Neutral { intensity: f32, rotation: f32 },
}
