//! The BSDF nodes.

use std::f32::consts::{FRAC_PI_2, PI};

use super::layers::Bsdf;
use super::lobes::{Facets, Lobe, Model};
use super::media;
use super::medium::Medium;
use super::node::{Node, Value};
use super::physics::{ALONG_FIBRE, ROUND_FIBRE};
use crate::kernel::layout::*;
use crate::shader::Numbers;

/// A sum that is fed its own result doubles each time.
const MOST_LOBES: usize = 256;

pub fn lower<'g>(node: &Node<'_, 'g>) -> Option<Value<'g>> {
    if node.source.result != "BSDF" {
        return None;
    }
    let mut bsdf = match node.kind() {
        "add" => node.bsdf("in1").plus(node.bsdf("in2")),
        "multiply" => node.bsdf("in1").tinted(node.get("in2").saturate()),
        "mix" => {
            let share = node.get("mix").saturate();
            node.bsdf("bg").weighted(1.0 - share).plus(node.bsdf("fg").weighted(share))
        }
        "layer" if node.medium("base").is_empty() => node.bsdf("top").over(node.g, node.bsdf("base")),
        "layer" => filled(node, node.bsdf("top"), node.medium("base"), node.parameter("transmission_color")),
        "conductor_bsdf" => with_preview_opacity(node, Bsdf::of(node.g, single(node)?)),
        "dielectric_bsdf" | "generalized_schlick_bsdf" => boundary(node),
        _ => Bsdf::of(node.g, single(node)?),
    };
    if bsdf.lobes.len() > MOST_LOBES {
        node.unsupported(format!("its lobes after the first {MOST_LOBES} are left out"));
        bsdf.lobes.truncate(MOST_LOBES);
    }
    Some(Value::Bsdf(bsdf))
}

fn lobe<'g>(node: &Node<'_, 'g>, color: Numbers<'g>, model: Model<'g>) -> Lobe<'g> {
    let approximation = (!node.get("retroreflective").is(0.0)).then_some("`retroreflective` is left out");
    Lobe { weight: node.get("weight"), color, normal: node.get("normal"), model, approximation }
}

fn facets<'g>(node: &Node<'_, 'g>, kind: u32, ior: Numbers<'g>, [head_on, tint]: [Numbers<'g>; 2]) -> Model<'g> {
    let film = node.get("thinfilm_thickness").with(node.get("thinfilm_ior"));
    let [alpha, tangent] = node.all(["roughness", "tangent"]);
    Model::Facets(Facets { kind, alpha, ior, head_on, tint, tangent, film })
}

fn single<'g>(node: &Node<'_, 'g>) -> Option<Lobe<'g>> {
    let ([color, roughness], white) = (node.all(["color", "roughness"]), node.g.of(1.0));
    let plain = |model| lobe(node, color, model);
    Some(match node.kind() {
        "oren_nayar_diffuse_bsdf" => Lobe {
            approximation: (!roughness.is(0.0) && node.get("energy_compensation").is(0.0))
                .then_some("its rough diffuse keeps all its energy, and so is a little brighter"),
            ..plain(Model::Diffuse { roughness })
        },
        "burley_diffuse_bsdf" => Lobe {
            approximation: Some("Burley's diffuse is rendered as Oren and Nayar's"),
            ..plain(Model::Diffuse { roughness })
        },
        "translucent_bsdf" => plain(Model::Translucent),
        "subsurface_bsdf" => {
            let [radius, anisotropy] = node.all(["radius", "anisotropy"]);
            lobe(node, white, Model::Subsurface { albedo: color, radius, anisotropy })
        }
        "sheen_bsdf" => Lobe {
            approximation: (node.text("mode") != "zeltner")
                .then_some("Conty and Kulla's sheen is rendered as Zeltner's"),
            ..plain(Model::Sheen { roughness })
        },
        "conductor_bsdf" => lobe(node, white, facets(node, FACETS_CONDUCTOR, white, node.all(["ior", "extinction"]))),
        "chiang_hair_bsdf" => hair(node),
        _ => return None,
    })
}

/// The two nodes that may reflect, transmit or both.
fn boundary<'g>(node: &Node<'_, 'g>) -> Bsdf<'g> {
    let (g, white) = (node.g, node.g.of(1.0));
    let (mut reflection, ior, mut tint);
    if node.kind() == "dielectric_bsdf" {
        [ior, tint] = node.all(["ior", "tint"]);
        let model = facets(node, FACETS_DIELECTRIC, ior, [((ior - 1.0) / (ior + 1.0)).pow(2.0), white]);
        reflection = Bsdf::of(g, lobe(node, tint, model));
    } else {
        // Our curve ends at white, so it is scaled to end at `color90`.
        let ([head_on, edge], root) = (node.all(["color0", "color90"]), node.get("color0").fitted(3).sum() / 3.0);
        let (most, root) = (head_on.max(edge), root.clamp(0.0, 0.99).map(MATH_SQRT));
        let most = if edge.is(1.0) { edge } else { most };
        (ior, tint) = ((1.0 + root) / (1.0 - root), white);
        let mut own = lobe(node, most, facets(node, FACETS_F82, ior, [head_on / most, node.get("color82")]));
        if !node.get("exponent").is(5.0) {
            own.approximation = Some("the exponent of Schlick's curve is taken as 5");
        } else if !edge.is(1.0) && head_on.exceeds(edge).parts().iter().any(|it| it.is(1.0)) {
            own.approximation = Some("a `color90` that is darker than `color0` is taken as `color0`");
        }
        reflection = Bsdf::of(g, own);
        reflection.cover = (reflection.cover * most).fitted(3).sum() / 3.0;
    }
    if node.text("scatter_mode") == "R" {
        return reflection;
    }
    // Standard Surface's colour is that of its inside, if that has a depth.
    let interior = media::of_model(node);
    let inner_color =
        (!interior.is_empty() && node.parameter("specular_IOR").is_some()).then(|| std::mem::replace(&mut tint, white));
    let model =
        if node.is_thin_walled() { Model::Clear } else { facets(node, FACETS_REFRACTION, ior, [g.of(0.0), white]) };
    let mut through = lobe(node, tint, model);
    if node.is_thin_walled() && node.get("roughness").parts().iter().any(|it| it.constant().is_none_or(|it| it > 0.1)) {
        through.approximation = Some("its thin wall does not blur what is seen through it");
    }
    let disperses = |name: &&str| node.parameter(name).is_some_and(|it| !it.is(0.0));
    if ["transmission_dispersion", "transmission_dispersion_scale", "dispersion"].iter().any(disperses) {
        through.approximation = Some("its dispersion is left out");
    }
    if node.text("scatter_mode") == "T" {
        return filled(node, Bsdf::of(g, through), interior, inner_color);
    }
    let weight = node.get("weight");
    let whole = |bsdf: Bsdf<'g>| bsdf.weighted(1.0 / weight);
    whole(reflection).over(g, whole(Bsdf::of(g, through))).weighted(weight)
}

/// A thin wall has no inside, and an inside has no UVs. Their surface then takes `color`, which the medium was made from.
fn filled<'g>(node: &Node<'_, 'g>, bsdf: Bsdf<'g>, interior: Medium<'g>, color: Option<Numbers<'g>>) -> Bsdf<'g> {
    if !node.is_thin_walled() && !interior.reads_surface(node.g) {
        return Bsdf { interior, ..bsdf };
    }
    let mut bsdf = bsdf.tinted(color.unwrap_or(node.g.of(1.0)));
    if !node.is_thin_walled() {
        let what = "its inside is clear and its surface is tinted, since the inside's colour is a texture";
        bsdf.lobes.iter_mut().for_each(|lobe| lobe.approximation = Some(what));
    }
    bsdf
}

