//! Which meshes are merged into one tree in world space, and which stay instances.
//!
//! One level is faster to trace, so whatever is static is merged, unless that would copy many triangles.

use std::collections::BTreeMap;

use crate::scene::{Instance, Scene, Variability};

/// How many triangles may be added, in all, by copying meshes that stand still in several places.
const MOST_COPIED_TRIANGLES: usize = 250_000;

/// Indices into a scene's instances. `merged` and `shared` make the rigid set, which has the same members at every
/// time, so it is built and uploaded once. The others make the set that changes.
#[derive(Default)]
pub struct Arrangement {
    pub merged: Vec<usize>,
    /// For each mesh that is instanced, its instances. One that is deformed at this time is not drawn from it.
    pub shared: BTreeMap<u32, Vec<usize>>,
    /// Each is a shape of its own, in world space.
    pub deformed: Vec<usize>,
    /// As `shared`, for the instances that come and go.
    pub transient: BTreeMap<u32, Vec<usize>>,
}

impl Arrangement {
    pub fn of(scene: &Scene) -> Self {
        let mut static_uses = vec![0usize; scene.meshes.len()];
        for instance in scene.instances.iter().filter(|instance| instance.is_static()) {
            static_uses[instance.mesh as usize] += 1;
        }
        let copies =
            scene.meshes.iter().zip(&static_uses).map(|(mesh, uses)| mesh.triangles.len() * uses.saturating_sub(1));
        let may_copy = copies.sum::<usize>() <= MOST_COPIED_TRIANGLES;

        let mut all = Self::default();
        for (index, Instance { mesh, deformed, variability, .. }) in scene.instances.iter().enumerate() {
            all.deformed.extend(deformed.is_some().then_some(index));
            match variability {
                Variability::Static | Variability::Skinned | Variability::Transient if deformed.is_some() => {}
                Variability::Static if may_copy || static_uses[*mesh as usize] == 1 => all.merged.push(index),
                Variability::Transient => all.transient.entry(*mesh).or_default().push(index),
                _ => all.shared.entry(*mesh).or_default().push(index),
            }
        }
        all
    }
}
