//! What a scene is made of, whatever it was read from.

pub mod bounds;
mod camera;
pub mod image;
mod lamp;
mod light;
mod links;
mod lookup;
mod material;
pub mod mesh;
mod objects;
mod panorama;
pub mod precision;
mod scene;
mod shared;
mod shared_mesh;
mod up_axis;
mod visibility;

pub use self::image::{Bitmap, Image, Texels, Tiled};
pub use bounds::Bounds;
pub use camera::{Body, Camera, Clipping, Lens, Projection, Shutter};
pub use lamp::{Cone, Lamp, LampShape};
pub use light::{Environment, EnvironmentMap, EnvironmentSampling, FastGi, Light};
pub use links::{LightLink, ObjectLinks};
pub use lookup::Lookup;
pub use material::{AlphaMode, EmissionSampling, Material, Role, Texture, UvTransform, Wrap};
pub use mesh::{Interior, Round};
pub use mesh::{Mesh, TriangleValues};
pub use objects::LightTraits;
pub use objects::{ObjectTraits, Objects};
pub use panorama::{Mapping, Panorama};
pub use scene::{Instance, Names, PersistentId, Scene, Variability};
pub use shared::{ContentId, Shared};
pub use shared_mesh::SharedMesh;
pub use up_axis::UpAxis;
pub use visibility::{LightVisibility, RayKinds};
