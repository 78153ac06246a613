//! The meaning of what only a USD stage's frames have: its cameras, its lights, and the inputs of its materials.

pub mod camera;
pub mod domes;
pub mod emission;
pub mod lamps;
pub mod parameters;