/// MaterialX's graph of UsdPreviewSurface lets no light through its metal, whatever its opacity.
fn with_preview_opacity<'g>(node: &Node<'_, 'g>, metal: Bsdf<'g>) -> Bsdf<'g> {
    let [Some(mode), Some(threshold), Some(opacity)] =
        ["opacityMode", "opacityThreshold", "opacity"].map(|it| node.parameter(it))
    else {
        return metal;
    };
    let clear = (1.0 - opacity.saturate()) * (1.0 - mode.max(threshold).exceeds(0.0));
    metal.weighted(1.0 - clear).plus(Bsdf::of(node.g, lobe(node, node.g.of(1.0), Model::Clear)).weighted(clear))
}

fn hair<'g>(node: &Node<'_, 'g>) -> Lobe<'g> {
    const ROWS: usize = 257;
    let g = node.g;
    // The kernel takes the roughness that the widths are made from.
    let roughness = |width: Numbers<'g>, terms: [(f32, f32); 3]| {
        let of =
            |roughness: f32| terms.iter().map(|&(factor, power)| factor * libm::powf(roughness, power)).sum::<f32>();
        let row = |row: usize| {
            let wanted = of(1.0) * row as f32 / (ROWS - 1) as f32;
            [(1..20)
                .map(|bit| 0.5_f32.powi(bit))
                .fold(0.0, |low, step| low + step * f32::from(of(low + step) <= wanted))]
        };
        g.numbers(g.look_up(&Vec::from_iter((0..ROWS).map(row)), 0, (width / of(1.0)).float()))
    };
    let [first, back] = node.all(["roughness_R", "roughness_TRT"]);
    let shape = (roughness(back.at(0).map(MATH_SQRT) / 2.0, ALONG_FIBRE).with(roughness(first.at(1), ROUND_FIBRE)))
        .with(roughness(first.at(0).map(MATH_SQRT), ALONG_FIBRE))
        .with(node.get("cuticle_angle").at(0) * PI - FRAC_PI_2)
        .with(node.get("ior").at(0));
    let is_tinted = !node.all(["tint_R", "tint_TT", "tint_TRT"]).iter().all(|tint| tint.is(1.0));
    Lobe {
        weight: g.of(1.0),
        approximation: is_tinted.then_some("the tints of its hair's lobes are left out"),
        ..lobe(node, g.of(1.0), Model::Hair { absorption: node.get("absorption_coefficient"), shape })
    }
}
