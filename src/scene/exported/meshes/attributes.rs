//! Finding or working out the attribute that a shader asks a mesh for.

use std::borrow::Cow;

use glam::Vec3;

use super::{islands, pointiness, tangents};
use crate::export::{self, AttributeData, AttributeKind, Domain, MeshData};
use crate::scene::TriangleValues;
use crate::scene::error::{Result, ensure};
use crate::shader::MeshAttribute;

/// An attribute over a whole mesh.
pub struct Values<'a> {
    spread: Spread,
    width: usize,
    numbers: Cow<'a, [f32]>,
}

/// What has a value of its own.
#[derive(Clone, Copy, PartialEq)]
enum Spread {
    Element(Domain),
    Triangle,
    TriangleCorner,
    Whole,
}

impl<'a> Values<'a> {
    /// `None` if the mesh lacks it.
    pub fn of(name: &MeshAttribute, record: &export::Mesh, data: &'a MeshData) -> Result<Option<Values<'a>>> {
        let find = |name: Option<&str>| data.attributes.iter().find(|it| Some(it.name.as_str()) == name);
        let stored = |name: Option<&str>| find(name).map(Values::stored);
        let made = |spread, width, numbers: Vec<f32>| Some(Values { spread, width, numbers: numbers.into() });
        let by_point = Spread::Element(Domain::Point);
        let positions =
            || Some(Values { spread: by_point, width: 3, numbers: bytemuck::cast_slice(&data.positions).into() });
        Ok(match name {
            MeshAttribute::Named(name) if name == "position" => positions(),
            MeshAttribute::Undisplaced => positions(),
            MeshAttribute::SmoothNormal => match data.normals.as_ref().filter(|it| it.domain == Domain::Point) {
                Some(normals) => Some(Values::stored(normals)),
                None => made(by_point, 3, bytemuck::cast_vec(smooth_normals(data))),
            },
            MeshAttribute::TextureScale => made(Spread::Whole, 3, to_generated(record)[0].to_array().into()),
            MeshAttribute::TextureShift => made(Spread::Whole, 3, to_generated(record)[1].to_array().into()),
            MeshAttribute::Intercept
            | MeshAttribute::StrandLength
            | MeshAttribute::StrandRandom
            | MeshAttribute::StrandRadius
            | MeshAttribute::SphereCentre
            | MeshAttribute::SphereRadius
            | MeshAttribute::SphereRandom => None,
            // Cycles has neither on a surface that it dices.
            MeshAttribute::Pointiness | MeshAttribute::Island if record.cage.is_some() || record.grids.is_some() => {
                None
            }
            MeshAttribute::Named(name) => stored(Some(name.as_str())),
            MeshAttribute::Uv => stored(record.active_uv.as_deref()),
            MeshAttribute::Color => stored(record.default_color.as_deref()),
            MeshAttribute::Generated => made(by_point, 3, bytemuck::cast_vec(generated(record, data))),
            MeshAttribute::Tangent(map) => {
                let is_uv = |it: &&AttributeData| it.domain != Domain::Face && it.kind == AttributeKind::Vector2;
                let uvs = match find(map.as_deref().or(record.active_uv.as_deref())).filter(is_uv) {
                    Some(uvs) if uvs.domain == Domain::Point => {
                        let by_point: &[[f32; 2]] = bytemuck::cast_slice(&uvs.values);
                        data.corner_verts.iter().map(|&point| by_point[point as usize]).collect()
                    }
                    Some(uvs) => Cow::Borrowed(bytemuck::cast_slice(&uvs.values)),
                    None if map.is_none() => Cow::Owned(tangents::spherical_uvs(data)),
                    None => return Ok(None),
                };
                made(Spread::TriangleCorner, 4, tangents::generate(data, &uvs).into_flattened())
            }
            MeshAttribute::Pointiness | MeshAttribute::Island => {
                let has_all = record.edges.is_some() && record.vertex_normals.is_some();
                ensure!(
                    has_all,
                    "a material reads its pointiness or its islands, which were not exported; export again"
                );
                match name {
                    MeshAttribute::Pointiness => made(by_point, 1, pointiness::of_points(data)),
                    _ => made(Spread::Triangle, 1, islands::of_triangles(data)),
                }
            }
        })
    }

    fn stored(attribute: &'a AttributeData) -> Values<'a> {
        let AttributeData { domain, kind, values, .. } = attribute;
        Values { spread: Spread::Element(*domain), width: kind.width(), numbers: Cow::Borrowed(values) }
    }

    /// For these of the mesh's triangles. What is not a number becomes 0.
    pub fn over(&self, name: &MeshAttribute, data: &MeshData, triangles: &[u32]) -> TriangleValues {
        let is_flat = matches!(self.spread, Spread::Whole | Spread::Triangle | Spread::Element(Domain::Face));
        let corners = if is_flat { 1 } else { 3 };
        let mut values = Vec::with_capacity(triangles.len() * corners * self.width);
        for triangle in triangles.iter().map(|&triangle| triangle as usize) {
            for (place, &corner) in data.triangles[triangle][..corners].iter().enumerate() {
                let index = match self.spread {
                    Spread::Element(Domain::Point) => data.corner_verts[corner as usize] as usize,
                    Spread::Element(Domain::Corner) => corner as usize,
                    Spread::Element(Domain::Face) => data.triangle_faces[triangle] as usize,
                    Spread::Triangle => triangle,
                    Spread::Whole => 0,
                    Spread::TriangleCorner => 3 * triangle + place,
                };
                let value = &self.numbers[index * self.width..][..self.width];
                values.extend(value.iter().map(|&number| if number.is_finite() { number } else { 0.0 }));
            }
        }
        TriangleValues { name: name.clone(), width: self.width as u32, is_flat, values }
    }
}

/// A factor, and then a term.
pub fn to_generated(record: &export::Mesh) -> [Vec3; 2] {
    let space = record.texture_space;
    let scale = Vec3::from(space.size.map(|half| if half == 0.0 { 0.0 } else { 0.5 / half }));
    [scale, 0.5 - Vec3::from(space.location) * scale]
}

fn generated(record: &export::Mesh, data: &MeshData) -> Vec<Vec3> {
    let [scale, shift] = to_generated(record);
    let points = if data.undeformed.is_empty() { &data.positions } else { &data.undeformed };
    points.iter().map(|&point| point * scale + shift).collect()
}

/// As Blender's: each face counts by its angle at the point.
pub fn smooth_normals(data: &MeshData) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; data.positions.len()];
    for corners in &data.triangles {
        let points = corners.map(|corner| data.corner_verts[corner as usize] as usize);
        for place in 0..3 {
            let [own, next, last] = [0, 1, 2].map(|step| data.positions[points[(place + step) % 3]]);
            let (across, along) = ((next - own).cross(last - own), (next - own).dot(last - own));
            sums[points[place]] += across.normalize_or_zero() * libm::atan2f(across.length(), along);
        }
    }
    sums.into_iter().map(Vec3::normalize_or_zero).collect()
}
