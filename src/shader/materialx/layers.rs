//! A BSDF as a list of lobes. Layering one over another dims the lower by the upper's albedo.

use super::lobes::{Facets, Lobe, Model};
use super::medium::Medium;
use crate::kernel::layout::*;
use crate::shader::{Graph, Numbers};

#[derive(Clone)]
pub struct Bsdf<'g> {
    pub lobes: Vec<Lobe<'g>>,
    /// The share of the light that does not reach a layer under it.
    pub cover: Numbers<'g>,
    pub interior: Medium<'g>,
}

impl<'g> Bsdf<'g> {
    pub fn none(g: &'g Graph) -> Self {
        Bsdf { lobes: Vec::new(), cover: g.of(0.0), interior: Medium::default() }
    }

    pub fn of(g: &'g Graph, lobe: Lobe<'g>) -> Self {
        let whole = Lobe { weight: g.of(1.0), ..lobe };
        Bsdf { lobes: vec![whole], cover: lobe.cover(g), interior: Medium::default() }.weighted(lobe.weight)
    }

    pub fn weighted(mut self, weight: Numbers<'g>) -> Self {
        self.lobes.iter_mut().for_each(|lobe| lobe.weight = lobe.weight * weight.at(0));
        self.lobes.retain(|lobe| !lobe.weight.is(0.0) && !lobe.color.is(0.0));
        let interior = if weight.is(0.0) { Medium::default() } else { self.interior };
        Bsdf { cover: self.cover * weight.at(0), interior, ..self }
    }

    /// What it covers stays as it is.
    pub fn tinted(mut self, color: Numbers<'g>) -> Self {
        self.lobes.iter_mut().for_each(|lobe| lobe.color = lobe.color * color);
        self.lobes.retain(|lobe| !lobe.color.is(0.0));
        self
    }

    pub fn plus(mut self, other: Self) -> Self {
        self.lobes.extend(other.lobes);
        Bsdf { cover: self.cover + other.cover, interior: self.interior.or(other.interior), ..self }
    }

    pub fn over(mut self, g: &'g Graph, mut base: Self) -> Self {
        let glass = self.take_glass(g, &mut base);
        let passing = (1.0 - self.cover).saturate();
        let cover = self.cover + base.cover * passing;
        self.lobes.extend(glass);
        Bsdf { cover, ..self.plus(base.tinted(passing)) }
    }

    /// Where a reflection lies on a refraction, the two are one boundary, which reflects totally from inside. This
    /// takes that share from both, as glass. If their roughness differs, they stay apart on the outside.
    fn take_glass(&mut self, g: &'g Graph, base: &mut Self) -> Vec<Lobe<'g>> {
        let (mut glass, mut taken) = (Vec::new(), g.of(0.0));
        let reflects = |lobe: &Lobe| lobe.is_of(&[FACETS_DIELECTRIC, FACETS_F82]);
        if self.lobes.is_empty() || self.lobes.len() > 2 || !self.lobes.iter().all(reflects) {
            return glass;
        }
        for lower in base.lobes.iter_mut().filter(|lobe| lobe.is_of(&[FACETS_REFRACTION])) {
            let Some(refraction) = lower.facets() else { continue };
            let uppers = || self.lobes.iter().filter_map(|lobe| Some((lobe, lobe.facets()?)));
            let is_alike = uppers().all(|(_, it)| it.alpha.parts() == refraction.alpha.parts());
            let share = lower.weight * if is_alike { g.of(1.0) } else { g.of(g.backfacing()) };
            let mut bare = g.of(1.0);
            for (upper, Facets { head_on, film, .. }) in uppers() {
                let (head_on, tint) = (head_on * upper.color, lower.color);
                let model = Model::Facets(Facets { kind: FACETS_GLASS, head_on, tint, film, ..refraction });
                glass.push(Lobe { weight: share * upper.weight, color: g.of(1.0), model, ..*lower });
                bare = bare - upper.weight;
            }
            glass.push(Lobe { weight: share * bare, ..*lower });
            lower.weight = if is_alike { g.of(0.0) } else { lower.weight - share };
            taken = taken + share;
        }
        self.lobes.iter_mut().for_each(|lobe| lobe.weight = lobe.weight * (1.0 - taken));
        glass.retain(|lobe| !lobe.weight.is(0.0));
        glass
    }
}
