//! Many views of many models, and their labels.

mod labels;
mod models;
mod views;

use serde_json::Value;

use crate::support::Studio;

/// A box from the origin to (`size`, `size` / 2, `size` / 4), moved along X, as an OBJ whose object is called `Box`.
pub fn write_box(studio: &Studio, name: &str, size: f64, x: f64) {
    let corner = |bits: u8| [0, 1, 2].map(|axis| f64::from(bits >> axis & 1) * size / f64::from(1 << axis));
    let vertices: String = (0..8).map(corner).map(|[a, b, c]| format!("v {} {b} {c}\n", a + x)).collect();
    let faces = "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n";
    studio.write(name, format!("o Box\n{vertices}{faces}"));
}

pub fn json(studio: &Studio, name: &str) -> Value {
    serde_json::from_slice(&studio.read(name)).unwrap()
}
