//! The lobes of MaterialX's BSDFs, and their instructions.

use super::frame::{front_normal, side};
use crate::kernel::layout::*;
use crate::shader::graph::Call;
use crate::shader::{Closure, Graph, Numbers, Role, Vector};

#[derive(Clone, Copy)]
pub struct Lobe<'g> {
    pub weight: Numbers<'g>,
    /// It multiplies all that the lobe scatters.
    pub color: Numbers<'g>,
    /// Of the front.
    pub normal: Numbers<'g>,
    pub model: Model<'g>,
    /// How it differs from what its node asks for.
    pub approximation: Option<&'static str>,
}

#[derive(Clone, Copy)]
#[expect(clippy::large_enum_variant, reason = "a material has a few lobes, which are copied freely")]
pub enum Model<'g> {
    Diffuse {
        roughness: Numbers<'g>,
    },
    Translucent,
    /// What a thin wall transmits.
    Clear,
    Sheen {
        roughness: Numbers<'g>,
    },
    /// `radius` is the mean free path.
    Subsurface {
        albedo: Numbers<'g>,
        radius: Numbers<'g>,
        anisotropy: Numbers<'g>,
    },
    /// The operands of `OP_HAIR`.
    Hair {
        absorption: Numbers<'g>,
        shape: Numbers<'g>,
    },
    Facets(Facets<'g>),
}

#[derive(Clone, Copy)]
pub struct Facets<'g> {
    /// A `FACETS_` constant, which says what the two colours are.
    pub kind: u32,
    pub alpha: Numbers<'g>,
    /// Of the inside.
    pub ior: Numbers<'g>,
    pub head_on: Numbers<'g>,
    pub tint: Numbers<'g>,
    pub tangent: Numbers<'g>,
    /// Its thickness and its index.
    pub film: Numbers<'g>,
}

impl<'g> Lobe<'g> {
    pub fn facets(&self) -> Option<Facets<'g>> {
        if let Model::Facets(facets) = self.model { Some(facets) } else { None }
    }

    pub fn is_of(&self, kinds: &[u32]) -> bool {
        self.facets().is_some_and(|facets| kinds.contains(&facets.kind))
    }

    pub fn closure(&self, g: &'g Graph) -> Closure {
        let start = |opcode, options, color| self.begin(g, g.call(opcode), options, color);
        let (mut weight, color) = (self.weight, self.color);
        let call = match self.model {
            Model::Clear => return g.weighted(g.transparent(color.vector()), weight.float()),
            Model::Diffuse { roughness } if roughness.is(0.0) => start(OP_DIFFUSE, 0, color),
            Model::Diffuse { roughness } => {
                let call = start(OP_DIFFUSE, BSDF_DIFFUSE_ROUGHNESS, color);
                call.float(roughness.float()).needs(FEATURE_OREN_NAYAR_LOBES)
            }
            Model::Translucent => start(OP_TRANSLUCENT, 0, color),
            Model::Sheen { roughness } => start(OP_SHEEN, 0, color).float(roughness.float()).needs(FEATURE_COVER_LOBES),
            Model::Subsurface { albedo, radius, anisotropy } => {
                // Light enters diffusely, and the kernel takes Cycles' radius, which is so many free paths.
                const ENTRY: [f32; 2] = [1.0, 1.4];
                let radius = radius * (4.0 * std::f32::consts::PI);
                let call =
                    start(OP_SUBSURFACE, BSDF_FILTERED, albedo).vector(color.vector()).float(ENTRY[0]).float(ENTRY[1]);
                call.vector(radius.vector()).float(anisotropy.float()).needs(FEATURE_SUBSURFACE)
            }
            Model::Hair { absorption, shape } => {
                weight = weight * color.fitted(3).sum() / 3.0;
                let call = shape.parts().iter().fold(start(OP_HAIR, 0, absorption), |call, &part| call.float(part));
                call.needs(FEATURE_HAIR_LOBES)
            }
            Model::Facets(facets) => facets.operands(g, |options| start(OP_FACETS, options, color)),
        };
        g.weighted(call.closure(Role::Scattering), weight.float())
    }

    /// The share of the light that it keeps from what lies under it, before its weight and its colour.
    pub fn cover(&self, g: &'g Graph) -> Numbers<'g> {
        let start = |opcode, options| self.begin(g, g.call(opcode).float(1.0), options | BSDF_ONLY_ALBEDO, g.of(1.0));
        let call = match self.model {
            Model::Sheen { roughness } => start(OP_SHEEN, 0).float(roughness.float()).needs(FEATURE_COVER_LOBES),
            Model::Facets(facets) if self.is_of(&[FACETS_DIELECTRIC, FACETS_F82]) => {
                facets.operands(g, |options| start(OP_FACETS, options))
            }
            _ => return g.of(1.0),
        };
        g.of(Vector(call.needs(FEATURE_BARE_FACETS).results()))
    }

    fn begin(&self, g: &'g Graph, call: Call<'g>, options: u32, color: Numbers<'g>) -> Call<'g> {
        match self.normal.vector() == front_normal(g).vector() || self.normal.is(0.0) {
            true => call.word(options).vector(color.vector()),
            false => call.word(options | BSDF_NORMAL).vector((self.normal * side(g)).vector()).vector(color.vector()),
        }
    }
}

impl<'g> Facets<'g> {
    /// `start` is given the `BSDF_` bits.
    fn operands(self, g: &'g Graph, start: impl Fn(u32) -> Call<'g>) -> Call<'g> {
        let ([along, across], [thickness, mut film_ior]) = (self.alpha.split(), self.film.split());
        let (is_stretched, has_film) = (along.float() != across.float(), !thickness.is(0.0));
        let (mut eta, mut features) = (self.ior, FEATURE_BARE_FACETS);
        // What only reflects has air on both sides, so that a sheet looks the same from behind.
        if [FACETS_GLASS, FACETS_REFRACTION].contains(&self.kind) {
            eta = eta.mix(1.0 / eta, g.backfacing());
            film_ior = film_ior.mix(film_ior / self.ior, g.backfacing());
            features |= FEATURE_GLASS_LOBES;
        }
        if self.kind == FACETS_CONDUCTOR {
            features |= FEATURE_RARE_LOBES;
        }
        let options = (u32::from(is_stretched) * BSDF_ANISOTROPY) | (u32::from(has_film) * BSDF_FILM);
        let mut call = start(options).word(self.kind).float(along.float()).float(across.float()).float(eta.float());
        call = call.vector(self.head_on.vector()).vector(self.tint.vector()).needs(features);
        if is_stretched {
            call = call.vector(self.tangent.vector()).needs(FEATURE_ANISOTROPIC_LOBES);
        }
        if has_film { call.float(thickness.float()).float(film_ior.float()).needs(FEATURE_FILM_LOBES) } else { call }
    }
}
