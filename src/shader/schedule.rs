//! The order in which a program works its nodes out.

use std::cmp::Reverse;
use std::rc::Rc;

use super::Float;
use super::closure::Leaf;
use super::graph::Node;

pub enum Step<'a> {
    Node(usize),
    /// The steps up to the next `Rejoin` run only if this is above zero.
    Guard(Float),
    Rejoin,
    Leaf(&'a Leaf),
}

/// Which leaves need a node. Leaves of one weight are a branch.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Not,
    ByBranch(usize),
    Always,
}

impl Need {
    fn add(&mut self, other: Need) {
        *self = if *self == Need::Not || *self == other { other } else { Need::Always };
    }
}

/// Only what the leaves read is in it, and what one branch alone reads is behind that branch's guard.
pub fn steps<'a>(nodes: &[Rc<Node>], leaves: &[&'a Leaf]) -> Vec<Step<'a>> {
    let mut branches: Vec<Vec<&Leaf>> = Vec::new();
    for &leaf in leaves {
        match branches.iter_mut().find(|branch| branch[0].weight == leaf.weight) {
            Some(branch) => branch.push(leaf),
            None => branches.push(vec![leaf]),
        }
    }
    let reads = |branch: &[&Leaf]| -> Vec<usize> {
        branch.iter().flat_map(|leaf| leaf.node.inputs()).filter_map(Float::node).collect()
    };
    let mut needs = vec![Need::Not; nodes.len()];
    for (index, branch) in branches.iter().enumerate() {
        reads(branch).into_iter().for_each(|node| needs[node].add(Need::ByBranch(index)));
        branch[0].weight.node().into_iter().for_each(|node| needs[node] = Need::Always);
    }
    for index in (0..nodes.len()).rev() {
        let need = needs[index];
        if need != Need::Not {
            nodes[index].inputs().filter_map(Float::node).for_each(|input| needs[input].add(need));
        }
    }

    let mut heights: Vec<u32> = Vec::with_capacity(nodes.len());
    for node in nodes {
        heights.push(node.inputs().filter_map(Float::node).map(|input| heights[input] + 1).max().unwrap_or(0));
    }

    let (mut steps, mut is_done) = (Vec::new(), vec![false; nodes.len()]);
    for branch in branches {
        let weight = branch[0].weight;
        let roots = weight.node().into_iter().chain(reads(&branch));
        let fresh = depth_first(nodes, &heights, roots, &mut is_done);
        if weight.constant().is_some() {
            steps.extend(fresh.into_iter().map(Step::Node).chain(branch.into_iter().map(Step::Leaf)));
            continue;
        }
        let (shared, own): (Vec<_>, Vec<_>) = fresh.into_iter().partition(|&node| needs[node] == Need::Always);
        steps.extend(shared.into_iter().map(Step::Node).chain([Step::Guard(weight)]));
        steps.extend(own.into_iter().map(Step::Node).chain(branch.into_iter().map(Step::Leaf)).chain([Step::Rejoin]));
    }
    steps
}

/// Each node after its inputs, the one with the longest chain behind it first. That follows a chain to its start before it works out what
/// joins the chain later, so few values are alive at once.
fn depth_first(
    nodes: &[Rc<Node>],
    heights: &[u32],
    roots: impl Iterator<Item = usize>,
    is_done: &mut [bool],
) -> Vec<usize> {
    let mut order = Vec::new();
    for root in roots {
        let mut waiting = vec![root];
        while let Some(&node) = waiting.last() {
            let left = nodes[node].inputs().filter_map(Float::node).filter(|&input| !is_done[input]);
            match left.min_by_key(|&input| (Reverse(heights[input]), input)) {
                Some(input) => waiting.push(input),
                None => {
                    waiting.pop();
                    order.extend((!std::mem::replace(&mut is_done[node], true)).then_some(node));
                }
            }
        }
    }
    order
}
