//! The shader nodes: BSDFs, emission, and their mixing.

use super::node::{Node, Outputs, outputs};
use crate::kernel::layout::OP_DIFFUSE;
use crate::shader::{Result, Role};

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    let g = node.g;
    let emission = || Ok(g.emission(g.scale(node.vector("Color")?, node.float("Strength")?)));
    Ok(Some(match node.kind() {
        "Emission" => outputs!("Emission" => emission()?),
        "Background" => outputs!("Background" => emission()?),
        "BsdfTransparent" => outputs!("BSDF" => g.transparent(node.vector("Color")?)),
        "BsdfDiffuse" => outputs!("BSDF" => g.call(OP_DIFFUSE).vector(node.vector("Color")?).closure(Role::Scattering)),
        "Holdout" => outputs!("Holdout" => g.holdout()),
        "AddShader" => outputs!("Shader" => g.add_closures(node.closure("Shader")?, node.closure("Shader_001")?)),
        "MixShader" => {
            outputs!("Shader" => g.mix_closures(node.closure("Shader")?, node.closure("Shader_001")?, node.float("Fac")?))
        }
        _ => return Ok(None),
    }))
}
