//! Shapes placed in the world, and the tree over them.

use std::io;

use glam::{Affine3A, DAffine3, DMat3, Vec3};

use super::bvh::{Bounds, Tree};
use super::meshes::{Shape, mirrors};
use crate::kernel::layout::{Affine, Instance};
use crate::pack::Buffer;
use crate::scene::MotionTrack;

pub struct Placement<'a> {
    /// The scene's instances that it draws, in the order of their primitives.
    pub members: &'a [usize],
    pub shape: Shape,
    pub set: u32,
    pub transform: Affine3A,
    /// Whether its members' transforms were applied to its triangles.
    pub is_baked: bool,
    /// What stands in for `transform` while the shutter is open.
    pub track: Option<MotionTrack<'a>>,
    /// As the fields of `Instance`.
    pub material: u32,
    pub first_light: u32,
}

impl Placement<'_> {
    /// With room for the rounding that takes a ray into the instance's space.
    fn bounds(&self) -> Bounds {
        let under = |transform: &Affine3A| {
            let bounds = Bounds::around(self.shape.bounds.corners().map(|corner| transform.transform_point3(corner)));
            let farthest = bounds.least().abs().max(bounds.greatest().abs()).max(transform.translation.abs().into());
            bounds.grown(Vec3::splat(farthest.max_element() * 8.0 * f32::EPSILON))
        };
        let transforms = self.track.map_or(std::slice::from_ref(&self.transform), |track| track.keys);
        transforms.iter().map(under).fold(Bounds::EMPTY, Bounds::union)
    }

    fn to_object(&self) -> [f32; 12] {
        let matrix3 = DMat3::from_cols_array(&self.transform.matrix3.to_cols_array().map(f64::from));
        let exact = DAffine3 { matrix3, translation: self.transform.translation.as_dvec3() };
        exact.inverse().to_cols_array().map(|entry| entry as f32)
    }
}

/// The buffers for `SLOT_INSTANCE_NODES` and `SLOT_INSTANCES`. No placement's shape may be empty.
pub fn pack(placements: &[Placement]) -> io::Result<(Buffer, Buffer)> {
    let mut tree = Tree::over_instances(&placements.iter().map(Placement::bounds).collect::<Vec<_>>());
    for node in tree.nodes.iter_mut().filter(|node| node.contents == 0) {
        let placement = &placements[node.first_leaf as usize];
        node.planes = placement.to_object().map(f32::to_bits);
        node.first_child = placement.shape.root;
        node.scale_yz = placement.set;
    }
    let instance = |placement: &Placement| Instance {
        to_world: bytemuck::cast::<_, Affine>(placement.transform.to_cols_array()),
        set: placement.set,
        material: placement.material,
        first_light: placement.first_light,
        handedness: if mirrors(&placement.transform) { -1.0 } else { 1.0 },
    };
    Ok((Buffer::new(&tree.nodes)?, Buffer::new(&placements.iter().map(instance).collect::<Vec<_>>())?))
}
