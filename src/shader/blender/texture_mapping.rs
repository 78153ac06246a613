//! The point at which a texture node is read: its Vector input, through the mapping that the node itself carries.

use glam::Vec3;
use serde::Deserialize;

use super::node::Node;
use super::vector::{Kind, mapped};
use crate::shader::{Float, Result, Vector};

/// Cycles reads no more of it than this.
#[derive(Deserialize)]
struct TextureMapping {
    vector_type: Kind,
    translation: [f32; 3],
    rotation: [f32; 3],
    scale: [f32; 3],
    mapping_x: Axis,
    mapping_y: Axis,
    mapping_z: Axis,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum Axis {
    X,
    Y,
    Z,
    None,
}

impl TextureMapping {
    fn axes(&self) -> [Axis; 3] {
        [self.mapping_x, self.mapping_y, self.mapping_z]
    }

    fn does_nothing(&self) -> bool {
        (self.translation, self.rotation, self.scale) == ([0.0; 3], [0.0; 3], [1.0; 3])
            && self.axes() == [Axis::X, Axis::Y, Axis::Z]
    }

    /// A scale that is divided by is kept from 0.
    fn settings(&self) -> [Vector; 3] {
        let least = if matches!(self.vector_type, Kind::Texture | Kind::Normal) { 1e-5 } else { 0.0 };
        let scale = self.scale.map(|scale| if scale < 0.0 { scale.min(-least) } else { scale.max(least) });
        [self.translation, self.rotation, scale].map(|it| Vec3::from(it).into())
    }
}

impl Node<'_> {
    /// `default` is what the Vector input stands for while nothing is linked to it.
    pub fn mapped_vector(&self, default: impl FnOnce() -> Vector) -> Result<Vector> {
        let given = self.linked_vector("Vector").unwrap_or_else(default);
        let mapping: Option<TextureMapping> = self.property("texture_mapping")?;
        let Some(mapping) = mapping.filter(|mapping| !mapping.does_nothing()) else { return Ok(given) };
        let chosen = Vector(mapping.axes().map(|axis| given.0.get(axis as usize).copied().unwrap_or(Float::ZERO)));
        Ok(mapped(self.g, chosen, mapping.vector_type, mapping.settings()))
    }

    pub fn pattern_point(&self) -> Result<Vector> {
        self.mapped_vector(|| self.g.generated())
    }
}
