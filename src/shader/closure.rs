//! What a shader socket carries. Mixing and adding only change weights, so a closure is a flat sum of leaves.

use std::rc::Rc;

use super::graph::{Call, Node};
use super::{Float, Graph, Vector};
use crate::kernel::layout::{FEATURE_DISPLACED_NORMALS, OP_EMISSION, OP_HOLDOUT, OP_RAY_KINDS, OP_TRANSPARENT};

/// What a leaf adds to, which decides the programs that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Scattering,
    Emission,
    Transparency,
    Holdout,
    /// The shading normal that all the other leaves see.
    Normal,
}

#[derive(Clone, Debug)]
pub(super) struct Leaf {
    pub weight: Float,
    pub role: Role,
    /// Its operands are those that follow the weight.
    pub node: Rc<Node>,
}

/// The default is black.
#[derive(Clone, Debug, Default)]
pub struct Closure(pub(super) Vec<Leaf>);

impl Call<'_> {
    /// For an opcode of the closures' family, whose kernel takes a weight before these operands.
    pub fn closure(self, role: Role) -> Closure {
        Closure(vec![Leaf { weight: Float::ONE, role, node: Rc::new(self.into_node()) }])
    }
}

impl Graph {
    pub fn emission(&self, radiance: Vector) -> Closure {
        if radiance.is(0.0) {
            return Closure::default();
        }
        self.call(OP_EMISSION).vector(radiance).closure(Role::Emission)
    }

    pub fn transparent(&self, color: Vector) -> Closure {
        self.call(OP_TRANSPARENT).vector(color).closure(Role::Transparency)
    }

    pub fn holdout(&self) -> Closure {
        self.call(OP_HOLDOUT).closure(Role::Holdout)
    }

    /// Gives a whole surface another shading normal. It must be the last thing that is done to it.
    pub fn with_normal(&self, Closure(mut leaves): Closure, normal: Vector) -> Closure {
        let call = self.call(OP_EMISSION).vector(normal).needs(FEATURE_DISPLACED_NORMALS);
        leaves.extend(call.closure(Role::Normal).0);
        Closure(leaves)
    }

    /// It is still transparent to every other ray.
    pub fn opaque_to_shadows(&self, Closure(leaves): Closure) -> Closure {
        let [_camera, shadow] = self.call(OP_RAY_KINDS).results();
        let (clear, rest) = leaves.into_iter().partition(|leaf| leaf.role == Role::Transparency);
        self.add_closures(Closure(rest), self.weighted(Closure(clear), self.subtract(1.0, shadow)))
    }

    /// A leaf whose weight is not above zero adds nothing, and what only it reads is not worked out.
    pub fn weighted(&self, Closure(leaves): Closure, weight: Float) -> Closure {
        let scaled = leaves.into_iter().map(|leaf| Leaf { weight: self.multiply(leaf.weight, weight), ..leaf });
        Closure(scaled.filter(|leaf| leaf.weight.constant().is_none_or(|weight| weight > 0.0)).collect())
    }

    pub fn add_closures(&self, Closure(mut sum): Closure, Closure(leaves): Closure) -> Closure {
        for leaf in leaves {
            match sum.iter_mut().find(|known| known.node == leaf.node) {
                Some(known) => known.weight = self.add(known.weight, leaf.weight),
                None => sum.push(leaf),
            }
        }
        Closure(sum)
    }

    pub fn mix_closures(&self, a: Closure, b: Closure, share: Float) -> Closure {
        let share = self.saturate(share);
        self.add_closures(self.weighted(a, self.subtract(1.0, share)), self.weighted(b, share))
    }
}
