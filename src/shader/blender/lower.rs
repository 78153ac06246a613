//! Lowers the nodes that a tree's output depends on, each after those that feed it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use super::context::{Context, Owner};
use super::node::{Input, Node, Outputs};
use super::tree::{Socket, Trees};
use super::value::Value;
use super::wiring::{Feed, Place, Wiring};
use super::{closures, color, images, inputs, math, normals, paths, patterns, sky, tables, vector};
use crate::shader::{Closure, DisplacementMethod, Error, Graph, Lowered, Result};

type Family = fn(&Node) -> Result<Option<Outputs>>;

const FAMILIES: [Family; 11] = [
    math::lower,
    vector::lower,
    color::lower,
    tables::lower,
    inputs::lower,
    patterns::lower,
    images::lower,
    sky::lower,
    closures::lower,
    normals::lower,
    paths::lower,
];

pub fn lower(trees: &Trees, context: Context) -> Result<Lowered> {
    let (graph, unsupported) = (Graph::new(context.surroundings.clone()), RefCell::default());
    let wiring = Wiring::new(trees);
    let mut lowering = Lowering { g: &graph, context, wiring, done: HashMap::new(), unsupported: &unsupported };
    let whole = lowering.whole()?;
    Lowered::new(&graph, &whole, unsupported.take())
}

struct Lowering<'a> {
    g: &'a Graph,
    context: Context<'a>,
    wiring: Wiring<'a>,
    done: HashMap<Place, Outputs>,
    unsupported: &'a RefCell<BTreeSet<String>>,
}

impl<'a> Lowering<'a> {
    fn whole(&mut self) -> Result<Closure> {
        let Some(place) = self.wiring.output() else { return Ok(Closure::default()) };
        let is_material = self.context.owner == Owner::Material;
        let mut whole = self.closure(place, "Surface")?.as_surface();
        if self.context.surroundings.has_opaque_shadows {
            whole = self.g.opaque_to_shadows(whole);
        }
        if is_material {
            whole = whole.with(self.displacement(place)?).with(self.aovs()?);
        } else if !self.wiring.aov_outputs().is_empty() {
            self.unsupported.borrow_mut().insert("its AOV Output is left out, as only a material's is written".into());
        }
        // A node may mean something else there.
        self.g.enter_volume();
        self.done.clear();
        let volume = self.closure(place, "Volume")?.as_volume();
        if is_material && self.is_linked(place, "Volume")? && !self.is_linked(place, "Surface")? {
            whole = whole.with(self.g.boundary());
        }
        Ok(whole.with(volume))
    }

    fn socket(&self, place: Place, identifier: &str) -> Result<Option<&'a Socket>> {
        Ok(self.wiring.node(place)?.inputs.iter().find(|socket| socket.identifier == identifier))
    }

    fn is_linked(&self, place: Place, identifier: &str) -> Result<bool> {
        Ok(self.socket(place, identifier)?.is_some_and(|socket| socket.link.is_some()))
    }

    fn value(&mut self, place: Place, identifier: &str) -> Result<Option<Value>> {
        self.socket(place, identifier)?.map(|socket| Ok(self.evaluate(place, socket)?.value)).transpose()
    }

    fn closure(&mut self, place: Place, identifier: &str) -> Result<Closure> {
        Ok(if let Some(Value::Closure(closure)) = self.value(place, identifier)? {
            closure
        } else {
            Closure::default()
        })
    }

    fn displacement(&mut self, place: Place) -> Result<Closure> {
        let offset = self.value(place, "Displacement")?.map(|value| value.vector()).filter(|offset| !offset.is(0.0));
        let (Some(offset), g) = (offset, self.g) else { return Ok(Closure::default()) };
        let bump = || g.displaced_normal(offset).map(|normal| g.surface_normal(normal)).unwrap_or_default();
        Ok(match self.context.surroundings.displacement {
            DisplacementMethod::Bump => bump(),
            DisplacementMethod::Displacement => g.displacement(offset),
            DisplacementMethod::Both => bump().with(g.displacement(offset)),
        })
    }

    fn aovs(&mut self) -> Result<Closure> {
        let mut all = Closure::default();
        for place in self.wiring.aov_outputs() {
            let name = self.wiring.node(place)?.properties.get("aov_name").and_then(|name| name.as_str());
            let Some(number) = self.context.surroundings.aovs.iter().position(|it| Some(it.name.as_str()) == name)
            else {
                continue;
            };
            let socket = if self.context.surroundings.aovs[number].is_color { "Color" } else { "Value" };
            let Some(value) = self.value(place, socket)? else { continue };
            all = all.with(self.g.aov(number, value.vector()));
        }
        Ok(all)
    }

    /// It keeps a list of its own, since a chain of nodes may be longer than the stack is deep.
    fn evaluate(&mut self, place: Place, socket: &'a Socket) -> Result<Input> {
        let feed = self.wiring.feed(place, socket)?;
        let mut waiting = Vec::from_iter(feed.node);
        while let Some(&place) = waiting.last() {
            if self.done.contains_key(&place) {
                waiting.pop();
                continue;
            }
            let source = self.wiring.node(place)?;
            let feeds: Vec<_> = source.inputs.iter().map(|it| self.wiring.feed(place, it)).collect::<Result<_>>()?;
            let before = waiting.len();
            waiting.extend(feeds.iter().rev().filter_map(|feed| feed.node).filter(|it| !self.done.contains_key(it)));
            if waiting.len() == before {
                let fed = source.inputs.iter().zip(&feeds);
                let inputs = fed.map(|(socket, feed)| self.input(socket, feed)).collect::<Result<_>>()?;
                let node = Node { g: self.g, context: self.context, source, inputs, unsupported: self.unsupported };
                let outputs = lower_node(&node).map_err(|cause| Error(format!("node {:?}: {cause}", source.name)))?;
                self.done.insert(place, outputs);
            }
        }
        self.input(socket, &feed)
    }

    fn input(&self, socket: &Socket, feed: &Feed) -> Result<Input> {
        let Socket { identifier, kind, .. } = feed.socket;
        let mut value = Value::of(feed.socket);
        if let Some(place) = feed.node {
            let outputs = &self.done[&place];
            match outputs.iter().find(|(name, _)| name == identifier) {
                Some((_, found)) => value = found.clone(),
                // A node that is left out has said so itself. Cycles makes no link from one.
                None if outputs.is_empty() => return Ok(Input { value: Value::of(socket), is_linked: false }),
                None => {
                    let name = &self.wiring.node(place)?.name;
                    self.unsupported
                        .borrow_mut()
                        .insert(format!("node {name:?}: its output {identifier:?} is left out"));
                }
            }
        }
        let step = |(value, from): (Value, _), &to| (value.converted(self.g, from, to), to);
        Ok(Input { value: feed.types.iter().rev().fold((value, *kind), step).0, is_linked: feed.node.is_some() })
    }
}

fn lower_node(node: &Node) -> Result<Outputs> {
    node.g.check_size()?;
    for family in FAMILIES {
        if let Some(outputs) = family(node)? {
            return Ok(outputs);
        }
    }
    node.unsupported(match node.kind() {
        "Script" => "OSL scripts are left out".to_owned(),
        "ShaderToRGB" | "EeveeSpecular" => "it is for EEVEE alone, and is left out, as Cycles leaves it".to_owned(),
        kind => format!("{kind} nodes are left out"),
    });
    Ok(Outputs::new())
}
