//! One node as its lowering sees it: the values of its inputs, and its settings.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Deserialize;

use super::context::Context;
use super::tree::TreeNode;
use super::value::Value;
use crate::shader::{Closure, Error, Float, Graph, Result, Vector};

/// By the identifier of each socket. `None` from a family of nodes means that the node is not one of its own.
pub type Outputs = Vec<(&'static str, Value)>;

/// `outputs!("Color" => color, "Fac" => share)` is a lowering's answer.
macro_rules! outputs {
    ($($identifier:literal => $value:expr),* $(,)?) => { vec![$(($identifier, $value.into())),*] };
}

pub(super) use outputs;

pub struct Input {
    pub value: Value,
    pub is_linked: bool,
}

pub struct Node<'a> {
    pub g: &'a Graph,
    pub context: Context<'a>,
    pub(super) source: &'a TreeNode,
    /// One for each of the source's.
    pub(super) inputs: Vec<Input>,
    pub(super) unsupported: &'a RefCell<BTreeSet<String>>,
}

impl<'a> Node<'a> {
    /// Its `bl_idname` less `ShaderNode`, such as `TexNoise`.
    pub fn kind(&self) -> &'a str {
        self.source.kind.strip_prefix("ShaderNode").unwrap_or(&self.source.kind)
    }

    /// `None` if the socket is not enabled, or this release of Blender lacks it.
    pub fn input(&self, identifier: &str) -> Option<&Input> {
        self.inputs.get(self.source.inputs.iter().position(|socket| socket.identifier == identifier)?)
    }

    fn value(&self, identifier: &str) -> Result<&Value> {
        let input = self.input(identifier).ok_or_else(|| Error(format!("it has no input `{identifier}`")))?;
        Ok(&input.value)
    }

    pub fn float(&self, identifier: &str) -> Result<Float> {
        self.value(identifier).map(Value::float)
    }

    pub fn float_or(&self, identifier: &str, default: f32) -> Float {
        self.float(identifier).unwrap_or(default.into())
    }

    /// A colour too.
    pub fn vector(&self, identifier: &str) -> Result<Vector> {
        self.value(identifier).map(Value::vector)
    }

    /// For a socket such as Normal, which stands for something of the surface unless a node feeds it.
    pub fn linked_vector(&self, identifier: &str) -> Option<Vector> {
        self.input(identifier).filter(|input| input.is_linked).map(|input| input.value.vector())
    }

    /// Of a socket that holds a string.
    pub fn text(&self, identifier: &str) -> Option<&'a str> {
        self.source.inputs.iter().find(|socket| socket.identifier == identifier)?.value.as_str()
    }

    pub fn closure(&self, identifier: &str) -> Result<Closure> {
        Ok(if let Value::Closure(closure) = self.value(identifier)? { closure.clone() } else { Closure::default() })
    }

    /// What a node with no inputs holds in its output.
    pub fn own_value(&self) -> Value {
        self.source.outputs.first().map_or(Float::ZERO.into(), Value::of)
    }

    /// Ask for an `Option` where it may be absent.
    pub fn property<T: Deserialize<'a>>(&self, name: &str) -> Result<T> {
        let value = self.source.properties.get(name).unwrap_or(&serde_json::Value::Null);
        T::deserialize(value).map_err(|cause| Error(format!("its `{name}` cannot be read: {cause}")))
    }

    /// What the chosen item of a menu stands for.
    pub fn choice<T: Copy>(&self, name: &str, items: &[(&str, T)]) -> Result<T> {
        let chosen: &str = self.property(name)?;
        let item = items.iter().find(|(identifier, _)| *identifier == chosen);
        item.map(|&(_, it)| it)
            .ok_or_else(|| Error(format!("its `{name}` is {chosen}, which is not known; choose another")))
    }

    /// Says what is left out or approximated, as in "subsurface scattering is rendered as diffuse".
    pub fn unsupported(&self, what: impl Display) {
        self.unsupported.borrow_mut().insert(format!("node {:?}: {what}", self.source.name));
    }
}
