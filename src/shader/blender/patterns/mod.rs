//! The procedural textures.

mod random;
mod regular;
#[cfg(test)]
mod tests;

use super::node::{Node, Outputs};
use crate::shader::Result;

pub fn lower(node: &Node) -> Result<Option<Outputs>> {
    Ok(Some(match node.kind() {
        "TexNoise" => random::noise(node)?,
        "TexVoronoi" => random::voronoi(node)?,
        "TexWhiteNoise" => random::white_noise(node)?,
        "TexGabor" => random::gabor(node)?,
        "TexWave" => regular::wave(node)?,
        "TexChecker" => regular::checker(node)?,
        "TexGradient" => regular::gradient(node)?,
        "TexBrick" => regular::brick(node)?,
        "TexMagic" => regular::magic(node)?,
        "RadialTiling" => regular::radial_tiling(node)?,
        _ => return Ok(None),
    }))
}
