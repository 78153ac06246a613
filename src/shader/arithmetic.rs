//! The sums that lowering is written in. Each leaves out what a constant 0 or 1 makes needless.

use glam::{Affine3A, Vec3};

use super::{Float, Graph, Vector};
use crate::kernel::layout::*;

impl Graph {
    fn binary(&self, opcode: u32, a: Float, b: Float) -> Float {
        self.call(opcode).float(a).float(b).pure::<1>()[0]
    }

    pub fn add(&self, a: impl Into<Float>, b: impl Into<Float>) -> Float {
        match (a.into(), b.into()) {
            (zero, other) | (other, zero) if zero.is(0.0) => other,
            (a, b) => self.binary(OP_ADD, a, b),
        }
    }

    pub fn subtract(&self, a: impl Into<Float>, b: impl Into<Float>) -> Float {
        let (a, b) = (a.into(), b.into());
        if b.is(0.0) { a } else { self.binary(OP_SUBTRACT, a, b) }
    }

    pub fn multiply(&self, a: impl Into<Float>, b: impl Into<Float>) -> Float {
        match (a.into(), b.into()) {
            (zero, _) | (_, zero) if zero.is(0.0) => Float::ZERO,
            (one, other) | (other, one) if one.is(1.0) => other,
            (a, b) => self.binary(OP_MULTIPLY, a, b),
        }
    }

    pub fn clamp(&self, value: Float, least: impl Into<Float>, most: impl Into<Float>) -> Float {
        self.call(OP_CLAMP).float(value).float(least).float(most).pure::<1>()[0]
    }

    pub fn saturate(&self, value: Float) -> Float {
        self.clamp(value, 0.0, 1.0)
    }

    /// `operation` is a `MATH_` constant. Operands that are left out are 0.
    pub fn math<const N: usize>(&self, operation: u32, operands: [Float; N]) -> Float {
        let [a, b, c] = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Float::ZERO));
        match operation {
            MATH_ADD => self.add(a, b),
            MATH_SUBTRACT => self.subtract(a, b),
            MATH_MULTIPLY => self.multiply(a, b),
            MATH_DIVIDE | MATH_POWER | MATH_GAMMA if b.is(1.0) => a,
            _ => self.call(OP_MATH).word(operation).float(a).float(b).float(c).pure::<1>()[0],
        }
    }

    /// `operation` is a `MATH_` or a `VECTOR_` constant. Operands that are left out are 0.
    pub fn vector_math<const N: usize>(&self, operation: u32, operands: [Vector; N]) -> Vector {
        let [a, b, c] = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Vector::ZERO));
        match operation {
            MATH_ADD | MATH_SUBTRACT if b.is(0.0) => a,
            MATH_MULTIPLY | MATH_DIVIDE | MATH_POWER | MATH_GAMMA if b.is(1.0) => a,
            MATH_ADD if a.is(0.0) => b,
            MATH_MULTIPLY if a.is(1.0) => b,
            MATH_MULTIPLY if a.is(0.0) || b.is(0.0) => Vector::ZERO,
            _ => Vector(self.call(OP_VECTOR_MATH).word(operation).vector(a).vector(b).vector(c).pure()),
        }
    }

    pub fn scale(&self, vector: Vector, factor: impl Into<Vector>) -> Vector {
        self.vector_math(MATH_MULTIPLY, [vector, factor.into()])
    }

    pub fn dot(&self, a: Vector, b: impl Into<Vector>) -> Float {
        self.vector_math(VECTOR_DOT, [a, b.into()]).0[0]
    }

    pub fn normalize(&self, vector: Vector) -> Vector {
        self.vector_math(VECTOR_NORMALIZE, [vector])
    }

    pub fn mix(&self, a: Vector, b: Vector, share: Float) -> Vector {
        match share.constant() {
            _ if a == b => a,
            Some(0.0) => a,
            Some(1.0) => b,
            _ => Vector(self.call(OP_MIX).vector(a).vector(b).float(share).pure()),
        }
    }

    pub fn mix_floats(&self, a: Float, b: Float, share: Float) -> Float {
        self.mix(a.into(), b.into(), share).0[0]
    }

    /// `columns` are the images of the three axes, and then of the origin.
    pub fn transform_by(&self, point: Vector, columns: [Vector; 4]) -> Vector {
        let identity = [Vec3::X, Vec3::Y, Vec3::Z, Vec3::ZERO];
        if columns.map(Vector::constant) == identity.map(Some) {
            return point;
        }
        Vector(columns.into_iter().fold(self.call(OP_TRANSFORM).vector(point), |call, it| call.vector(it)).pure())
    }

    pub fn transform(&self, point: Vector, by: Affine3A) -> Vector {
        self.transform_by(point, by.to_cols_array_2d().map(|column| Vec3::from(column).into()))
    }

    /// Of linear Rec. 709.
    pub fn luminance(&self, color: Vector) -> Float {
        self.dot(color, Vec3::new(0.212_672_9, 0.715_152_2, 0.072_175))
    }

    /// The row at `place`, from 0 to 1, of a table of two rows or more. `flags` are `TABLE_` bits.
    pub fn look_up<const N: usize>(&self, rows: &[[f32; N]], flags: u32, place: Float) -> [Float; N] {
        assert!(rows.len() >= 2, "a table has two ends");
        let call = self.call(OP_TABLE).table(rows.as_flattened());
        call.word(rows.len() as u32).word(N as u32).word(flags).float(place).pure()
    }
}
