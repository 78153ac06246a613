//! The cheapest eight-wide tree that a binary one collapses to, with its boxes quantised.
//!
//! Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs", 2017.

use bytemuck::Zeroable;
use glam::Vec3;
use rayon::prelude::*;

use super::Bounds;
use super::binary::BinaryNode;
use crate::kernel::layout::{MAX_LEAF_TRIANGLES, Node};

const WIDTH: usize = 8;
/// Subtrees of about this many binary nodes or more are collapsed in parallel.
const PARALLEL_FROM: usize = 1 << 13;
/// Relative to a node's. A triangle takes a quarter of the instructions, with half as many of a warp's lanes.
const TRIANGLE_COST: f32 = 0.6;
/// How far outside its child a plane lies at least, in steps. It covers the rounding of `PLANE_BIAS` in the kernel.
const MARGIN: f64 = 1.0 / 64.0;

/// How best to turn a subtree into children of a wide node.
#[derive(Clone, Copy, Default)]
struct Plan {
    /// With `i + 1` children to share, how many go to the first side; 0 if fewer children are as good.
    first_share: [u8; WIDTH],
    /// Whether, as one child, it is a list of primitives rather than a node.
    is_leaf: bool,
}

struct Costs {
    /// As at most `i + 1` children.
    as_children: [f32; WIDTH],
    primitives: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leaves {
    Triangles,
    /// Each is a node with no contents, and the instance's index as its `first_leaf`.
    Instances,
}

pub struct Tree {
    /// The root is first.
    pub nodes: Vec<Node>,
    /// The triangles that the leaves refer to, by their index in the input.
    pub order: Vec<u32>,
    pub bounds: Bounds,
    pub depth: u32,
}

pub fn collapse(binary: &[BinaryNode], leaves: Leaves) -> Tree {
    let mut plans = vec![Plan::default(); binary.len()];
    plan(binary, &mut plans, leaves);
    Collapser { binary, plans, leaves }.subtree(binary.len() - 1, 1)
}

/// Plans the subtree whose root is the last of `binary`. Its nodes lie together, and `plans` is for them.
fn plan(binary: &[BinaryNode], plans: &mut [Plan], leaves: Leaves) -> Costs {
    let (node, start) = (binary[binary.len() - 1], binary.len() - plans.len());
    let (own, below) = plans.split_last_mut().expect("a subtree has a root");
    let area = node.bounds().area();
    if node.is_leaf() {
        own.is_leaf = true;
        return Costs { as_children: [area * TRIANGLE_COST; WIDTH], primitives: 1 };
    }
    let [first_end, second_end] = node.children.map(|child| child as usize + 1);
    let is_large = below.len() >= PARALLEL_FROM;
    let (first, second) = below.split_at_mut(first_end - start);
    let mut first = || plan(&binary[..first_end], first, leaves);
    let mut second = || plan(&binary[..second_end], second, leaves);
    let (first, second) = if is_large { rayon::join(first, second) } else { (first(), second()) };
    let best_sharing = |children: usize| {
        let cost = |share: usize| first.as_children[share - 1] + second.as_children[children - share - 1];
        // Ties go to the evenest share, which keeps a tree over coincident triangles shallow.
        (1..children)
            .map(|share| (cost(share), share))
            .fold((cost(children / 2), children / 2), |best, next| if next.0 < best.0 { next } else { best })
    };
    let primitives = first.primitives + second.primitives;
    let (inside, widest_share) = best_sharing(WIDTH);
    let (as_node, as_leaf) = (area + inside, area * TRIANGLE_COST * primitives as f32);
    own.is_leaf = leaves == Leaves::Triangles && primitives <= MAX_LEAF_TRIANGLES && as_leaf <= as_node;
    own.first_share[WIDTH - 1] = widest_share as u8;
    let mut as_children = [if own.is_leaf { as_leaf } else { as_node }; WIDTH];
    for i in 1..WIDTH - 1 {
        let (cost, share) = best_sharing(i + 1);
        as_children[i] = as_children[i - 1];
        if cost <= as_children[i] {
            (as_children[i], own.first_share[i]) = (cost, share as u8);
        }
    }
    Costs { as_children, primitives }
}

struct Collapser<'a> {
    binary: &'a [BinaryNode],
    plans: Vec<Plan>,
    leaves: Leaves,
}

