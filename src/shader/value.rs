//! The values that flow through a graph. A vector is three floats, so taking one apart costs nothing.

use glam::Vec3;

/// A constant, or a result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    /// Its bits, so that equal nodes can be found by hashing.
    Constant(u32),
    Result {
        node: u32,
        index: u8,
    },
}

/// A point, a direction or a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vector(pub [Float; 3]);

impl Float {
    pub const ZERO: Float = Float::Constant(0);
    pub const ONE: Float = Float::Constant(1f32.to_bits());

    pub fn constant(self) -> Option<f32> {
        match self {
            Float::Constant(bits) => Some(f32::from_bits(bits)),
            Float::Result { .. } => None,
        }
    }

    /// Whether it is that constant.
    pub fn is(self, value: f32) -> bool {
        self.constant() == Some(value)
    }

    pub(super) fn node(self) -> Option<usize> {
        match self {
            Float::Constant(_) => None,
            Float::Result { node, .. } => Some(node as usize),
        }
    }
}

impl Vector {
    pub const ZERO: Vector = Vector([Float::ZERO; 3]);
    pub const ONE: Vector = Vector([Float::ONE; 3]);

    pub fn constant(self) -> Option<Vec3> {
        let [x, y, z] = self.0;
        Some(Vec3::new(x.constant()?, y.constant()?, z.constant()?))
    }

    /// Whether each part is that constant.
    pub fn is(self, value: f32) -> bool {
        self.0.iter().all(|part| part.is(value))
    }
}

impl From<f32> for Float {
    fn from(value: f32) -> Self {
        // Other NaNs stand for places on the stack.
        Float::Constant(if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() })
    }
}

impl From<Vec3> for Vector {
    fn from(value: Vec3) -> Self {
        Vector(value.to_array().map(Float::from))
    }
}

impl From<Float> for Vector {
    fn from(value: Float) -> Self {
        Vector([value; 3])
    }
}

impl From<f32> for Vector {
    fn from(value: f32) -> Self {
        Float::from(value).into()
    }
}
