//! The scene graph of one file: a hierarchy of nodes, what hangs on them, and the animation and rigs that move them.

pub mod animation;
pub mod deform;
mod hierarchy;
mod punctual;

pub use hierarchy::{CameraNode, Graph, Node, Part, Skin, Snapshot};
pub use punctual::{PunctualKind, PunctualLight};