impl Collapser<'_> {
    /// What is below a binary node, as a tree of its own.
    fn subtree(&self, index: usize, depth: u32) -> Tree {
        let mut tree =
            Tree { nodes: vec![Node::zeroed()], order: Vec::new(), bounds: self.binary[index].bounds(), depth };
        self.emit(index, 0, depth, &mut tree);
        tree
    }

    fn gather_children(&self, index: usize, room: usize, children: &mut Vec<usize>) {
        match (room, usize::from(self.plans[index].first_share[room - 1])) {
            (1, _) => children.push(index),
            (_, 0) => self.gather_children(index, room - 1, children),
            (_, share) => {
                let [first, second] = self.binary[index].children;
                self.gather_children(first as usize, share, children);
                self.gather_children(second as usize, room - share, children);
            }
        }
    }

    fn gather_primitives(&self, index: usize, from: usize, order: &mut Vec<u32>) {
        let node = &self.binary[index];
        if !node.is_leaf() {
            node.children.iter().for_each(|&child| self.gather_primitives(child as usize, from, order));
        } else if !order[from..].contains(&node.children[0]) {
            order.push(node.children[0]);
        }
    }

    /// Fills `tree.nodes[place]`, and appends all below it.
    fn emit(&self, index: usize, place: usize, depth: u32, tree: &mut Tree) {
        tree.depth = tree.depth.max(depth);
        let mut children = Vec::with_capacity(WIDTH);
        self.gather_children(index, WIDTH, &mut children);
        let is_node = |child: usize| self.leaves == Leaves::Instances || !self.plans[child].is_leaf;
        children.sort_by_key(|&child| !is_node(child));
        let boxes: Vec<Bounds> = children.iter().map(|&child| self.binary[child].bounds()).collect();
        let slots = arrange(&boxes, children.iter().filter(|&&child| is_node(child)).count());

        let mut node = quantise(slots.map(|slot| slot.map(|child| boxes[child])));
        (node.first_child, node.first_leaf) = (tree.nodes.len() as u32, tree.order.len() as u32);
        let mut inner = Vec::with_capacity(WIDTH);
        for (slot, child) in slots.iter().enumerate().filter_map(|(slot, child)| Some((slot, children[(*child)?]))) {
            let nibble = if is_node(child) {
                inner.push(child);
                8
            } else {
                let from = tree.order.len();
                self.gather_primitives(child, from, &mut tree.order);
                (1 << (tree.order.len() - from)) - 1
            };
            node.contents |= nibble << (4 * slot);
        }
        tree.nodes[place] = node;
        tree.nodes.resize(tree.nodes.len() + inner.len(), Node::zeroed());
        let places = node.first_child as usize..;
        // The nodes between a parent and its first child are those of its second.
        let second_side = if inner.is_empty() { 0 } else { index - self.binary[index].children[0] as usize };
        if self.leaves == Leaves::Triangles && second_side >= PARALLEL_FROM {
            let subtrees: Vec<_> = inner.par_iter().map(|&child| self.subtree(child, depth + 1)).collect();
            return places.zip(subtrees).for_each(|(place, subtree)| graft(tree, place, subtree));
        }
        for (place, child) in places.zip(inner) {
            if self.binary[child].is_leaf() {
                tree.nodes[place].first_leaf = self.binary[child].children[0];
            } else {
                self.emit(child, place, depth + 1, tree);
            }
        }
    }
}

/// Puts a subtree's root at `place`, and appends the rest.
fn graft(tree: &mut Tree, place: usize, mut subtree: Tree) {
    for node in &mut subtree.nodes {
        node.first_child += tree.nodes.len() as u32 - 1;
        node.first_leaf += tree.order.len() as u32;
    }
    tree.nodes[place] = subtree.nodes[0];
    tree.nodes.extend(&subtree.nodes[1..]);
    tree.order.extend(subtree.order);
    tree.depth = tree.depth.max(subtree.depth);
}

/// Gives each box a slot. Slot `s` is visited last by rays that head for the corner whose upper sides are the bits of
/// `s`, so the first `ordered` boxes each want the slot of the corner that they lie towards.
fn arrange(boxes: &[Bounds], ordered: usize) -> [Option<usize>; WIDTH] {
    let centre = Bounds::around(boxes[..ordered].iter().map(Bounds::centre)).centre();
    let fit = |child: Option<usize>, slot: usize| match child {
        Some(child) if child < ordered => {
            let corner = Vec3::from_array([1, 2, 4].map(|bit| if slot & bit == 0 { -1.0 } else { 1.0 }));
            (boxes[child].centre() - centre).dot(corner)
        }
        _ => 0.0,
    };
    let mut slots: [_; WIDTH] = std::array::from_fn(|slot| (slot < boxes.len()).then_some(slot));
    for _ in 0..if ordered > 1 { WIDTH } else { 0 } {
        let before = slots;
        for (a, b) in (0..WIDTH).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if fit(slots[a], b) + fit(slots[b], a) > fit(slots[a], a) + fit(slots[b], b) {
                slots.swap(a, b);
            }
        }
        if slots == before {
            break;
        }
    }
    slots
}

fn quantise(children: [Option<Bounds>; WIDTH]) -> Node {
    let bounds = children.iter().flatten().copied().fold(Bounds::EMPTY, Bounds::union);
    let least_step = (bounds.size().max_element() * 1e-7).max(1e-20);
    let mut node = Node::zeroed();
    let mut steps = [0; 3];
    for (axis, step_bits) in steps.iter_mut().enumerate() {
        let rough_step = (bounds.size()[axis] / 255.0).max(least_step);
        node.origin[axis] = (bounds.lower[axis] - rough_step / 16.0).next_down();
        let origin = f64::from(node.origin[axis]);
        let step = (((f64::from(bounds.upper[axis]) - origin) / 254.9) as f32).max(least_step);
        *step_bits = (step.to_bits() + 0xffff) & 0xffff_0000;
        let in_steps = |plane: f32| (f64::from(plane) - origin) / f64::from(f32::from_bits(*step_bits));
        let planes: &mut [u8] = bytemuck::cast_slice_mut(&mut node.planes[4 * axis..][..4]);
        for (slot, child) in children.iter().enumerate() {
            let Some(child) = child else { continue };
            planes[slot] = (in_steps(child.lower[axis]) - MARGIN) as u8;
            planes[WIDTH + slot] = (in_steps(child.upper[axis]) + MARGIN + 1.0) as u8;
        }
    }
    node.scale_x = f32::from_bits(steps[0]);
    node.scale_yz = steps[1] | steps[2] >> 16;
    node
}
