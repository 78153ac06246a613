//! From a glTF primitive to a surface.

use std::ops::{Range, RangeInclusive};

use glam::{Vec2, Vec3, Vec4};

use super::accessor::Accessor;
use super::json::{Attributes, Primitive, Whole, element};
use super::material::Needs;
use super::{File, draco};
use crate::scene::Mesh;
use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::graph::deform::{Influences, Rig};
use crate::scene::import::geometry::surface::Surface;

const TRIANGLES: usize = 4;
const STRIP: usize = 5;
const FAN: usize = 6;

impl Primitive {
    fn topology(&self) -> usize {
        self.mode.map_or(TRIANGLES, |mode| mode.0)
    }

    /// Points and lines have no surface for a ray to hit.
    pub fn is_points_or_lines(&self) -> bool {
        self.topology() < TRIANGLES
    }
}

impl File<'_> {
    /// Without reading any data.
    pub fn declared_triangles(&self, primitive: &Primitive) -> Result<usize> {
        let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(0) };
        let corners = element(&self.document.accessors, "accessors", primitive.indices.unwrap_or(positions))?.count.0;
        Ok(if primitive.topology() == TRIANGLES { corners / 3 } else { corners.saturating_sub(2) })
    }

    /// At most so many, since the accessor may be shared with other primitives.
    pub fn declared_vertices(&self, primitive: &Primitive) -> Result<usize> {
        let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(0) };
        let count = element(&self.document.accessors, "accessors", positions)?.count.0;
        Ok(count.min(3 * self.declared_triangles(primitive)?))
    }

    /// Reads only the attributes that the material needs.
    pub fn surface(&self, primitive: &Primitive, needs: &Needs) -> Result<Surface> {
        let packed = match &primitive.extensions.draco {
            Some(packed) => {
                let bytes = element(&self.views, "bufferViews", packed.buffer_view)?;
                Some((&packed.attributes, draco::Decoded::new(bytes, self.declared_triangles(primitive)?)?))
            }
            None => None,
        };
        let mut vertices =
            Vertices { file: self, attributes: &primitive.attributes, packed: packed.as_ref(), count: 0, used: 0..0 };
        let Some(positions) = vertices.find("POSITION", 3..=3)? else { return Ok(Surface::default()) };
        vertices.count = positions.backed()?.count;

        let mut triangles = match (&packed, primitive.indices) {
            (Some((_, decoded)), _) => decoded.triangles(),
            (None, Some(indices)) => assemble(self.accessor(indices, 1..=1)?.indices()?, primitive.topology())?,
            (None, None) => assemble((0..vertices.count as u32).collect(), primitive.topology())?,
        };
        // Primitives often share one long array of vertices, so each reads only its own stretch.
        let corners = triangles.as_flattened_mut();
        let (Some(&first), Some(&last)) = (corners.iter().min(), corners.iter().max()) else {
            return Ok(Surface::default());
        };
        ensure!((last as usize) < vertices.count, "index {last} is past its {} vertices", vertices.count);
        corners.iter_mut().for_each(|corner| *corner -= first);
        vertices.used = first as usize..last as usize + 1;

        let mut mesh = Mesh { triangles, ..vertices.mesh(needs, 1.0)? };
        if mesh.normals.is_empty() {
            mesh.tangents = Vec::new();
        }
        let morph = |(index, attributes)| {
            let target = Vertices { attributes, packed: None, used: vertices.used.clone(), ..vertices };
            target.mesh(needs, 0.0).at(|| format!("targets[{index}]"))
        };
        let morphs = primitive.targets.iter().enumerate().map(morph).collect::<Result<_>>()?;
        Ok(Surface { mesh, rig: Rig { morphs, influences: vertices.influences()? } })
    }
}

