//! Finding a scene's instances among the packed triangles.

use std::sync::Arc;

use super::instances::Placement;
use crate::scene::Scene;

/// Where the triangles of one of a scene's instances went.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub instance: usize,
    /// An index into `SLOT_INSTANCES`.
    pub placement: u32,
    pub set: u32,
    pub first_primitive: u32,
    /// Its transform was applied to its triangles.
    pub is_baked: bool,
}

impl Place {
    /// Of every triangle that can be hit, in the order of `Part`.
    pub fn all(placements: &[Placement], scene: &Scene) -> Arc<[Self]> {
        let mut places = Vec::new();
        for (placement, Placement { shape, members, is_baked, set, .. }) in (0..).zip(placements) {
            let mut first_primitive = shape.first_primitive;
            for &instance in *members {
                places.push(Self { instance, placement, set: *set, first_primitive, is_baked: *is_baked });
                first_primitive += scene.instances[instance].geometry(scene).triangles.len() as u32;
            }
        }
        places.into()
    }
}
