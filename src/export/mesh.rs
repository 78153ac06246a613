//! A polygon mesh with its triangles, and its attributes by point, face or corner.

use glam::Vec3;
use serde::Deserialize;

use super::arrays::{Array, Arrays, Scalar};
use super::error::{Fault, Result, check_indices};
use super::shapes::{Cage, Grids, Rounds};

#[derive(Clone, Debug, Deserialize)]
pub struct Mesh {
    #[serde(default)]
    pub name: String,
    pub positions: Array,
    pub corner_verts: Array,
    /// Three corners each.
    pub triangles: Array,
    /// Whether each face is cut as a fan from its first corner, which does not suit one that is concave.
    #[serde(default)]
    pub has_fans: bool,
    /// Whether it is shaded smooth though it has no normals.
    #[serde(default)]
    pub is_smooth: bool,
    /// Present if an attribute is by face.
    pub triangle_faces: Option<Array>,
    /// The slot of each triangle, which may be past the last. Without it, all take the first.
    pub triangle_materials: Option<Array>,
    /// By point or by corner. Without them the mesh is flat.
    pub normals: Option<Attribute>,
    /// Not zero for each triangle that is flat in spite of the normals.
    pub flat_triangles: Option<Array>,
    #[serde(default)]
    pub attributes: Vec<Attribute>,
    pub active_uv: Option<String>,
    pub default_color: Option<String>,
    #[serde(default)]
    pub texture_space: TextureSpace,
    /// The positions before any deformation, if they differ.
    pub undeformed: Option<Array>,
    pub edges: Option<Array>,
    pub vertex_normals: Option<Array>,
    /// The point of each corner once the mesh is split at its sharp edges. With it, the two above are of those points.
    pub split_corner_verts: Option<Array>,
    /// Of each point, in a second.
    pub velocity: Option<Array>,
    pub rounds: Option<Rounds>,
    pub cage: Option<Cage>,
    /// A mesh with these and no triangles is a volume object, whose bounds are its grids'.
    pub grids: Option<Grids>,
}

/// The box, as a centre and half its size, across which generated coordinates run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct TextureSpace {
    pub location: [f32; 3],
    pub size: [f32; 3],
}

