//! Lowers a material's nodes in order, and puts its terminals together.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::context::Context;
use super::node::{Node, Value, Values};
use super::surface::Surface;
use super::tree::{Source, Tree};
use super::{bsdf, colors, geometry, images, math, matrices, media, patterns, physics, shaders};
use crate::shader::{Closure, Error, Graph, Lowered, Numbers, Result};

type Family = for<'a, 'g> fn(&Node<'a, 'g>) -> Option<Value<'g>>;
type Formula = for<'a, 'g> fn(&Node<'a, 'g>) -> Option<Numbers<'g>>;

/// These come first, since they give `add`, `multiply` and `mix` another meaning for their own types.
const FAMILIES: [Family; 4] = [bsdf::lower, media::lower, shaders::lower, physics::lower];
const FORMULAS: [Formula; 6] =
    [matrices::lower, math::lower, colors::lower, geometry::lower, patterns::lower, images::lower];

pub fn lower(tree: &Tree, context: &Context) -> Result<Lowered> {
    let (g, unsupported) = (&Graph::new(context.surroundings.clone()), RefCell::default());
    let outside = Pass::new(g, tree, context, &unsupported)?;
    let surface = (context.finish)(g, outside.surface());
    let is_hollow = surface.interior.is_empty() && tree.volume.is_none();
    let mut whole = if tree.surface.is_none() && !is_hollow { g.boundary() } else { surface.closure(g) };
    if let Some(offset) = outside.terminal(&tree.displacement).numbers().filter(|offset| !offset.is(0.0)) {
        let bump = g.displaced_normal(offset.vector()).map(|normal| g.surface_normal(normal));
        whole = whole.with(bump.unwrap_or_default()).with(g.displacement(offset.vector()));
    }
    if !is_hollow {
        // A node may mean something else there.
        g.enter_volume();
        whole = whole.with(Pass::new(g, tree, context, &unsupported)?.interior());
    }
    Lowered::new(g, &whole, unsupported.take())
}

struct Pass<'g> {
    g: &'g Graph,
    tree: &'g Tree,
    done: Vec<Value<'g>>,
}

impl<'g> Pass<'g> {
    fn new(g: &'g Graph, tree: &'g Tree, context: &Context, unsupported: &RefCell<BTreeSet<String>>) -> Result<Self> {
        if tree.images.iter().flatten().any(|&image| image as usize >= context.images.len()) {
            return Err(Error("an image of it is not in the export; export the scene again".into()));
        }
        let (mut pass, mut parameters) = (Pass { g, tree, done: Vec::new() }, Values::new());
        for source in &tree.nodes {
            g.check_size()?;
            let inputs = source.inputs.iter().map(|(name, feed)| (name.as_str(), pass.value(feed))).collect();
            let value = lower_node(&Node { g, context, tree, source, inputs, parameters: &parameters, unsupported });
            match &source.parameter {
                Some(name) => drop(parameters.insert(name, value.clone())),
                None if source.kind == "surface" => parameters.clear(),
                None => {}
            }
            pass.done.push(value);
        }
        Ok(pass)
    }

    fn value(&self, source: &'g Source) -> Value<'g> {
        match source {
            Source::Numbers(numbers) => Value::Numbers(self.g.numbers(numbers.iter().copied())),
            Source::Text(text) => Value::Text(text),
            Source::Output { node, output } => match self.done.get(*node) {
                Some(Value::Named(all)) => {
                    all.iter().find(|(name, _)| name == output).map_or(Value::Nothing, |it| Value::Numbers(it.1))
                }
                value => value.cloned().unwrap_or(Value::Nothing),
            },
        }
    }

    fn terminal(&self, source: &'g Option<Source>) -> Value<'g> {
        source.as_ref().map_or(Value::Nothing, |source| self.value(source))
    }

    fn surface(&self) -> Surface<'g> {
        match [&self.tree.surface, &self.tree.backsurface].map(|side| self.terminal(side)) {
            [Value::Surface(front), Value::Surface(back)] => front.mix(self.g, back, self.g.of(self.g.backfacing())),
            [Value::Surface(both), _] => both,
            _ => Surface::black(self.g),
        }
    }

    fn interior(&self) -> Closure {
        match self.terminal(&self.tree.volume) {
            Value::Medium(medium) => medium.closure(self.g),
            _ => self.surface().interior.closure(self.g),
        }
    }
}

fn lower_node<'g>(node: &Node<'_, 'g>) -> Value<'g> {
    let passed = match node.kind() {
        "dot" => Some(node.inputs.get("in")),
        "constant" => Some(node.inputs.get("value")),
        "geompropvalueuniform" => {
            node.unsupported(format!("the primvar `{}` is text, and is left out", node.text("geomprop")));
            Some(node.inputs.get("default"))
        }
        _ => None,
    };
    let value = (passed.map(|value| value.cloned().unwrap_or(Value::Nothing)))
        .or_else(|| FAMILIES.iter().find_map(|family| family(node)))
        .or_else(|| FORMULAS.iter().find_map(|formula| formula(node)).map(Value::Numbers));
    match (value, node.width()) {
        (Some(Value::Numbers(numbers)), Some(width)) => Value::Numbers(numbers.fitted(width)),
        (Some(value), _) => value,
        (None, _) => {
            node.unsupported(format!("`{}` nodes are left out", node.kind()));
            Value::Nothing
        }
    }
}
