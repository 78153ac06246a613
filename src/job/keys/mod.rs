//! The manifest's keys. `table` lists them all, and `build` reads them into a job. A group of keys that belong together
//! has a file with both its rows and its reader.

mod build;
mod compositing;
mod crop;
pub mod external;
mod files;
mod lights;
pub mod models;
pub mod optics;
pub mod outputs;
mod rays;
mod shape;
mod shot;
mod stage;
mod table;
pub mod views;

pub use build::build;
pub use compositing::{MAX_LIGHT_GROUPS, is_group_name, spoils};
pub use shape::{Key, MAX_SIDE, Shape};
pub use stage::NEUTRAL;
pub use table::MANIFEST;
