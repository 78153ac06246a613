//! The table that places a frame's meshes or lights, with a row for each copy.

use std::collections::BTreeMap;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4, Vec2, Vec3};
use serde::Deserialize;

use super::arrays::{Array, Arrays, Scalar};
use super::error::{Fault, Result, check_indices};

const NO_PARENT: u32 = u32::MAX;

/// Each array is a column. An empty table may have none.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Instances {
    pub count: usize,
    pub prototype: Option<Array>,
    pub matrix: Option<Array>,
    pub parent: Option<Array>,
    pub random_id: Option<Array>,
    pub persistent_id: Option<Array>,
    pub orco: Option<Array>,
    pub uv: Option<Array>,
    /// What Attribute nodes of the type Instancer read, as RGBA.
    pub attributes: BTreeMap<String, Array>,
    /// Rows of [`Particle`].
    pub particles: Option<Array>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instance {
    pub prototype: usize,
    /// It need be neither finite nor invertible.
    pub matrix: Affine3A,
    /// The object that made this copy. A plain object has none, and zero in the fields below.
    pub parent: Option<usize>,
    pub random_id: u32,
    /// With the names of its object and its parent, this tells a copy from frame to frame.
    pub persistent_id: [i32; 8],
    /// The generated coordinates and the UV of its place on the parent.
    pub orco: Vec3,
    pub uv: Vec2,
}

/// All zero where a copy is not a particle.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    pub index: f32,
    pub age: f32,
    pub lifetime: f32,
    pub size: f32,
    pub location: Vec3,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
    spare: [f32; 3],
}

/// The transform that an export's 16 numbers stand for.
pub fn matrix(rows: &[f32; 16]) -> Affine3A {
    Affine3A::from_mat4(Mat4::from_cols_array(rows).transpose())
}

impl Instances {
    pub(super) fn check(&self) -> Fault {
        if self.count > 0 && (self.prototype.is_none() || self.matrix.is_none()) {
            return Err("`prototype` or `matrix` is absent".into());
        }
        for (name, column, scalar, width) in [
            ("prototype", &self.prototype, Scalar::U32, 1),
            ("matrix", &self.matrix, Scalar::F32, 16),
            ("parent", &self.parent, Scalar::U32, 1),
            ("random_id", &self.random_id, Scalar::U32, 1),
            ("persistent_id", &self.persistent_id, Scalar::I32, 8),
            ("orco", &self.orco, Scalar::F32, 3),
            ("uv", &self.uv, Scalar::F32, 2),
            ("particles", &self.particles, Scalar::F32, 16),
        ] {
            column.as_ref().map_or(Ok(()), |column| column.check(name, scalar, width, Some(self.count)))?;
        }
        self.attributes.iter().try_for_each(|(name, column)| column.check(name, Scalar::F32, 4, Some(self.count)))
    }

    pub(super) fn read(&self, arrays: &Arrays, prototypes: usize, objects: usize) -> Result<Vec<Instance>> {
        let prototype: Vec<u32> = arrays.read_optional(self.prototype.as_ref())?;
        let matrices: Vec<[f32; 16]> = arrays.read_optional(self.matrix.as_ref())?;
        let parent: Vec<u32> = arrays.read_optional(self.parent.as_ref())?;
        let random_id: Vec<u32> = arrays.read_optional(self.random_id.as_ref())?;
        let persistent_id: Vec<[i32; 8]> = arrays.read_optional(self.persistent_id.as_ref())?;
        let orco: Vec<Vec3> = arrays.read_optional(self.orco.as_ref())?;
        let uv: Vec<Vec2> = arrays.read_optional(self.uv.as_ref())?;
        let instance = |(row, (&prototype, rows)): (usize, (&u32, &[f32; 16]))| Instance {
            prototype: prototype as usize,
            matrix: matrix(rows),
            parent: parent.get(row).filter(|&&parent| parent != NO_PARENT).map(|&parent| parent as usize),
            random_id: random_id.get(row).copied().unwrap_or_default(),
            persistent_id: persistent_id.get(row).copied().unwrap_or_default(),
            orco: orco.get(row).copied().unwrap_or_default(),
            uv: uv.get(row).copied().unwrap_or_default(),
        };
        let rows: Vec<Instance> = prototype.iter().zip(&matrices).enumerate().map(instance).collect();
        check_indices("prototype", rows.iter().map(|row| row.prototype), prototypes)
            .and_then(|()| check_indices("object", rows.iter().filter_map(|row| row.parent), objects))
            .map_err(|fault| arrays.damaged(format!("an instance: {fault}")))?;
        Ok(rows)
    }
}
