//! The shaders that are no material's: the environment's and the lamps'.

use crate::kernel::layout::NONE;
use crate::scene::Scene;
use crate::shader::Shader;

/// The environment's, its volume's, and then each light's.
fn each(scene: &Scene) -> impl Iterator<Item = Option<&Shader>> {
    let of_lights = scene.lights.iter().map(|light| light.lamp()?.shader.as_deref());
    [&scene.environment.shader, &scene.environment.volume].map(Option::as_deref).into_iter().chain(of_lights)
}

pub fn of(scene: &Scene) -> Vec<&Shader> {
    each(scene).flatten().collect()
}

/// The place in `SLOT_PROGRAMS` of the environment's two and of each light's, or `NONE`. `linked` are those of [`of`].
pub fn places(scene: &Scene, linked: &[u32]) -> ([u32; 2], Vec<u32>) {
    let mut linked = linked.iter().copied();
    let mut places = each(scene).map(|shader| shader.and_then(|_| linked.next()).unwrap_or(NONE));
    (std::array::from_fn(|_| places.next().unwrap_or(NONE)), places.collect())
}
