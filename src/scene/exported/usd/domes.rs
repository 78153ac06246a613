//! Dome lights, which add up to the environment.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine3A, Mat3A, Vec3};
use serde::Deserialize;

use super::emission::{LightRecord, sound};
use crate::export::{self, Frame};
use crate::kernel::layout::*;
use crate::scene::error::{Context, Result};
use crate::scene::exported::shaders::Compiler;
use crate::scene::{Environment, EnvironmentSampling, Lamp, RayKinds};
use crate::shader::{Graph, Numbers, Surroundings};

#[derive(Deserialize)]
struct Domes {
    domes: Vec<Dome>,
}

#[derive(Deserialize)]
struct Dome {
    name: String,
    matrix: [f32; 16],
    /// The first version of the schema has none, and its pole is Y.
    #[serde(rename = "poleAxis")]
    pole: Option<String>,
    #[serde(flatten)]
    light: LightRecord,
}

pub fn environment(
    (frame, world): (&Frame, &export::Shaded),
    surroundings: Surroundings,
    portals: Vec<Lamp>,
    compiler: &mut Compiler,
) -> Result<Environment> {
    let (Domes { domes }, g) = (world.data.parse()?, &Graph::new(surroundings));
    let hidden = |dome: &Dome| dome.light.hidden_from().without(RayKinds::SHADOW);
    let hidden_from = domes.iter().map(hidden).reduce(|all, own| all.without(all.without(own))).unwrap_or_default();
    let (mut sum, mut lacking) = (g.of(0.0), Vec::new());
    for dome in &domes {
        let mut own = dome.light.lacking();
        if dome.light.format == "cubeMapVerticalCross" {
            own.push("its cube map is read as latitudes and longitudes".into());
        }
        if hidden(dome) != hidden_from {
            own.push("with other domes, its `diffuse` and `specular` are both taken as the greater".into());
        }
        lacking.extend(own.into_iter().map(|what| format!("<{}>: {what}", dome.name)));
        let texel = dome.texel(g, frame).at(|| format!("light <{}>", dome.name))?;
        let [lighting, seen] = [dome.light.radiance(), dome.light.seen_radiance()].map(|it| g.numbers(it.to_array()));
        sum = sum + texel * lighting.mix(seen, g.call(OP_RAY_KINDS).results::<1>()[0]);
    }
    let shader = compiler.emitting(g, sum.vector(), &world.name, lacking)?;
    // Only a graph is sampled through portals.
    let constant = shader.constant_emission().filter(|_| portals.is_empty());
    Ok(Environment {
        shader: constant.is_none().then_some(shader),
        sampling: EnvironmentSampling { is_allowed: constant.is_none(), resolution: 0, max_bounces: u32::MAX },
        hidden_from,
        portals,
        ..Environment::uniform(sound(constant.unwrap_or(Vec3::ONE)))
    })
}

impl Dome {
    fn texel<'g>(&self, g: &'g Graph, frame: &Frame) -> Result<Numbers<'g>> {
        let pole = self
            .pole
            .as_deref()
            .and_then(|it| if it == "scene" { frame.settings.scene.text("up_axis") } else { Some(it) });
        let upright = if pole == Some("Z") { Mat3A::from_rotation_x(FRAC_PI_2) } else { Mat3A::IDENTITY };
        let to_own = Some((export::matrix(&self.matrix).matrix3 * upright).inverse()).filter(Mat3A::is_finite);
        let to_own = Affine3A { matrix3: to_own.unwrap_or(Mat3A::IDENTITY), ..Affine3A::IDENTITY };
        let [x, y, z] = g.of(g.transform(g.position(), to_own)).normalize().split();
        // A ball's middle shows +Z, as does a panorama's.
        let on_disc = |radius: Numbers<'g>| (-x).with(y).normalize() * radius * 0.5 + 0.5;
        let (how, at) = match self.light.format.as_str() {
            "mirroredBall" => ([IMAGE_EXTEND, PROJECTION_FLAT], on_disc(((1.0 - z) * 0.5).map(MATH_SQRT))),
            "angular" => ([IMAGE_EXTEND, PROJECTION_FLAT], on_disc(z.map(MATH_ARCCOSINE) / PI)),
            _ => ([0, PROJECTION_EQUIRECTANGULAR], z.with(x).with(y)),
        };
        self.light.texel(g, &frame.images, how, at)
    }
}
