//! From primitives to a wide tree, by way of a binary one.

use bytemuck::Zeroable;
use glam::Vec3;

use super::split::Reference;
use super::wide::{self, Leaves, Tree};
use super::{Bounds, binary};
use crate::kernel::layout::{MAX_TREE_DEPTH, Node};

/// Where the surface area heuristic gives up, so that no input can overflow the builder's stack.
const CAREFUL_DEPTH: u32 = 64;

impl Tree {
    /// Leaves out triangles that have no area.
    pub fn over_triangles(triangles: &[[Vec3; 3]]) -> Self {
        let references = || {
            let solid = (0..).zip(triangles).filter(|(_, [a, b, c])| (b - a).cross(c - a) != Vec3::ZERO);
            solid.map(|(primitive, &corners)| Reference { bounds: Bounds::around(corners), primitive }).collect()
        };
        Self::build(references, Some(triangles), Leaves::Triangles)
    }

    /// Each triangle is anywhere in its box, so none can be cut.
    pub fn over_deforming_triangles(boxes: &[Bounds]) -> Self {
        Self::over_boxes(boxes, Leaves::Triangles)
    }

    /// A primitive may have several, which together hold all of it.
    pub fn over_parts(references: impl Fn() -> Vec<Reference>) -> Self {
        Self::build(references, None, Leaves::Triangles)
    }

    pub fn over_instances(boxes: &[Bounds]) -> Self {
        Self::over_boxes(boxes, Leaves::Instances)
    }

    fn over_boxes(boxes: &[Bounds], leaves: Leaves) -> Self {
        let references = || (0..).zip(boxes).map(|(primitive, &bounds)| Reference { bounds, primitive }).collect();
        Self::build(references, None, leaves)
    }

    fn build(references: impl Fn() -> Vec<Reference>, triangles: Option<&[[Vec3; 3]]>, leaves: Leaves) -> Self {
        let with_care = |careful_depth| match references() {
            none if none.is_empty() => {
                Self { nodes: vec![Node::zeroed()], order: vec![], bounds: Bounds::EMPTY, depth: 1 }
            }
            references => wide::collapse(&binary::build(references, triangles, careful_depth), leaves),
        };
        // Only contrived sizes, such as a geometric series, make a tree too deep for the kernel's stack. Halving cannot.
        Some(with_care(CAREFUL_DEPTH)).filter(|tree| tree.depth <= MAX_TREE_DEPTH).unwrap_or_else(|| with_care(0))
    }
}
