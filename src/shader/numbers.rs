//! Up to sixteen values of a graph, with arithmetic on each, so that a formula can be written as it reads.

use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{Float, Graph, Vector};
use crate::kernel::layout::*;

const MOST: usize = 16;

/// One number stands for as many as it is combined with, and any other that is too short goes on with zeros.
#[derive(Clone, Copy)]
pub(crate) struct Numbers<'g> {
    g: &'g Graph,
    parts: [Float; MOST],
    len: usize,
}

/// What arithmetic takes beside [`Numbers`].
pub(crate) trait Operand<'g> {
    fn within(self, g: &'g Graph) -> Numbers<'g>;
}

impl<'g> Operand<'g> for Numbers<'g> {
    fn within(self, _: &'g Graph) -> Numbers<'g> {
        self
    }
}

impl<'g> Operand<'g> for f32 {
    fn within(self, g: &'g Graph) -> Numbers<'g> {
        g.numbers([self])
    }
}

impl<'g> Operand<'g> for Float {
    fn within(self, g: &'g Graph) -> Numbers<'g> {
        g.numbers([self])
    }
}

impl<'g> Operand<'g> for Vector {
    fn within(self, g: &'g Graph) -> Numbers<'g> {
        g.numbers(self.0)
    }
}

impl Graph {
    /// There is always at least one.
    pub fn numbers(&self, given: impl IntoIterator<Item = impl Into<Float>>) -> Numbers<'_> {
        let mut parts = [Float::ZERO; MOST];
        let count = parts.iter_mut().zip(given).map(|(own, part)| *own = part.into()).count();
        Numbers { g: self, parts, len: count.max(1) }
    }

    pub fn of<'g>(&'g self, value: impl Operand<'g>) -> Numbers<'g> {
        value.within(self)
    }
}

impl<'g> Numbers<'g> {
    pub fn parts(&self) -> &[Float] {
        &self.parts[..self.len]
    }

    fn part(self, index: usize) -> Float {
        *self.parts.get(if self.len == 1 { 0 } else { index }).unwrap_or(&Float::ZERO)
    }

    pub fn at(self, index: usize) -> Self {
        self.g.of(self.part(index))
    }

    pub fn split<const N: usize>(self) -> [Self; N] {
        std::array::from_fn(|index| self.at(index))
    }

    pub fn fitted(self, len: usize) -> Self {
        self.g.numbers((0..len).map(|index| self.part(index)))
    }

    /// Followed by those of `other`.
    pub fn with(self, other: impl Operand<'g>) -> Self {
        self.g.numbers(self.parts().iter().chain(other.within(self.g).parts()).copied())
    }

    pub fn float(self) -> Float {
        self.parts[0]
    }

    pub fn vector(self) -> Vector {
        Vector([0, 1, 2].map(|index| self.part(index)))
    }

    /// Whether each is that constant.
    pub fn is(self, value: f32) -> bool {
        self.parts().iter().all(|part| part.is(value))
    }

    /// One instruction does the first three, unless they are alike or it would keep constants from folding.
    fn zip<const N: usize>(
        operands: [Self; N],
        one: impl Fn([Float; N]) -> Float,
        three: impl Fn([Vector; N]) -> Option<Vector>,
    ) -> Self {
        let len = operands.iter().map(|it| it.len).max().unwrap_or(1);
        let column = |index| operands.map(|it| it.part(index));
        let is_folded = |index| column(index).iter().all(|part| part.constant().is_some());
        let is_joint = len >= 3 && (column(0) != column(1) || column(0) != column(2)) && !(0..3).any(is_folded);
        let first = is_joint.then(|| three(operands.map(Self::vector))).flatten();
        let joint = |index: usize| first?.0.get(index).copied();
        operands[0].g.numbers((0..len).map(|index| joint(index).unwrap_or_else(|| one(column(index)))))
    }

    /// `operation` is a `MATH_` constant of one operand.
    pub fn map(self, operation: u32) -> Self {
        Self::zip([self], |it| self.g.math(operation, it), |it| Some(self.g.vector_math(operation, it)))
    }

    /// Likewise of two.
    pub fn apply(self, operation: u32, other: impl Operand<'g>) -> Self {
        let g = self.g;
        Self::zip([self, other.within(g)], |it| g.math(operation, it), |it| Some(g.vector_math(operation, it)))
    }

    pub fn min(self, other: impl Operand<'g>) -> Self {
        self.apply(MATH_MINIMUM, other)
    }

    pub fn max(self, other: impl Operand<'g>) -> Self {
        self.apply(MATH_MAXIMUM, other)
    }

    pub fn pow(self, exponent: impl Operand<'g>) -> Self {
        self.apply(MATH_POWER, exponent)
    }

    pub fn ln(self) -> Self {
        self.max(1e-30).apply(MATH_LOGARITHM, std::f32::consts::E)
    }

    /// 1 or 0.
    pub fn exceeds(self, other: impl Operand<'g>) -> Self {
        self.apply(MATH_GREATER_THAN, other)
    }

    pub fn clamp(self, least: impl Operand<'g>, most: impl Operand<'g>) -> Self {
        let g = self.g;
        Self::zip([self, least.within(g), most.within(g)], |[it, least, most]| g.clamp(it, least, most), |_| None)
    }

    pub fn saturate(self) -> Self {
        self.clamp(0.0, 1.0)
    }

    /// `share` of the way to `other`.
    pub fn mix(self, other: impl Operand<'g>, share: impl Operand<'g>) -> Self {
        let g = self.g;
        Self::zip(
            [self, other.within(g), share.within(g)],
            |[a, b, share]| g.mix_floats(a, b, share),
            |[a, b, shares]| (shares == shares.0[0].into()).then(|| g.mix(a, b, shares.0[0])),
        )
    }

    /// It is a step where the two ends meet.
    pub fn smoothstep(self, low: Self, high: Self) -> Self {
        let along = ((self - low) / (high - low)).saturate();
        self.g.of(1.0).mix(along * along * (3.0 - along * 2.0), high.exceeds(self))
    }

    pub fn dot(self, other: Self) -> Self {
        match (self.len, other.len) {
            (3, 3) => self.g.of(self.g.dot(self.vector(), other.vector())),
            _ => (self * other).sum(),
        }
    }

    pub fn sum(self) -> Self {
        self.g.of(self.parts().iter().fold(Float::ZERO, |sum, &part| self.g.add(sum, part)))
    }

    pub fn cross(self, other: Self) -> Self {
        self.g.of(self.g.vector_math(VECTOR_CROSS, [self.vector(), other.vector()]))
    }

    pub fn length(self) -> Self {
        self.dot(self).map(MATH_SQRT)
    }

    pub fn normalize(self) -> Self {
        if self.len == 3 { self.g.of(self.g.normalize(self.vector())) } else { self / self.length() }
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $operation:ident),*) => {$(
        impl<'g, T: Operand<'g>> $name<T> for Numbers<'g> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.apply($operation, other)
            }
        }

        impl<'g> $name<Numbers<'g>> for f32 {
            type Output = Numbers<'g>;

            fn $method(self, other: Numbers<'g>) -> Numbers<'g> {
                self.within(other.g).apply($operation, other)
            }
        }
    )*};
}

operators!(Add add MATH_ADD, Sub sub MATH_SUBTRACT, Mul mul MATH_MULTIPLY, Div div MATH_DIVIDE);

impl Neg for Numbers<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self * -1.0
    }
}
