//! From a graph to the bytecode of kernels/layout/shader/program.h.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use glam::Vec3;

use super::closure::Leaf;
use super::graph::{Node, Operand, SunDisc};
use super::schedule::{self, Step};
use super::{Attribute, Closure, Error, Float, Graph, ImageUse, MeshAttribute, Result, Role};
use crate::kernel::layout::{self, Features};

type Takes = fn(Role) -> bool;

/// Each with the leaves that it takes.
const PROGRAMS: [(u32, Takes); layout::PROGRAM_COUNT as usize] = [
    (layout::PROGRAM_SURFACE, Role::is_of_surface),
    (layout::PROGRAM_EMISSION, |role| role == Role::Emission),
    (layout::PROGRAM_TRANSPARENCY, |role| matches!(role, Role::Transparency | Role::Boundary)),
    (layout::PROGRAM_NORMAL, |role| role == Role::Normal),
    (layout::PROGRAM_DISPLACEMENT, |role| role == Role::Displacement),
    (layout::PROGRAM_AOV, |role| role == Role::Aov),
    (layout::PROGRAM_VOLUME, Role::is_of_volume),
    (layout::PROGRAM_EXTINCTION, |role| role == Role::Extinction),
];

/// A compiled graph. It may stand anywhere in `SLOT_PROGRAMS`, once its images are linked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shader {
    words: Vec<u32>,
    /// Each word that is to name an image.
    images: Vec<(usize, ImageUse)>,
    attributes: Vec<Attribute>,
    features: Features,
    roles: Vec<Role>,
    constant_emission: Option<Vec3>,
    suns: Vec<SunDisc>,
    has_varying_volume: bool,
    /// Vertices are moved before there is a camera to ask.
    pub(super) displaces_by_camera: bool,
}

impl Shader {
    pub fn compile(graph: &Graph, Closure(leaves): &Closure) -> Result<Shader> {
        let nodes = graph.nodes.borrow();
        let mut shader = Shader {
            words: vec![0; layout::PROGRAM_COUNT as usize],
            features: layout::FEATURE_GRAPHS,
            roles: leaves.iter().map(|leaf| leaf.role).collect(),
            constant_emission: leaves.iter().filter(|leaf| leaf.role == Role::Emission).map(constant_radiance).sum(),
            suns: graph.suns.borrow().clone(),
            ..Shader::default()
        };
        if shader.has(Role::Normal) && shader.has(Role::Displacement) {
            shader.attributes.push(Attribute::Mesh(MeshAttribute::Undisplaced));
        }
        let mut assembler = Assembler { shader, tables: Vec::new() };
        for (program, takes) in PROGRAMS {
            let chosen: Vec<_> = leaves.iter().filter(|leaf| takes(leaf.role)).collect();
            if chosen.is_empty() {
                continue;
            }
            let (steps, shader) = (schedule::steps(&nodes, &chosen), &mut assembler.shader);
            shader.words[program as usize] = shader.words.len() as u32;
            shader.has_varying_volume |= program == layout::PROGRAM_VOLUME
                && steps.iter().any(|step| matches!(step, Step::Node(node) if nodes[*node].reads_position()));
            let of_camera = [layout::OP_TO_CAMERA, layout::OP_FROM_CAMERA, layout::OP_WINDOW];
            shader.displaces_by_camera |= program == layout::PROGRAM_DISPLACEMENT
                && steps
                    .iter()
                    .any(|step| matches!(step, Step::Node(node) if of_camera.contains(&nodes[*node].opcode)));
            assembler.add_program(&nodes, &steps)?;
        }
        Ok(assembler.finish())
    }

    /// Its words, where `texture_of` gives the place of an image's use in `SLOT_TEXTURES`.
    pub fn link(&self, mut texture_of: impl FnMut(&ImageUse) -> u32) -> Vec<u32> {
        let mut words = self.words.clone();
        self.images.iter().for_each(|(place, image)| words[*place] = texture_of(image));
        words
    }

    /// One may be named several times.
    pub fn images(&self) -> impl Iterator<Item = &ImageUse> {
        self.images.iter().map(|(_, image)| image)
    }

    /// In the order in which its instructions number them.
    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    pub fn features(&self) -> Features {
        self.features
    }

    pub fn has(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }

    pub fn has_volume(&self) -> bool {
        self.roles.iter().any(|role| role.is_of_volume())
    }

    /// Whether its volume changes from place to place, even where it has no grids to read.
    pub fn has_varying_volume(&self) -> bool {
        self.has_varying_volume
    }

    pub fn suns(&self) -> &[SunDisc] {
        &self.suns
    }

    /// Its radiance, if that is the same everywhere and to every ray.
    pub fn constant_emission(&self) -> Option<Vec3> {
        self.constant_emission
    }
}

