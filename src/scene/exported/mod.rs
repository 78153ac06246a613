//! The frames of an export as a [`SceneSource`](super::source::SceneSource), with the meaning that Cycles or USD gives them.
//!
//! They keep their own coordinates. A frame is converted when it is asked for, and takes the meshes, shaders
//! and images that have not changed from the frame before.

mod camera;
mod evaluate;
mod frames;
mod hash;
mod images;
mod instances;
mod lamps;
mod links;
mod look;
mod materials;
mod meshes;
mod motion;
mod objects;
mod open;
mod overrides;
mod shaders;
mod source;
#[cfg(test)]
mod tests;
mod usd;
mod world;

pub use frames::Frames;
pub use look::Looks;
pub use source::ExportedSource;

/// A name for a message, which stays on its line.
fn quoted(name: &str) -> String {
    let shown = |letter: char| if letter.is_control() { letter.escape_default().collect() } else { letter.to_string() };
    format!("`{}`", name.chars().map(shown).collect::<String>())
}
