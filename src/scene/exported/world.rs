//! Blender's world.

use std::sync::Arc;

use crate::export;
use crate::scene::Environment;
use crate::scene::error::Result;
use crate::shader::Shader;

pub fn environment(_: Option<&export::Shaded>, shader: Option<Arc<Shader>>) -> Result<Environment> {
    Ok(Environment::uniform(shader.and_then(|shader| shader.constant_emission()).unwrap_or_default()))
}
