//! Blender's lights.

use std::sync::Arc;

use glam::Affine3A;

use crate::export;
use crate::scene::error::{Result, error};
use crate::scene::{Light, LightVisibility};
use crate::shader::Shader;

pub fn lamp(
    _: &export::Object,
    _: Option<&export::Object>,
    _: &export::Shaded,
    _: Affine3A,
    _: Option<Arc<Shader>>,
) -> Result<Option<(Light, LightVisibility)>> {
    Err(error!("lamps cannot be rendered yet"))
}
