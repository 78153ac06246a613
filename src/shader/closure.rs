//! What a shader socket carries. Mixing and adding only change weights, so a closure is a flat sum of leaves.

use std::rc::Rc;

use super::graph::{Call, Node};
use super::{Float, Graph, Vector};
use crate::kernel::layout::*;

/// What a leaf adds to, which decides the programs that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Scattering,
    Emission,
    Transparency,
    Holdout,
    /// The transparency of a material that has only a volume.
    Boundary,
    /// The shading normal that all the other leaves see.
    Normal,
    /// How far the surface is moved.
    Displacement,
    Aov,
    /// These three are a volume's.
    Extinction,
    Phase,
    Glow,
}

impl Role {
    pub(super) fn is_of_surface(self) -> bool {
        matches!(self, Role::Scattering | Role::Emission | Role::Transparency | Role::Holdout | Role::Boundary)
    }

    pub(super) fn is_of_volume(self) -> bool {
        matches!(self, Role::Extinction | Role::Phase | Role::Glow)
    }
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

impl Closure {
    /// What a surface takes of it.
    pub fn as_surface(&self) -> Closure {
        Closure(self.0.iter().filter(|leaf| leaf.role.is_of_surface()).cloned().collect())
    }

    /// What a volume takes of it.
    pub fn as_volume(&self) -> Closure {
        let inside = |leaf: &Leaf| match leaf.role {
            Role::Emission if leaf.node.opcode == OP_EMISSION => Some(Leaf { role: Role::Glow, ..leaf.clone() }),
            role => role.is_of_volume().then(|| leaf.clone()),
        };
        Closure(self.0.iter().filter_map(inside).collect())
    }

    /// For the parts of a whole material, which are never mixed.
    pub fn with(mut self, Closure(leaves): Closure) -> Closure {
        self.0.extend(leaves);
        self
    }
}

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

    pub fn boundary(&self) -> Closure {
        self.call(OP_TRANSPARENT).vector(1.0).closure(Role::Boundary)
    }

    pub fn holdout(&self) -> Closure {
        self.call(OP_HOLDOUT).closure(Role::Holdout)
    }

    /// Another shading normal for the whole surface.
    pub fn surface_normal(&self, normal: Vector) -> Closure {
        self.call(OP_EMISSION).vector(normal).needs(FEATURE_DISPLACED_NORMALS).closure(Role::Normal)
    }

    /// `offset` is in the world.
    pub fn displacement(&self, offset: Vector) -> Closure {
        self.call(OP_EMISSION).vector(offset).closure(Role::Displacement)
    }

    /// `number` is its place among the job's.
    pub fn aov(&self, number: usize, value: Vector) -> Closure {
        let [wanted] = self.call(OP_WANTED_AOV).results();
        let is_wanted = self.math(MATH_COMPARE, [wanted, (number as f32).into(), 0.5.into()]);
        self.weighted(self.call(OP_EMISSION).vector(value).closure(Role::Aov), is_wanted)
    }

    pub fn extinction(&self, coefficient: Vector) -> Closure {
        if coefficient.is(0.0) {
            return Closure::default();
        }
        self.call(OP_EXTINCTION).vector(coefficient).closure(Role::Extinction)
    }

    /// Scattering by Draine's phase function. Its extinction is not included.
    pub fn phase(&self, coefficient: Vector, anisotropy: Float, alpha: Float) -> Closure {
        if coefficient.is(0.0) {
            return Closure::default();
        }
        self.call(OP_PHASE).vector(coefficient).float(anisotropy).float(alpha).closure(Role::Phase)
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
