//! A graph as it is built. Equal nodes are made once, and a node of constants is worked out at once, by the kernels'
//! own code, so folding changes no bit.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use glam::{Vec2, Vec3};

use super::{Attribute, Float, ImageUse, Surroundings, Vector};
use crate::kernel::host;
use crate::kernel::layout::{self, Features};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operand {
    Value(Float),
    Word(u32),
    /// The bits of floats.
    Table(Arc<[u32]>),
    Image(ImageUse),
    Attribute(Attribute),
}

/// What a node's results depend on, beside its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Dependence {
    Nothing,
    Context,
    /// Its first two operands say how far bump mapping has moved it.
    Position,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub opcode: u32,
    pub operands: Vec<Operand>,
    pub features: Features,
    dependence: Dependence,
}

impl Node {
    pub fn reads_position(&self) -> bool {
        self.dependence == Dependence::Position
    }

    pub fn inputs(&self) -> impl Iterator<Item = Float> {
        self.operands.iter().filter_map(|operand| if let Operand::Value(value) = operand { Some(*value) } else { None })
    }
}

/// A node comes after all that it reads. Methods take `&self`, so that calls can be nested.
#[derive(Default)]
pub struct Graph {
    pub(super) nodes: RefCell<Vec<Rc<Node>>>,
    places: RefCell<HashMap<Rc<Node>, u32>>,
    pub(super) surroundings: Surroundings,
    /// Whether the nodes that are now being added run inside a volume.
    pub(super) is_in_volume: Cell<bool>,
    pub(super) suns: RefCell<Vec<SunDisc>>,
}

/// A part of the sky that is too small and bright to be found without being told.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SunDisc {
    /// A unit vector towards it.
    pub direction: Vec3,
    pub angular_radius: f32,
}

/// A node whose operands are being given, in the order in which its kernel takes them.
#[must_use]
pub struct Call<'g> {
    graph: &'g Graph,
    node: Node,
}

impl Graph {
    pub fn new(surroundings: Surroundings) -> Graph {
        Graph { surroundings, ..Graph::default() }
    }

    pub fn call(&self, opcode: u32) -> Call<'_> {
        Call { graph: self, node: Node { opcode, operands: Vec::new(), features: 0, dependence: Dependence::Context } }
    }

    /// For a world. The disc's light stays in the graph's own value.
    pub fn mark_sun(&self, direction: Vec3, angular_radius: f32) {
        self.suns.borrow_mut().push(SunDisc { direction, angular_radius });
    }

    pub fn node_count(&self) -> usize {
        self.nodes.borrow().len()
    }

    /// What `value` would be at a point moved by these multiples of the two sides of the ray's footprint.
    ///
    /// An inner bump stays where it is, so it has no slope, as in Cycles.
    pub fn shifted(&self, value: Float, by: Vec2) -> Float {
        let reached = self.reached([value], |node| node.opcode != layout::OP_BUMP);
        let mut copies = HashMap::new();
        let copy_of = |copies: &HashMap<usize, u32>, value| match value {
            Float::Result { node, index } => {
                Float::Result { node: *copies.get(&(node as usize)).unwrap_or(&node), index }
            }
            constant => constant,
        };
        for index in reached {
            let mut node = Node::clone(&self.nodes.borrow()[index]);
            for operand in &mut node.operands {
                if let Operand::Value(input) = operand {
                    *input = copy_of(&copies, *input);
                }
            }
            if node.dependence == Dependence::Position && node.operands[..2] == shift(Vec2::ZERO) {
                node.operands[..2].clone_from_slice(&shift(by));
            }
            copies.insert(index, self.intern(node));
        }
        copy_of(&copies, value)
    }

    pub fn depend_on(&self, values: impl IntoIterator<Item = Float>, opcode: u32) -> bool {
        self.reached(values, |_| true).into_iter().any(|index| self.nodes.borrow()[index].opcode == opcode)
    }

    /// The nodes that these values are made from, by way of those that `is_followed`.
    fn reached(&self, values: impl IntoIterator<Item = Float>, is_followed: fn(&Node) -> bool) -> BTreeSet<usize> {
        let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(values.into_iter().filter_map(Float::node)));
        while let Some(index) = waiting.pop() {
            let node = &self.nodes.borrow()[index];
            if is_followed(node) && reached.insert(index) {
                waiting.extend(node.inputs().filter_map(Float::node));
            }
        }
        reached
    }

    fn intern(&self, node: Node) -> u32 {
        *self.places.borrow_mut().entry(Rc::new(node)).or_insert_with_key(|node| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(Rc::clone(node));
            nodes.len() as u32 - 1
        })
    }
}

