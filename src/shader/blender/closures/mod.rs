//! The shader nodes: BSDFs, emission, and their mixing.

mod bsdf;
mod hair;
mod principled;
mod volumes;

use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::*;
use crate::shader::{Closure, Result, Vector};
use bsdf::Bsdf;

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    let g = node.g;
    let emission = || Ok(g.emission(g.scale(node.vector("Color")?, node.float("Strength")?)));
    Ok(Some(match node.kind() {
        "Emission" => outputs!("Emission" => emission()?),
        "Background" => outputs!("Background" => emission()?),
        "Holdout" => outputs!("Holdout" => g.holdout()),
        "AddShader" => outputs!("Shader" => g.add_closures(node.closure("Shader")?, node.closure("Shader_001")?)),
        "MixShader" => {
            outputs!("Shader" => g.mix_closures(node.closure("Shader")?, node.closure("Shader_001")?, node.float("Fac")?))
        }
        "SubsurfaceScattering" => outputs!("BSSRDF" => subsurface(node)?),
        kind if kind.starts_with("Volume") => return volumes::lower(node),
        _ => return Ok(scattering(node)?.map(|closure| outputs!("BSDF" => closure))),
    }))
}

fn scattering(node: &Node) -> Result<Option<Closure>> {
    let colored = || node.vector("Color").map(|color| Bsdf::new(node, color));
    Ok(Some(match node.kind() {
        "BsdfPrincipled" => principled::lower(node)?,
        "BsdfTransparent" => node.g.transparent(node.vector("Color")?),
        "BsdfDiffuse" => colored()?.diffuse_roughness("Roughness")?.closure(OP_DIFFUSE),
        "BsdfTranslucent" => colored()?.closure(OP_TRANSLUCENT),
        "BsdfAnisotropic" | "BsdfGlossy" => {
            colored()?.facets()?.anisotropy("Anisotropy", "Rotation")?.closure(OP_GLOSSY)
        }
        "BsdfMetallic" => metallic(node)?,
        "BsdfGlass" => colored()?.facets()?.input("IOR")?.film().needs(FEATURE_GLASS_LOBES).closure(OP_GLASS),
        "BsdfRefraction" => colored()?.facets()?.input("IOR")?.needs(FEATURE_GLASS_LOBES).closure(OP_REFRACTION),
        "BsdfSheen" => {
            let models =
                [("MICROFIBER", (OP_SHEEN, FEATURE_COVER_LOBES)), ("ASHIKHMIN", (OP_VELVET, FEATURE_RARE_LOBES))];
            let (opcode, feature) = node.choice("distribution", &models)?;
            colored()?.input("Roughness")?.needs(feature).closure(opcode)
        }
        "BsdfToon" => {
            let opcode = node.choice("component", &[("DIFFUSE", OP_DIFFUSE_TOON), ("GLOSSY", OP_GLOSSY_TOON)])?;
            colored()?.input("Size")?.input("Smooth")?.needs(FEATURE_RARE_LOBES).closure(opcode)
        }
        "BsdfRayPortal" => portal(node)?,
        "BsdfHair" => hair::simple(node)?,
        "BsdfHairPrincipled" => hair::principled(node)?,
        _ => return Ok(None),
    }))
}

fn metallic(node: &Node) -> Result<Closure> {
    let (bsdf, edge) = if node.choice("fresnel_type", &[("F82", false), ("PHYSICAL_CONDUCTOR", true)])? {
        (Bsdf::new(node, node.vector("IOR")?).option(BSDF_CONDUCTOR).needs(FEATURE_RARE_LOBES), "Extinction")
    } else {
        (Bsdf::new(node, node.vector("Base Color")?), "Edge Tint")
    };
    Ok(bsdf.facets()?.anisotropy("Anisotropy", "Rotation")?.vector(node.vector(edge)?).film().closure(OP_METALLIC))
}

fn subsurface(node: &Node) -> Result<Closure> {
    let bsdf =
        Bsdf::new(node, node.vector("Color")?).float(node.float_or("Roughness", 1.0)).float(node.float_or("IOR", 1.4));
    Ok(bsdf.subsurface("falloff", ["Radius", "Scale", "Anisotropy"])?.closure(OP_SUBSURFACE))
}

fn portal(node: &Node) -> Result<Closure> {
    let (g, origin) = (node.g, node.context.surroundings.origin);
    let position = match node.linked_vector("Position") {
        Some(given) => g.vector_math(MATH_SUBTRACT, [given, origin.into()]),
        None => Vector(g.call(OP_POSITION).shifting()),
    };
    let bsdf = Bsdf::new(node, node.vector("Color")?).vector(position).vector(node.vector("Direction")?);
    Ok(bsdf.needs(FEATURE_RARE_LOBES).closure(OP_PORTAL))
}
