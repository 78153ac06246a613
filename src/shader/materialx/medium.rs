//! What fills a volume.

use crate::kernel::layout::OP_ATTRIBUTE;
use crate::shader::{Closure, Float, Graph, Numbers};

/// A sum of these. The default is empty space.
#[derive(Clone, Default)]
pub struct Medium<'g>(pub Vec<Part<'g>>);

/// Each but the anisotropy is for a unit of length.
#[derive(Clone, Copy)]
pub struct Part<'g> {
    pub absorption: Numbers<'g>,
    pub scattering: Numbers<'g>,
    pub anisotropy: Numbers<'g>,
    pub emission: Numbers<'g>,
}

impl<'g> Medium<'g> {
    pub fn of(part: Part<'g>) -> Self {
        let is_idle = [part.absorption, part.scattering, part.emission].iter().all(|it| it.is(0.0));
        Medium(Vec::from_iter((!is_idle).then_some(part)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it depends on UVs or other values that only the surface has.
    pub fn reads_surface(&self, g: &Graph) -> bool {
        let values = self.0.iter().flat_map(|it| [it.absorption, it.scattering, it.anisotropy]);
        g.depend_on(values.flat_map(|it| it.parts().to_vec()), OP_ATTRIBUTE)
    }

    /// A solid has one inside, whatever the shares of the surfaces that are mixed on it.
    pub fn or(self, other: Self) -> Self {
        if self.is_empty() { other } else { self }
    }

    pub fn plus(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn scaled(self, by: Numbers<'g>) -> Self {
        let scaled = |it: Part<'g>| {
            let [absorption, scattering, emission] = [it.absorption, it.scattering, it.emission].map(|it| it * by);
            Medium::of(Part { absorption, scattering, emission, ..it })
        };
        self.0.into_iter().map(scaled).fold(Medium::default(), Medium::plus)
    }

    pub fn closure(&self, g: &Graph) -> Closure {
        let leaves = |part: &Part<'g>| {
            let phase = g.phase(part.scattering.vector(), part.anisotropy.float(), Float::ZERO);
            [phase, g.extinction((part.absorption + part.scattering).vector()), g.emission(part.emission.vector())]
        };
        self.0.iter().flat_map(leaves).fold(Closure::default(), |sum, it| g.add_closures(sum, it)).as_volume()
    }
}
