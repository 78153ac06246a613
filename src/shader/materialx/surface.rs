//! What a surface shader gives.

use super::medium::Medium;
use crate::shader::{Closure, Graph, Numbers, Vector};

#[derive(Clone)]
pub struct Surface<'g> {
    /// All but its emission.
    pub scattering: Closure,
    pub emission: Numbers<'g>,
    pub(super) interior: Medium<'g>,
}

impl<'g> Surface<'g> {
    pub fn black(g: &'g Graph) -> Self {
        Surface { scattering: Closure::default(), emission: g.of(0.0), interior: Medium::default() }
    }

    pub fn clear(g: &'g Graph) -> Self {
        Surface { scattering: g.transparent(Vector::ONE), ..Surface::black(g) }
    }

    pub(super) fn mix(self, g: &'g Graph, other: Self, share: Numbers<'g>) -> Self {
        let share = share.at(0).saturate();
        Surface {
            scattering: g.mix_closures(self.scattering, other.scattering, share.float()),
            emission: self.emission.mix(other.emission, share),
            interior: match share.float().constant() {
                Some(0.0) => self.interior,
                Some(1.0) => other.interior,
                Some(0.5..) => other.interior.or(self.interior),
                _ => self.interior.or(other.interior),
            },
        }
    }

    pub(super) fn closure(&self, g: &Graph) -> Closure {
        g.add_closures(self.scattering.clone(), g.emission(self.emission.vector()))
    }
}