fn shift(by: Vec2) -> [Operand; 2] {
    by.to_array().map(|part| Operand::Value(part.into()))
}

impl Call<'_> {
    fn with(mut self, operand: Operand) -> Self {
        self.node.operands.push(operand);
        self
    }

    pub fn word(self, word: impl Into<u32>) -> Self {
        self.with(Operand::Word(word.into()))
    }

    pub fn float(self, value: impl Into<Float>) -> Self {
        self.with(Operand::Value(value.into()))
    }

    pub fn vector(self, value: impl Into<Vector>) -> Self {
        value.into().0.into_iter().fold(self, Self::float)
    }

    pub fn table(self, values: &[f32]) -> Self {
        self.with(Operand::Table(bytemuck::cast_slice(values).into()))
    }

    /// The kernel takes a word: the place in `SLOT_TEXTURES`.
    pub fn image(self, image: ImageUse) -> Self {
        self.with(Operand::Image(image))
    }

    /// The kernel takes a word: the place among the shader's attributes.
    pub fn attribute(self, attribute: Attribute) -> Self {
        self.with(Operand::Attribute(attribute))
    }

    /// The `FEATURE_` bits without which a GPU's kernels leave it out.
    pub fn needs(mut self, features: Features) -> Self {
        self.node.features |= features;
        self
    }

    /// The results of a converter or a pattern, which follow from its operands alone.
    pub fn pure<const N: usize>(mut self) -> [Float; N] {
        self.node.dependence = Dependence::Nothing;
        self.folded().unwrap_or_else(|| self.results())
    }

    /// The results of a node that also reads the path, an image or the shading point.
    pub fn results<const N: usize>(self) -> [Float; N] {
        const { assert!(N <= layout::MAX_RESULTS as usize) };
        let node = self.graph.intern(self.node);
        std::array::from_fn(|index| Float::Result { node, index: index as u8 })
    }

    /// The same for a node that bump mapping moves. Its kernel begins with `take_shift`.
    pub fn shifting<const N: usize>(mut self) -> [Float; N] {
        self.node.dependence = Dependence::Position;
        self.node.operands.splice(..0, shift(Vec2::ZERO));
        self.results()
    }

    pub(super) fn into_node(self) -> Node {
        self.node
    }

    fn folded<const N: usize>(&self) -> Option<[Float; N]> {
        let Node { opcode, operands, .. } = &self.node;
        let is_pure = [layout::FAMILY_CONVERTERS, layout::FAMILY_PATTERNS].contains(&(opcode / layout::FAMILY_OPCODES));
        if !is_pure || self.node.inputs().any(|input| input.constant().is_none()) {
            return None;
        }
        let mut words = vec![*opcode, 0x0403_0201, 0x0807_0605];
        let (length, mut tables) = (words.len() + operands.len(), Vec::new());
        for operand in operands {
            words.push(match operand {
                Operand::Value(Float::Constant(word)) | Operand::Word(word) => *word,
                Operand::Table(table) => {
                    tables.extend_from_slice(table);
                    (length + tables.len() - table.len() - words.len()) as u32
                }
                _ => return None,
            });
        }
        words.append(&mut tables);
        // SAFETY: its family is pure, and a call gives the operands that its opcode takes.
        let stack = unsafe { host::fold(&words) };
        Some(std::array::from_fn(|index| stack[index + 1].into()))
    }
}
