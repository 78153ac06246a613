//! Reading an export: the folder in which an exporter leaves what another program evaluated, frame by frame.
//!
//! docs/formats.md describes the files. This module checks their structure; `scene` gives them their meaning.

mod application;
mod arrays;
mod error;
mod folder;
mod frame;
mod header;
mod instances;
mod mesh;
mod picture;
mod rna;
mod shapes;
#[cfg(test)]
mod tests;
mod view;

pub use application::Application;
pub use arrays::{Arrays, Scalar, hash_file};
pub(crate) use error::Error;
pub use folder::Export;
pub use frame::{Camera, Frame, Links, Object, Prototype, Shaded, Step};
pub use header::{Aov, File, FileKind, Header, Notice, NoticeKind, Options, Settings, StageOptions, Variant};
pub use instances::{Instance, Instances, Particle, matrix};
pub use mesh::{AttributeData, AttributeKind, Domain, Mesh, MeshData};
pub use picture::{ColorSpace, Image, Pixels, Tile};
pub use rna::Rna;
pub use shapes::{Cage, Grids, RoundForm, Rounds};
pub use view::View;
