//! What makes a [`Mesh`](super::Mesh) something other than its triangles: strands or spheres, a cage to subdivide, or
//! the box round a volume's grids.

use serde::Deserialize;

use super::arrays::{Array, Scalar};
use super::error::Fault;

/// The mesh has points and no triangles. Its attributes by face go by strand.
#[derive(Clone, Debug, Deserialize)]
pub struct Rounds {
    pub form: RoundForm,
    /// Of each point.
    pub radii: Array,
    /// How many points each strand has. Spheres have none.
    pub sizes: Option<Array>,
    /// The slot of each strand or sphere. Without it, all take the first.
    pub materials: Option<Array>,
    /// The most straight pieces from one point to the next. With more than 1, a strand is a Catmull-Rom spline.
    pub pieces: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RoundForm {
    Ribbons,
    Tubes,
    Spheres,
}

/// The mesh's faces are the control cage of a subdivision surface.
#[derive(Clone, Debug, Deserialize)]
pub struct Cage {
    pub scheme: String,
    pub keeps_corners: bool,
    pub uv_rule: String,
    /// What `rate`, the length of an edge once it is diced, is measured in: `pixel` or `object`. With `level`, the
    /// job decides.
    pub space: String,
    #[serde(default)]
    pub rate: f32,
    #[serde(default)]
    pub most_level: u32,
    pub face_sizes: Array,
    pub crease_edges: Option<Array>,
    pub edge_sharpness: Option<Array>,
    pub crease_points: Option<Array>,
    pub point_sharpness: Option<Array>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Grids {
    /// The bytes of an OpenVDB file, of which `names` are read.
    pub vdb: Option<Array>,
    #[serde(default)]
    pub names: Vec<String>,
    #[serde(default)]
    pub dense: Vec<DenseGrid>,
    #[serde(default)]
    pub fields: Vec<Field>,
    /// What is below this counts as empty.
    pub clipping: f32,
    /// Whether its density is for a unit of its own space, so that scaling it leaves it as opaque.
    pub is_in_object_space: bool,
}

/// One grid of an OpenVDB file, under the name that materials read it by.
#[derive(Clone, Debug, Deserialize)]
pub struct Field {
    pub name: String,
    pub grid: String,
    pub vdb: Array,
    /// From the file's space to its object's.
    pub matrix: [f32; 16],
}

#[derive(Clone, Debug, Deserialize)]
pub struct DenseGrid {
    pub name: String,
    pub size: [usize; 3],
    pub values: Array,
    /// From its indices to its object's space.
    pub matrix: [f32; 16],
}

impl Rounds {
    pub(super) fn check(&self, points: usize) -> Fault {
        if self.sizes.is_none() != (self.form == RoundForm::Spheres) {
            return Err("strands have `sizes`, and spheres have none".into());
        }
        let count = self.sizes.as_ref().map_or(points, |sizes| sizes.count);
        self.radii.check("radii", Scalar::F32, 1, Some(points))?;
        self.sizes.iter().try_for_each(|sizes| sizes.check("sizes", Scalar::U32, 1, None))?;
        self.materials.iter().try_for_each(|slots| slots.check("materials", Scalar::U32, 1, Some(count)))
    }
}

impl Cage {
    pub(super) fn check(&self) -> Fault {
        let count = |array: &Option<Array>| Some(array.as_ref().map_or(0, |array| array.count));
        for (name, array, scalar, width, count) in [
            ("face_sizes", Some(&self.face_sizes), Scalar::U32, 1, None),
            ("crease_edges", self.crease_edges.as_ref(), Scalar::U32, 2, count(&self.edge_sharpness)),
            ("edge_sharpness", self.edge_sharpness.as_ref(), Scalar::F32, 1, count(&self.crease_edges)),
            ("crease_points", self.crease_points.as_ref(), Scalar::U32, 1, count(&self.point_sharpness)),
            ("point_sharpness", self.point_sharpness.as_ref(), Scalar::F32, 1, count(&self.crease_points)),
        ] {
            array.map_or(Ok(()), |array| array.check(name, scalar, width, count))?;
        }
        Ok(())
    }
}

impl Grids {
    pub(super) fn check(&self) -> Fault {
        self.vdb
            .iter()
            .chain(self.fields.iter().map(|it| &it.vdb))
            .try_for_each(|bytes| bytes.check("vdb", Scalar::U8, 1, None))?;
        self.dense.iter().try_for_each(|DenseGrid { name, size, values, .. }| {
            let count = size.iter().fold(1, |count: usize, &side| count.saturating_mul(side));
            values.check(name, Scalar::F32, if values.width == 3 { 3 } else { 1 }, Some(count))
        })
    }
}
