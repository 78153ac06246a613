//! Cutting a mesh into one piece for each material slot.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use super::attributes::Values;
use super::knots::{self, Knot};
use super::request::Request;
use crate::export::{self, AttributeData, Domain, MeshData};
use crate::scene::error::Result;
use crate::scene::model::mesh::is_in_range;
use crate::scene::{ContentId, Interior, Mesh, Shared, SharedMesh};

pub struct Pieces {
    /// A slot that has no triangles has none.
    pub all: Vec<Piece>,
    /// How many triangles were dropped for a corner that is not a number or is out of reach.
    pub out_of_range: usize,
}

pub struct Piece {
    pub slot: usize,
    pub mesh: SharedMesh,
    /// Of each vertex, unless it never deforms.
    sources: Vec<Source>,
    /// Likewise, for strands and spheres.
    knots: Vec<Knot>,
}

/// Where in the frame's mesh a vertex is from.
#[derive(Clone, Copy)]
struct Source {
    point: u32,
    /// `FLAT` for a vertex that one flat triangle has to itself.
    corner: u32,
}

const FLAT: u32 = u32::MAX;

impl Source {
    /// Zero stands for that of its triangle.
    fn normal(self, normals: &AttributeData) -> Vec3 {
        if self.corner == FLAT {
            return Vec3::ZERO;
        }
        let index = if normals.domain == Domain::Corner { self.corner } else { self.point };
        Vec3::from_slice(&normals.values[3 * index as usize..])
    }
}

impl Piece {
    /// `key` stands for all that the mesh's pieces are made from. `None` if it is empty.
    pub(super) fn new(slot: usize, mesh: Mesh, key: &blake3::Hash, knots: Vec<Knot>) -> Option<Piece> {
        let id = ContentId(blake3::keyed_hash(key.as_bytes(), &slot.to_le_bytes()).into());
        Some(Piece { slot, mesh: SharedMesh::new(Shared::with_id(id, mesh))?, sources: Vec::new(), knots })
    }

    /// Its triangles over other points of the same mesh, with no attributes. A point that is not sound stays put.
    pub fn posed(&self, positions: &[Vec3], normals: Option<&AttributeData>) -> Mesh {
        let mut posed = self.shape();
        for (position, source) in posed.positions.iter_mut().zip(&self.sources) {
            *position = Some(positions[source.point as usize]).filter(|&it| is_in_range(it)).unwrap_or(*position);
        }
        knots::pose(&mut posed, &self.knots, positions);
        if let Some(normals) = normals {
            posed.normals.iter_mut().zip(&self.sources).for_each(|(normal, source)| *normal = source.normal(normals));
            posed.sanitize_attributes();
        }
        posed
    }

    /// Its mesh without attributes.
    pub fn shape(&self) -> Mesh {
        let Mesh { positions, triangles, normals, .. } = &*self.mesh;
        Mesh { positions: positions.clone(), triangles: triangles.clone(), normals: normals.clone(), ..Mesh::default() }
    }
}

/// `key` stands for all of the other arguments.
pub fn by_slot(
    record: &export::Mesh,
    data: &MeshData,
    request: &Request,
    key: &blake3::Hash,
    interior: Option<Interior>,
) -> Result<Pieces> {
    let mut values = BTreeMap::new();
    for name in request.slots.iter().flatten() {
        if !values.contains_key(name) {
            values.insert(name, Values::of(name, record, data)?);
        }
    }
    let (members, out_of_range) = sort_triangles(data, request);
    let mut numbers = Numbers::new(data);
    let piece = |(slot, members): (usize, &Vec<u32>)| {
        let (mut mesh, sources) = numbers.gather(data, members, slot as u32);
        let wanted = request.slots[slot].iter();
        mesh.attributes = wanted.filter_map(|name| Some(values[name].as_ref()?.over(name, data, members))).collect();
        // The box round a volume is not made of its object's points.
        let sources = if request.deforms && interior.is_none() { sources } else { Vec::new() };
        mesh.interior = interior.clone();
        Some(Piece { sources, ..Piece::new(slot, mesh, key, Vec::new())? })
    };
    Ok(Pieces { all: members.iter().enumerate().filter_map(piece).collect(), out_of_range })
}

/// The triangles of each slot that can be drawn, and how many are out of range.
fn sort_triangles(data: &MeshData, request: &Request) -> (Vec<Vec<u32>>, usize) {
    let (mut members, mut out_of_range) = (vec![Vec::new(); request.slots.len()], 0);
    for (index, corners) in data.triangles.iter().enumerate() {
        let points = corners.map(|corner| data.corner_verts[corner as usize]);
        let positions = points.map(|point| data.positions[point as usize]);
        if !positions.into_iter().all(is_in_range) {
            out_of_range += 1;
            continue;
        }
        // A triangle with no area may gain some as it deforms, unless two of its corners are one point.
        let ([a, b, c], [p, q, r]) = (positions.map(|position| position.as_dvec3()), points);
        if if request.deforms { p != q && q != r && r != p } else { (b - a).cross(c - a) != DVec3::ZERO } {
            let slot = data.triangle_materials.get(index).map_or(0, |&slot| slot as usize);
            members[slot.min(request.slots.len() - 1)].push(index as u32);
        }
    }
    (members, out_of_range)
}

/// Numbers the vertices of one slot after another. They are the mesh's corners if its normals are, and else its points,
/// so they stay the same as it deforms.
struct Numbers {
    is_by_corner: bool,
    /// The last slot that used each, and its number there.
    last: Vec<[u32; 2]>,
}

impl Numbers {
    fn new(data: &MeshData) -> Numbers {
        let is_by_corner = data.normals.as_ref().is_some_and(|normals| normals.domain == Domain::Corner);
        let count = if is_by_corner { data.corner_verts.len() } else { data.positions.len() };
        Numbers { is_by_corner, last: vec![[u32::MAX, 0]; count] }
    }

    fn gather(&mut self, data: &MeshData, members: &[u32], slot: u32) -> (Mesh, Vec<Source>) {
        let mut sources = Vec::new();
        let mut number = |corner: u32, is_flat: bool| {
            let point = data.corner_verts[corner as usize];
            if is_flat {
                sources.push(Source { point, corner: FLAT });
                return sources.len() as u32 - 1;
            }
            let last = &mut self.last[if self.is_by_corner { corner } else { point } as usize];
            if last[0] != slot {
                *last = [slot, sources.len() as u32];
                sources.push(Source { point, corner });
            }
            last[1]
        };
        let triangle = |&index: &u32| {
            let is_flat = data.flat_triangles.get(index as usize).is_some_and(|&flag| flag != 0);
            data.triangles[index as usize].map(|corner| number(corner, is_flat))
        };
        let triangles = members.iter().map(triangle).collect();
        let positions = sources.iter().map(|source| data.positions[source.point as usize]).collect();
        let normals = data.normals.as_ref().map(|normals| sources.iter().map(|it| it.normal(normals)).collect());
        let mut mesh = Mesh { positions, triangles, normals: normals.unwrap_or_default(), ..Mesh::default() };
        mesh.sanitize_attributes();
        (mesh, sources)
    }
}