fn constant_radiance(leaf: &Leaf) -> Option<Vec3> {
    let parts: Vec<f32> = leaf.node.inputs().map(Float::constant).collect::<Option<_>>()?;
    (leaf.node.opcode == layout::OP_EMISSION).then_some(Vec3::from_slice(&parts) * leaf.weight.constant()?)
}

/// Where each live value is, and which places are free.
struct Stack {
    places: HashMap<Float, u8>,
    free: BTreeSet<u8>,
    /// The last step that reads each value.
    last_reads: HashMap<Float, usize>,
}

impl Stack {
    fn operand(&self, value: Float) -> u32 {
        match value {
            Float::Constant(bits) => bits,
            Float::Result { .. } => layout::OPERAND_ON_STACK + u32::from(self.places[&value]),
        }
    }

    /// A place for each result that is read. None is that of an operand, so a kernel may put before it has taken all.
    fn allocate(&mut self, node: usize) -> Result<[u8; layout::MAX_RESULTS as usize]> {
        let mut places = [0; layout::MAX_RESULTS as usize];
        for (index, place) in (0..).zip(&mut places) {
            let value = Float::Result { node: node as u32, index };
            if self.last_reads.contains_key(&value) {
                *place = self.free.pop_first().ok_or_else(|| {
                    let most = layout::SHADER_STACK - 1;
                    Error(format!("its nodes need over {most} values at once; bake a part of them to an image"))
                })?;
                self.places.insert(value, *place);
            }
        }
        Ok(places)
    }
}

struct Assembler {
    shader: Shader,
    /// Each word that is to say how far on a table is.
    tables: Vec<(usize, Arc<[u32]>)>,
}

impl Assembler {
    fn add_program(&mut self, nodes: &[Rc<Node>], steps: &[Step]) -> Result<()> {
        let reads = |step: &Step| -> Vec<Float> {
            match step {
                Step::Node(index) => nodes[*index].inputs().collect(),
                Step::Guard(weight) => vec![*weight],
                Step::Leaf(leaf) => leaf.node.inputs().chain([leaf.weight]).collect(),
                Step::Rejoin => Vec::new(),
            }
        };
        let each_read = steps.iter().enumerate().flat_map(|(at, step)| reads(step).into_iter().map(move |it| (it, at)));
        let mut stack =
            Stack { places: HashMap::new(), free: (1..=u8::MAX).collect(), last_reads: each_read.collect() };
        let mut guard_end = 0;
        for (at, step) in steps.iter().enumerate() {
            match step {
                Step::Node(index) => {
                    let results = stack.allocate(*index)?;
                    self.add_instruction(&nodes[*index], None, results, &stack);
                }
                Step::Leaf(leaf) => self.add_instruction(&leaf.node, Some(leaf.weight), Default::default(), &stack),
                Step::Guard(weight) => {
                    self.shader.words.extend([header(layout::OP_SKIP, 2), 0, 0, stack.operand(*weight), 0]);
                    guard_end = self.shader.words.len();
                }
                Step::Rejoin => self.shader.words[guard_end - 1] = (self.shader.words.len() - guard_end) as u32,
            }
            for value in reads(step).into_iter().filter(|value| stack.last_reads[value] == at) {
                stack.free.extend(stack.places.remove(&value));
            }
        }
        self.shader.words.push(layout::OP_END);
        Ok(())
    }

    fn add_instruction(&mut self, node: &Node, weight: Option<Float>, results: [u8; 8], stack: &Stack) {
        let Shader { words, images, attributes, features, .. } = &mut self.shader;
        *features |= node.features;
        let results = u64::from_le_bytes(results);
        let operands = node.operands.len() + usize::from(weight.is_some());
        words.extend([header(node.opcode, operands), results as u32, (results >> 32) as u32]);
        words.extend(weight.map(|weight| stack.operand(weight)));
        for operand in &node.operands {
            let mut word = 0;
            match operand {
                Operand::Value(value) => word = stack.operand(*value),
                Operand::Word(own) => word = *own,
                Operand::Table(table) => self.tables.push((words.len(), Arc::clone(table))),
                Operand::Image(image) => images.push((words.len(), *image)),
                Operand::Attribute(attribute) => {
                    word = attributes.iter().take_while(|known| *known != attribute).count() as u32;
                    attributes.extend((word as usize == attributes.len()).then(|| attribute.clone()));
                }
            }
            words.push(word);
        }
    }

    fn finish(self) -> Shader {
        let (mut shader, mut starts) = (self.shader, HashMap::new());
        for (place, table) in self.tables {
            let start = *starts.entry(table).or_insert_with_key(|table| {
                shader.words.extend_from_slice(table);
                shader.words.len() - table.len()
            });
            shader.words[place] = (start - place) as u32;
        }
        shader
    }
}

fn header(opcode: u32, operands: usize) -> u32 {
    opcode | (layout::INSTRUCTION_HEADER_WORDS + operands as u32) << 8
}
