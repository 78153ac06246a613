//! A binary tree with one primitive in each leaf, built from the top down.

use glam::Vec3;

use super::Bounds;
use super::split::{self, Reference};
use crate::kernel::layout::NONE;

/// Subtrees of at least this many references are built in parallel.
const PARALLEL_FROM: usize = 2048;
/// Triangles are cut only where two sides would overlap by this share of the whole tree's area.
const LEAST_OVERLAP: f32 = 1e-5;

#[derive(Clone, Copy, Debug)]
pub struct BinaryNode {
    lower: Vec3,
    upper: Vec3,
    /// Two nodes, or a primitive and `NONE`.
    pub children: [u32; 2],
}

impl BinaryNode {
    pub fn new(bounds: Bounds, children: [u32; 2]) -> Self {
        Self { lower: bounds.least(), upper: bounds.greatest(), children }
    }

    #[inline(always)]
    pub fn bounds(&self) -> Bounds {
        Bounds { lower: Bounds::point(self.lower).lower, upper: Bounds::point(self.upper).upper }
    }

    pub fn is_leaf(&self) -> bool {
        self.children[1] == NONE
    }
}

/// Children come before their parent, so the root is last. There must be at least one reference.
///
/// Primitives are cut only if `triangles` is given. Below `careful_depth` sets are simply halved, which bounds the depth.
pub fn build(mut references: Vec<Reference>, triangles: Option<&[[Vec3; 3]]>, careful_depth: u32) -> Vec<BinaryNode> {
    let bounds = bounds_of(&references);
    let builder = Builder { triangles, least_overlap: bounds.area() * LEAST_OVERLAP };
    let spare = references.len().min(1 << 21) + 256;
    let mut nodes = Vec::new();
    builder.subtree(Set { references: &mut references, bounds, spare, careful_depth }, &mut nodes);
    nodes
}

fn bounds_of(references: &[Reference]) -> Bounds {
    references.iter().fold(Bounds::EMPTY, |all, reference| all.union(reference.bounds))
}

struct Builder<'a> {
    triangles: Option<&'a [[Vec3; 3]]>,
    least_overlap: f32,
}

struct Set<'a> {
    references: &'a mut [Reference],
    bounds: Bounds,
    /// How many more references cutting may make.
    spare: usize,
    careful_depth: u32,
}

impl Builder<'_> {
    fn subtree(&self, set: Set, nodes: &mut Vec<BinaryNode>) -> u32 {
        let children = match set.references {
            [only] => [only.primitive, NONE],
            _ => self.children(Set { references: set.references, ..set }, nodes),
        };
        nodes.push(BinaryNode::new(set.bounds, children));
        nodes.len() as u32 - 1
    }

    fn children(&self, set: Set, nodes: &mut Vec<BinaryNode>) -> [u32; 2] {
        let count = set.references.len();
        let between = (set.careful_depth > 0 && count > 2).then(|| split::between(set.references)).flatten();
        let mut cut = between.and_then(|between| self.cut(&set, &between));
        let (sides, bounds): ([&mut [Reference]; 2], _) = match (&mut cut, between) {
            (Some([below, above]), _) => {
                let bounds = [bounds_of(below), bounds_of(above)];
                ([below, above], bounds)
            }
            (None, Some(between)) => {
                between.partition(set.references);
                (set.references.split_at_mut(between.counts[0]).into(), between.bounds)
            }
            (None, None) => {
                let axis = set.bounds.size().max_position();
                set.references.sort_by(|a, b| a.bounds.centre()[axis].total_cmp(&b.bounds.centre()[axis]));
                let (below, above) = set.references.split_at_mut(count / 2);
                let bounds = [bounds_of(below), bounds_of(above)];
                ([below, above], bounds)
            }
        };

        let total = sides[0].len() + sides[1].len();
        let spare = (set.spare + count).saturating_sub(total);
        let careful_depth = set.careful_depth.saturating_sub(1);
        let side = |references, bounds, spare| Set { references, bounds, spare, careful_depth };
        let spare_below = spare * sides[0].len() / total;
        let [below, above] = sides;
        let (below, above) = (side(below, bounds[0], spare_below), side(above, bounds[1], spare - spare_below));
        if below.references.len().min(above.references.len()) < PARALLEL_FROM / 2 {
            return [self.subtree(below, nodes), self.subtree(above, nodes)];
        }
        let mut others = Vec::new();
        let (first, second) = rayon::join(|| self.subtree(below, nodes), || self.subtree(above, &mut others));
        let shift = nodes.len() as u32;
        nodes.reserve_exact(others.len() + 64);
        nodes.extend(others.into_iter().map(|node| match node.is_leaf() {
            true => node,
            false => BinaryNode { children: node.children.map(|child| child + shift), ..node },
        }));
        [first, second + shift]
    }

    /// The two sides of a split through the triangles, if that beats the split between them.
    fn cut(&self, set: &Set, between: &split::Split) -> Option<[Vec<Reference>; 2]> {
        let triangles = self.triangles?;
        if set.spare == 0 || between.bounds[0].intersection(between.bounds[1]).area() <= self.least_overlap {
            return None;
        }
        let most = set.references.len() + set.spare;
        split::through(set.references, set.bounds, triangles)
            .filter(|through| through.cost < between.cost && through.counts[0] + through.counts[1] <= most)
            .map(|through| through.divide(set.references, triangles))
            .filter(|sides| sides.iter().all(|side| !side.is_empty()))
    }
}
