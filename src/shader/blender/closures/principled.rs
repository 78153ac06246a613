//! The Principled BSDF, as three leaves, so that a shadow ray and a light sample each work out only their own.

use super::bsdf::{Bsdf, LEAST_WEIGHT, may_exceed};
use crate::kernel::layout::*;
use crate::shader::blender::node::Node;
use crate::shader::{Closure, Result, Vector};

pub fn lower(node: &Node) -> Result<Closure> {
    let g = node.g;
    if !node.float_or("Thin Wall", 0.0).is(0.0) {
        node.unsupported("Thin Wall is left out, so it is rendered as the surface of a solid");
    }
    let opaque = g.add_closures(scattering(node)?, emission(node)?);
    Ok(g.mix_closures(g.transparent(Vector::ONE), opaque, node.float("Alpha")?))
}

/// With its sheen and its coat.
fn covered<'a>(node: &'a Node<'a>, color: Vector) -> Result<Bsdf<'a>> {
    let mut bsdf = Bsdf::new(node, color).weight("Sheen Weight", BSDF_SHEEN, FEATURE_COVER_LOBES)?;
    if bsdf.has(BSDF_SHEEN) {
        bsdf = bsdf.vector(node.vector("Sheen Tint")?).input("Sheen Roughness")?;
    }
    bsdf = bsdf.weight("Coat Weight", BSDF_COAT, FEATURE_COVER_LOBES)?;
    if bsdf.has(BSDF_COAT) {
        bsdf = bsdf.vector(node.vector("Coat Tint")?).input("Coat Roughness")?.input("Coat IOR")?;
        bsdf = bsdf.normal("Coat Normal", BSDF_COAT_NORMAL);
    }
    Ok(bsdf)
}

fn emission(node: &Node) -> Result<Closure> {
    let (color, strength) = (node.vector("Emission Color")?, node.float("Emission Strength")?);
    if !may_exceed(strength, LEAST_WEIGHT) || !color.0.into_iter().any(|channel| may_exceed(channel, LEAST_WEIGHT)) {
        return Ok(Closure::default());
    }
    let radiance = node.g.scale(color, strength);
    let bsdf = covered(node, radiance)?;
    Ok(if bsdf.has(BSDF_SHEEN | BSDF_COAT) { bsdf.closure(OP_COVERED_EMISSION) } else { node.g.emission(radiance) })
}

/// The kernel stops at a layer that takes all the light, so the operands do too.
fn scattering(node: &Node) -> Result<Closure> {
    let is_whole = |identifier| node.float(identifier).map(|weight| weight.constant().is_some_and(|it| it >= 1.0));
    let mut bsdf = covered(node, node.vector("Base Color")?)?.facets()?;
    bsdf = bsdf.anisotropy("Anisotropic", "Anisotropic Rotation")?.vector(node.vector("Specular Tint")?).film();
    bsdf = bsdf.weight("Metallic", BSDF_METAL, 0)?;
    if !is_whole("Metallic")? {
        bsdf = bsdf.input("IOR")?.weight("Transmission Weight", BSDF_TRANSMISSION, FEATURE_GLASS_LOBES)?;
        if !is_whole("Transmission Weight")? {
            bsdf = bsdf.input("Specular IOR Level")?.weight("Subsurface Weight", BSDF_SUBSURFACE, 0)?;
            if bsdf.has(BSDF_SUBSURFACE) {
                // Only skin has this socket.
                bsdf = bsdf.float(node.float_or("Subsurface IOR", 0.0));
                let sockets = ["Subsurface Radius", "Subsurface Scale", "Subsurface Anisotropy"];
                bsdf = bsdf.subsurface("subsurface_method", sockets)?;
            }
            bsdf = bsdf.diffuse_roughness("Diffuse Roughness")?;
        }
    }
    Ok(bsdf.closure(OP_PRINCIPLED))
}