fn assemble(corners: Vec<u32>, topology: usize) -> Result<Vec<[u32; 3]>> {
    let runs = corners.windows(3);
    Ok(match topology {
        TRIANGLES => {
            ensure!(corners.len().is_multiple_of(3), "{} corners do not make whole triangles", corners.len());
            bytemuck::allocation::cast_slice_box(corners.into_boxed_slice()).into_vec()
        }
        STRIP => runs.enumerate().map(|(index, run)| [run[0], run[1 + index % 2], run[2 - index % 2]]).collect(),
        FAN => runs.map(|run| [run[1], run[2], corners[0]]).collect(),
        mode => return Err(error!("{mode} is not a primitive mode")),
    })
}

/// The attributes of a primitive, or of one of its morph targets.
struct Vertices<'a> {
    file: &'a File<'a>,
    attributes: &'a Attributes,
    packed: Option<&'a (&'a Attributes, draco::Decoded)>,
    count: usize,
    used: Range<usize>,
}

impl Vertices<'_> {
    fn find(&self, name: &str, widths: RangeInclusive<usize>) -> Result<Option<Accessor<'_>>> {
        let open = |&index: &Whole| match self.packed.and_then(|(ids, decoded)| Some((*ids.get(name)?, decoded))) {
            Some((id, decoded)) => {
                let normalized = element(&self.file.document.accessors, "accessors", index)?.normalized;
                decoded.attribute(id, normalized)?.with_width(widths)
            }
            None => self.file.accessor(index, widths),
        };
        self.attributes.get(name).map(open).transpose().at(|| name)
    }

    /// Empty if there is no such attribute.
    fn read<T>(&self, name: &str, widths: RangeInclusive<usize>, make: impl Fn(&[f32]) -> T) -> Result<Vec<T>> {
        let Some(mut accessor) = self.find(name, widths)? else { return Ok(Vec::new()) };
        if name.starts_with("COLOR") || name.starts_with("WEIGHTS") {
            accessor = accessor.into_fractions();
        }
        Ok(accessor.with_count(self.count).at(|| name)?.map(self.used.clone(), make))
    }

    /// `fourth` completes tangents and colours that have three components.
    fn mesh(&self, needs: &Needs, fourth: f32) -> Result<Mesh> {
        let vec4 =
            |values: &[f32]| -> Vec4 { Vec3::from_slice(values).extend(values.get(3).copied().unwrap_or(fourth)) };
        let mut uvs = [Vec::new(), Vec::new()];
        for (uvs, set) in uvs.iter_mut().zip(&needs.uv_sets) {
            *uvs = self.read(&format!("TEXCOORD_{set}"), 2..=2, Vec2::from_slice)?;
        }
        Ok(Mesh {
            positions: self.read("POSITION", 3..=3, Vec3::from_slice)?,
            triangles: Vec::new(),
            normals: self.read("NORMAL", 3..=3, Vec3::from_slice)?,
            tangents: if needs.tangents { self.read("TANGENT", 3..=4, vec4)? } else { Vec::new() },
            uvs,
            colors: self.read("COLOR_0", 3..=4, vec4)?,
            ..Mesh::default()
        })
    }

    fn influences(&self) -> Result<Vec<Influences>> {
        let sets = (0..).take_while(|set| self.attributes.contains_key(&format!("JOINTS_{set}")));
        sets.map(|set| {
            let joints = self.read(&format!("JOINTS_{set}"), 4..=4, Vec4::from_slice)?;
            let weights = self.read(&format!("WEIGHTS_{set}"), 4..=4, Vec4::from_slice)?;
            ensure!(!weights.is_empty(), "it has JOINTS_{set} but no WEIGHTS_{set}");
            ensure!(weights.iter().all(|weights| weights.is_finite()), "a weight in WEIGHTS_{set} is not a number");
            let pairs = |(joints, weights): (Vec4, Vec4)| std::array::from_fn(|i| (joints[i] as u16, weights[i]));
            Ok(joints.into_iter().zip(weights).map(pairs).collect())
        })
        .collect()
    }
}
