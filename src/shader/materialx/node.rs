//! One node as its lowering sees it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use super::context::Context;
use super::layers::Bsdf;
use super::medium::Medium;
use super::surface::Surface;
use super::tree::{Tree, TreeNode};
use crate::shader::{Graph, Numbers};

/// An EDF is its radiance, and a displacement its offset in the world.
#[derive(Clone)]
pub enum Value<'g> {
    Numbers(Numbers<'g>),
    Text(&'g str),
    Bsdf(Bsdf<'g>),
    Medium(Medium<'g>),
    Surface(Surface<'g>),
    /// Those of a node that has several.
    Named(Vec<(&'static str, Numbers<'g>)>),
    Nothing,
}

pub type Values<'g> = BTreeMap<&'g str, Value<'g>>;

pub struct Node<'a, 'g> {
    pub g: &'g Graph,
    pub context: &'a Context<'a>,
    pub tree: &'g Tree,
    pub source: &'g TreeNode,
    pub inputs: Values<'g>,
    /// The inputs of the shading model that it is a part of.
    pub parameters: &'a Values<'g>,
    pub unsupported: &'a RefCell<BTreeSet<String>>,
}

impl<'g> Value<'g> {
    pub fn numbers(&self) -> Option<Numbers<'g>> {
        if let Value::Numbers(numbers) = self { Some(*numbers) } else { None }
    }
}

impl<'g> Node<'_, 'g> {
    pub fn kind(&self) -> &'g str {
        &self.source.kind
    }

    /// How many numbers its result has, if it is made of them.
    pub fn width(&self) -> Option<usize> {
        Some(match self.source.result.as_str() {
            "float" | "integer" | "boolean" => 1,
            "vector2" => 2,
            "vector3" | "color3" | "EDF" | "displacementshader" => 3,
            "vector4" | "color4" => 4,
            "matrix33" => 9,
            "matrix44" => 16,
            _ => return None,
        })
    }

    /// Zero if nothing feeds it.
    pub fn get(&self, name: &str) -> Numbers<'g> {
        self.inputs.get(name).and_then(Value::numbers).unwrap_or_else(|| self.g.of(0.0))
    }

    pub fn all<const N: usize>(&self, names: [&str; N]) -> [Numbers<'g>; N] {
        names.map(|name| self.get(name))
    }

    pub fn text(&self, name: &str) -> &'g str {
        if let Some(Value::Text(text)) = self.inputs.get(name) { text } else { "" }
    }

    pub fn bsdf(&self, name: &str) -> Bsdf<'g> {
        if let Some(Value::Bsdf(bsdf)) = self.inputs.get(name) { bsdf.clone() } else { Bsdf::none(self.g) }
    }

    pub fn medium(&self, name: &str) -> Medium<'g> {
        if let Some(Value::Medium(medium)) = self.inputs.get(name) { medium.clone() } else { Medium::default() }
    }

    pub fn surface(&self, name: &str) -> Surface<'g> {
        if let Some(Value::Surface(surface)) = self.inputs.get(name) { surface.clone() } else { Surface::black(self.g) }
    }

    pub fn parameter(&self, name: &str) -> Option<Numbers<'g>> {
        self.parameters.get(name)?.numbers()
    }

    /// UsdPreviewSurface's opacity is for cards and leaves, so what passes it must not be bent.
    pub fn is_thin_walled(&self) -> bool {
        let own = self.parameter("thin_walled").or(self.parameter("geometry_thin_walled")).map(|it| it.is(1.0));
        own.unwrap_or(self.parameter("opacityMode").is_some() || self.tree.is_thin_walled)
    }

    pub fn unsupported(&self, what: impl Display) {
        self.unsupported.borrow_mut().insert(what.to_string());
    }
}
