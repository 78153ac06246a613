//! The operands of a BSDF's instruction. A group that a constant makes idle is left out, with its feature.

use crate::kernel::layout::*;
use crate::shader::blender::node::Node;
use crate::shader::{Closure, Float, Result, Role, Vector};

/// Cycles takes a weight up to this for none.
pub const LEAST_WEIGHT: f32 = 1e-5;
/// In nanometres.
const THINNEST_FILM: f32 = 0.1;

const DISTRIBUTIONS: [(&str, (u32, Features)); 4] = [
    ("GGX", (0, 0)),
    ("MULTI_GGX", (BSDF_MULTISCATTER, 0)),
    ("BECKMANN", (BSDF_BECKMANN, FEATURE_BECKMANN_LOBES)),
    ("ASHIKHMIN_SHIRLEY", (BSDF_ASHIKHMIN, FEATURE_RARE_LOBES)),
];

pub fn may_exceed(value: Float, limit: f32) -> bool {
    value.constant().is_none_or(|constant| constant > limit)
}

/// Its methods are called in the order that kernels/layout/shader/closures.h gives.
#[must_use]
pub struct Bsdf<'a> {
    node: &'a Node<'a>,
    options: u32,
    features: Features,
    operands: Vec<Float>,
}

impl<'a> Bsdf<'a> {
    pub fn new(node: &'a Node<'a>, color: Vector) -> Self {
        let options = if node.context.surroundings.has_uncorrected_bumps { BSDF_UNCORRECTED } else { 0 };
        Bsdf { node, options, features: 0, operands: Vec::new() }.normal("Normal", BSDF_NORMAL).vector(color)
    }

    pub fn option(self, option: u32) -> Self {
        Self { options: self.options | option, ..self }
    }

    pub fn needs(self, feature: Features) -> Self {
        Self { features: self.features | feature, ..self }
    }

    pub fn float(mut self, value: Float) -> Self {
        self.operands.push(value);
        self
    }

    pub fn vector(self, value: Vector) -> Self {
        value.0.into_iter().fold(self, Self::float)
    }

    pub fn input(self, identifier: &str) -> Result<Self> {
        self.node.float(identifier).map(|value| self.float(value))
    }

    pub fn normal(self, identifier: &str, option: u32) -> Self {
        match self.node.linked_vector(identifier) {
            Some(normal) => self.option(option).vector(normal),
            None => self,
        }
    }

    /// Adds the input, with the option and the feature, unless it is too small to matter.
    pub fn weight(self, identifier: &str, option: u32, feature: Features) -> Result<Self> {
        let weight = self.node.float(identifier)?;
        Ok(if may_exceed(weight, LEAST_WEIGHT) { self.option(option).needs(feature).float(weight) } else { self })
    }

    pub fn has(&self, option: u32) -> bool {
        self.options & option != 0
    }

    pub fn diffuse_roughness(self, identifier: &str) -> Result<Self> {
        self.weight(identifier, BSDF_DIFFUSE_ROUGHNESS, FEATURE_OREN_NAYAR_LOBES)
    }

    /// Their distribution and their roughness.
    pub fn facets(self) -> Result<Self> {
        let (option, feature) = self.node.choice("distribution", &DISTRIBUTIONS)?;
        self.option(option).needs(feature).input("Roughness")
    }

    pub fn anisotropy(self, strength: &str, rotation: &str) -> Result<Self> {
        let node = self.node;
        if node.float(strength)?.is(0.0) {
            return Ok(self);
        }
        let tangent = node.linked_vector("Tangent").unwrap_or_else(|| node.g.tangent());
        let bsdf = self.option(BSDF_ANISOTROPY).needs(FEATURE_ANISOTROPIC_LOBES);
        Ok(bsdf.input(strength)?.input(rotation)?.vector(tangent))
    }

    /// Its method, its radius and its anisotropy.
    pub fn subsurface(self, method: &str, [radius, scale, anisotropy]: [&str; 3]) -> Result<Self> {
        let node = self.node;
        let method =
            node.choice(method, &[("RANDOM_WALK", 0), ("RANDOM_WALK_SKIN", BSDF_SKIN), ("BURLEY", BSDF_BURLEY)])?;
        let radius = node.g.scale(node.vector(radius)?, node.float(scale)?);
        Ok(self.option(method).needs(FEATURE_SUBSURFACE).vector(radius).float(node.float_or(anisotropy, 0.0)))
    }

    /// Before Blender 5, only the Principled BSDF has one.
    pub fn film(self) -> Self {
        let [thickness, ior] = ["Thin Film Thickness", "Thin Film IOR"].map(|name| self.node.float_or(name, 0.0));
        if !may_exceed(thickness, THINNEST_FILM) {
            return self;
        }
        let bare_metal = if self.node.context.version < [5, 0] { BSDF_BARE_METAL } else { 0 };
        self.option(BSDF_FILM | bare_metal).needs(FEATURE_FILM_LOBES).float(thickness).float(ior)
    }

    pub fn closure(self, opcode: u32) -> Closure {
        let call = self.node.g.call(opcode).word(self.options).needs(self.features);
        let role = if opcode == OP_COVERED_EMISSION { Role::Emission } else { Role::Scattering };
        self.operands.into_iter().fold(call, |call, operand| call.float(operand)).closure(role)
    }
}