impl Default for TextureSpace {
    fn default() -> Self {
        TextureSpace { location: [0.0; 3], size: [1.0; 3] }
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Attribute {
    #[serde(default)]
    pub name: String,
    pub domain: Domain,
    pub kind: AttributeKind,
    pub values: Array,
    /// Whether it is subdivided as positions or UVs are, whatever its kind.
    #[serde(default)]
    pub is_smooth: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Domain {
    Point,
    Face,
    Corner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AttributeKind {
    Float,
    Vector2,
    Vector,
    /// Linear RGBA.
    Color,
}

impl AttributeKind {
    pub fn width(self) -> usize {
        match self {
            Self::Float => 1,
            Self::Vector2 => 2,
            Self::Vector => 3,
            Self::Color => 4,
        }
    }
}

/// The arrays of a [`Mesh`], of which the absent ones are empty. Every index but a slot is in range, and every
/// attribute covers its domain. Numbers need not be finite.
#[derive(Clone, Debug, Default)]
pub struct MeshData {
    pub positions: Vec<Vec3>,
    pub corner_verts: Vec<u32>,
    pub triangles: Vec<[u32; 3]>,
    pub triangle_faces: Vec<u32>,
    pub triangle_materials: Vec<u32>,
    pub normals: Option<AttributeData>,
    pub flat_triangles: Vec<u8>,
    pub attributes: Vec<AttributeData>,
    pub undeformed: Vec<Vec3>,
    pub edges: Vec<[u32; 2]>,
    /// One for each point that `edges` and `split_corner_verts` may name.
    pub vertex_normals: Vec<Vec3>,
    pub split_corner_verts: Vec<u32>,
}

#[derive(Clone, Debug)]
pub struct AttributeData {
    pub name: String,
    pub domain: Domain,
    pub kind: AttributeKind,
    /// `kind.width()` for each element.
    pub values: Vec<f32>,
}

impl Attribute {
    pub fn read(&self, arrays: &Arrays) -> Result<AttributeData> {
        let values = arrays.read(&self.values)?;
        Ok(AttributeData { name: self.name.clone(), domain: self.domain, kind: self.kind, values })
    }
}

impl Mesh {
    /// Checks the types and lengths of its arrays, without reading them.
    pub(super) fn check(&self) -> Fault {
        let (points, triangles) = (Some(self.positions.count), Some(self.triangles.count));
        let is_whole = self.split_corner_verts.is_none();
        for (name, array, scalar, width, count) in [
            ("positions", Some(&self.positions), Scalar::F32, 3, None),
            ("corner_verts", Some(&self.corner_verts), Scalar::U32, 1, None),
            ("triangles", Some(&self.triangles), Scalar::U32, 3, None),
            ("triangle_faces", self.triangle_faces.as_ref(), Scalar::U32, 1, triangles),
            ("triangle_materials", self.triangle_materials.as_ref(), Scalar::U32, 1, triangles),
            ("flat_triangles", self.flat_triangles.as_ref(), Scalar::U8, 1, triangles),
            ("undeformed", self.undeformed.as_ref(), Scalar::F32, 3, points),
            ("edges", self.edges.as_ref(), Scalar::U32, 2, None),
            ("vertex_normals", self.vertex_normals.as_ref(), Scalar::F32, 3, points.filter(|_| is_whole)),
            ("split_corner_verts", self.split_corner_verts.as_ref(), Scalar::U32, 1, Some(self.corner_verts.count)),
            ("velocity", self.velocity.as_ref(), Scalar::F32, 3, points),
        ] {
            array.map_or(Ok(()), |array| array.check(name, scalar, width, count))?;
        }
        self.rounds.iter().try_for_each(|rounds| rounds.check(self.positions.count))?;
        self.cage.iter().try_for_each(Cage::check)?;
        self.grids.iter().try_for_each(Grids::check)?;
        if [self.rounds.is_some(), self.cage.is_some(), self.grids.is_some()].into_iter().filter(|&it| it).count() > 1 {
            return Err("it has more than one of `rounds`, `cage` and `grids`".into());
        }
        if self.cage.is_some() && self.triangle_faces.is_none() {
            return Err("it has a `cage`, and `triangle_faces` is absent".into());
        }
        self.check_normals(self.normals.as_ref())?;
        self.attributes.iter().try_for_each(|attribute| self.check_attribute(attribute))
    }

    pub(super) fn check_normals(&self, normals: Option<&Attribute>) -> Fault {
        match normals {
            Some(normals) if normals.kind != AttributeKind::Vector || normals.domain == Domain::Face => {
                Err("its normals are not vectors by point or by corner".into())
            }
            Some(normals) => self.check_attribute(normals),
            None => Ok(()),
        }
    }

    fn check_attribute(&self, attribute: &Attribute) -> Fault {
        let count = match attribute.domain {
            Domain::Point => Some(self.positions.count),
            Domain::Corner => Some(self.corner_verts.count),
            Domain::Face if self.rounds.is_some() => {
                Some(self.rounds.iter().flat_map(|it| &it.sizes).map(|it| it.count).sum())
            }
            Domain::Face if self.triangle_faces.is_some() => None,
            Domain::Face => return Err(format!("`{}` is by face, and `triangle_faces` is absent", attribute.name)),
        };
        attribute.values.check(&attribute.name, Scalar::F32, attribute.kind.width(), count)
    }

    pub(super) fn read(&self, arrays: &Arrays) -> Result<MeshData> {
        let data = MeshData {
            positions: arrays.read(&self.positions)?,
            corner_verts: arrays.read(&self.corner_verts)?,
            triangles: arrays.read(&self.triangles)?,
            triangle_faces: arrays.read_optional(self.triangle_faces.as_ref())?,
            triangle_materials: arrays.read_optional(self.triangle_materials.as_ref())?,
            normals: self.normals.as_ref().map(|normals| normals.read(arrays)).transpose()?,
            flat_triangles: arrays.read_optional(self.flat_triangles.as_ref())?,
            attributes: self.attributes.iter().map(|attribute| attribute.read(arrays)).collect::<Result<_>>()?,
            undeformed: arrays.read_optional(self.undeformed.as_ref())?,
            edges: arrays.read_optional(self.edges.as_ref())?,
            vertex_normals: arrays.read_optional(self.vertex_normals.as_ref())?,
            split_corner_verts: arrays.read_optional(self.split_corner_verts.as_ref())?,
        };
        data.check().map_err(|fault| arrays.damaged(format!("mesh `{}`: {fault}", self.name)))?;
        Ok(data)
    }
}

impl MeshData {
    fn check(&self) -> Fault {
        let largest = |indices: &[u32]| indices.iter().max().map(|&index| index as usize);
        check_indices("point", largest(&self.corner_verts), self.positions.len())?;
        check_indices("point", largest(self.edges.as_flattened()), self.vertex_normals.len())?;
        check_indices("point", largest(&self.split_corner_verts), self.vertex_normals.len())?;
        check_indices("corner", largest(self.triangles.as_flattened()), self.corner_verts.len())?;
        let last_face = largest(&self.triangle_faces);
        let mut by_face = self.attributes.iter().filter(|attribute| attribute.domain == Domain::Face);
        by_face.try_for_each(|it| check_indices("face", last_face, it.values.len() / it.kind.width()))
    }
}
