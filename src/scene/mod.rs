//! Scenes: what there is to render at a given time, whatever it was read from. Nothing here knows a manifest.
//!
//! A [`SceneSource`](source::SceneSource) gives a [`Scene`] for any time, and a [`StagedScene`] applies plain [`settings`] to it. `files` is the
//! source of glTF, OBJ, PLY and STL, which `import` reads into a `graph` each.
//!
//! The world is right-handed, in metres and linear Rec. 709. A source says which way is up.

mod error;
mod exported;
mod files;
mod graph;
mod import;
mod limits;
mod load;
mod model;
mod recent;
pub mod settings;
mod setup;
pub mod source;
mod staging;
#[cfg(test)]
pub mod tests;
pub mod views;
pub mod wildcard;

pub use error::{Error, Notice};
pub use exported::Frames;
pub use files::animated_span;
pub use import::{is_open_ended, material_libraries};
pub use load::{load, load_exported};
pub use model::{
    AlphaMode, Bitmap, Bounds, Camera, Clipping, Cone, ContentId, EmissionSampling, Environment, EnvironmentMap,
    EnvironmentSampling, FastGi, Image, Instance, Lamp, LampShape, Lens, Light, LightLink, LightVisibility, Lookup,
    Material, Mesh, Names, ObjectLinks, ObjectTraits, Objects, PersistentId, Projection, RayKinds, Scene, Shared,
    SharedMesh, Texels, Texture, Tiled, TriangleValues, UvTransform, Variability, Wrap,
};
pub use model::{Body, Interior, LightTraits, Look, Mapping, Panorama, Round, Shutter, UpAxis};
pub use recent::Recent;
pub use source::FrameMetadata;
pub use staging::{Deformation, MotionTrack, MotionTracks, StagedScene, Tags, Vertices, ViewMaps};
