//! Which meshes are merged into one tree in world space, and which stay instances.
//!
//! One level is faster to trace, so whatever stands still is merged, unless that would copy many triangles.

use std::collections::BTreeMap;

use crate::scene::{Instance, Pose, Scene};

/// How many triangles may be added, in all, by copying meshes that stand still in several places.
const MOST_COPIED_TRIANGLES: usize = 250_000;

/// Indices into a pose's instances. It is the same for every pose of a scene, so that the trees are built once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arrangement {
    pub merged: Vec<usize>,
    /// For each mesh that is instanced, its instances. One that is deformed in the pose at hand is not drawn from it.
    pub shared: BTreeMap<u32, Vec<usize>>,
}

impl Arrangement {
    pub fn of(scene: &Scene, pose: &Pose) -> Self {
        let mut still_uses = vec![0usize; scene.meshes.len()];
        for instance in pose.instances.iter().filter(|instance| !instance.animated) {
            still_uses[instance.mesh as usize] += 1;
        }
        let copies =
            scene.meshes.iter().zip(&still_uses).map(|(mesh, uses)| mesh.triangles.len() * uses.saturating_sub(1));
        let may_copy = copies.sum::<usize>() <= MOST_COPIED_TRIANGLES;

        let mut arrangement = Self::default();
        let can_be_rigid = |instance: &Instance| !(instance.animated && instance.skinned);
        for (index, instance) in pose.instances.iter().enumerate().filter(|(_, instance)| can_be_rigid(instance)) {
            if !instance.animated && (may_copy || still_uses[instance.mesh as usize] == 1) {
                arrangement.merged.push(index);
            } else {
                arrangement.shared.entry(instance.mesh).or_default().push(index);
            }
        }
        arrangement
    }
}
