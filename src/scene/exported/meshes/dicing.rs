//! A cage as the triangles of its subdivision surface, which are as small as the camera or the object asks.

use glam::Vec3;

use super::Request;
use crate::export::{self, AttributeData, AttributeKind, Domain, Frame, MeshData};
use crate::scene::error::{Result, ensure, error};
use crate::scene::limits::MAX_TRIANGLES;
use crate::scene::settings::Settings;
use crate::subdivision::{self, Cage, Diced, Primvar, Rate, Rule, Scheme};

/// Of the host's memory, from dicing to packing. It only decides what is refused, and never the picture.
const BYTES_PER_TRIANGLE: usize = 400;

/// For a cage that leaves it to the job. By default it depends on nothing but the cage, so it holds throughout a shot.
pub fn level_of(record: &export::Mesh, settings: &Settings) -> Option<u32> {
    /// For each level from 0, the fewest faces that take it. A dense cage is nearly its own surface.
    const FEWEST_FACES: [usize; 4] = [500_000, 4096, 96, 24];
    let faces = record.cage.as_ref().filter(|cage| cage.space == "level")?.face_sizes.count;
    Some(
        settings.shot.subdivision_level.unwrap_or(FEWEST_FACES.iter().filter(|&&fewest| faces < fewest).count() as u32),
    )
}

/// Each triangle of the result has three corners of its own.
pub fn diced(
    frame: &Frame,
    (record, cage): (&export::Mesh, &export::Cage),
    data: MeshData,
    request: &Request,
) -> Result<MeshData> {
    let uv_rule = Rule::named(&cage.uv_rule).filter(|rule| !rule.is_by_point());
    let uv_rule = uv_rule.ok_or_else(|| error!("`{}` is no rule for subdividing UVs; export again", cage.uv_rule))?;
    let (by_face, mut carried): (Vec<_>, Vec<_>) =
        data.attributes.iter().cloned().partition(|attribute| attribute.domain == Domain::Face);
    let is_smooth = |name: &str| record.attributes.iter().any(|it| it.name == name && it.is_smooth);
    let primvar = |attribute: &mut AttributeData| Primvar {
        rule: match (attribute.domain, attribute.kind) {
            (Domain::Corner, _) if is_smooth(&attribute.name) => uv_rule,
            (_, _) if is_smooth(&attribute.name) => Rule::PointSmooth,
            (Domain::Corner, AttributeKind::Vector2) => uv_rule,
            (Domain::Corner, _) => Rule::CornerLinear,
            _ => Rule::PointLinear,
        },
        width: attribute.kind.width(),
        values: std::mem::take(&mut attribute.values),
    };
    let mut primvars: Vec<_> = carried.iter_mut().map(primvar).collect();
    primvars.extend((!data.undeformed.is_empty()).then(|| like_positions(&data.undeformed)));
    // Flat faces have no smooth normals of their own.
    let stored = data.normals.as_ref().filter(|it| cage.scheme == "linear" && it.domain == Domain::Point);
    primvars.extend(stored.map(|it| Primvar { rule: Rule::PointLinear, width: 3, values: it.values.clone() }));
    let Diced { positions, normals, triangles, triangle_faces, primvars } =
        dice(frame, cage, &data, request, primvars)?;

    let covers = |it: &AttributeData| it.values.len() >= cage.face_sizes.count * it.kind.width();
    ensure!(by_face.iter().all(covers), "an attribute lacks some of its faces; export again");
    let mut primvars = primvars.into_iter();
    let normals = stored.and_then(|_| primvars.next_back()).unwrap_or_else(|| bytemuck::cast_vec(normals));
    carried.iter_mut().zip(&mut primvars).for_each(|(attribute, values)| attribute.values = values);
    let faces = (cage.face_sizes.count, &data.triangle_faces[..], &triangle_faces[..]);
    // Even a flat surface keeps its normals, to be displaced along.
    let flat_triangles = if data.normals.is_some() || record.is_smooth {
        inherited(&data.flat_triangles, faces)
    } else {
        vec![1; triangles.len()]
    };
    let is_drawn = inherited(&vec![true; data.triangles.len()], faces);
    let mut whole = MeshData {
        positions,
        triangles: (0..triangles.len() as u32).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect(),
        corner_verts: triangles.into_flattened(),
        triangle_materials: inherited(&data.triangle_materials, faces),
        flat_triangles,
        normals: Some(AttributeData {
            name: String::new(),
            domain: Domain::Point,
            kind: AttributeKind::Vector,
            values: normals,
        }),
        attributes: carried.into_iter().chain(by_face).collect(),
        undeformed: primvars.next().map_or_else(Vec::new, |values| bytemuck::cast_slice(&values).to_vec()),
        triangle_faces,
        ..MeshData::default()
    };
    // A hole is a face with no triangles, which shapes its neighbours all the same.
    keep(&mut whole.triangles, &is_drawn);
    keep(&mut whole.triangle_faces, &is_drawn);
    keep(&mut whole.triangle_materials, &is_drawn);
    keep(&mut whole.flat_triangles, &is_drawn);
    Ok(whole)
}

fn keep<T>(values: &mut Vec<T>, is_kept: &[bool]) {
    let mut flags = is_kept.iter();
    values.retain(|_| flags.next() == Some(&true));
}

/// The points of `diced` when the cage's are at `positions`.
pub fn diced_pose(
    frame: &Frame,
    (record, cage): (&export::Mesh, &export::Cage),
    request: &Request,
    positions: &[Vec3],
) -> Result<Vec<Vec3>> {
    let diced = dice(frame, cage, &frame.read_mesh(record)?, request, vec![like_positions(positions)])?;
    Ok(bytemuck::cast_slice(&diced.primvars[0]).to_vec())
}

fn like_positions(points: &[Vec3]) -> Primvar {
    Primvar { rule: Rule::PointSmooth, width: 3, values: bytemuck::cast_slice(points).to_vec() }
}

/// From the cage's triangles to the diced ones, by way of their faces.
fn inherited<T: Copy + Default>(values: &[T], (faces, before, after): (usize, &[u32], &[u32])) -> Vec<T> {
    if values.is_empty() {
        return Vec::new();
    }
    let mut by_face = vec![T::default(); faces];
    for (&face, &value) in before.iter().zip(values) {
        by_face.get_mut(face as usize).into_iter().for_each(|own| *own = value);
    }
    after.iter().map(|&face| by_face[face as usize]).collect()
}

fn dice(
    frame: &Frame,
    record: &export::Cage,
    data: &MeshData,
    request: &Request,
    primvars: Vec<Primvar>,
) -> Result<Diced> {
    let arrays = &frame.arrays;
    let edges = arrays.read_optional::<[u32; 2]>(record.crease_edges.as_ref())?;
    let points = arrays.read_optional::<u32>(record.crease_points.as_ref())?;
    let cage = Cage {
        positions: data.positions.clone(),
        face_sizes: arrays.read(&record.face_sizes)?,
        corner_verts: data.corner_verts.clone(),
        edge_creases: edges.into_iter().zip(arrays.read_optional(record.edge_sharpness.as_ref())?).collect(),
        vertex_creases: points.into_iter().zip(arrays.read_optional(record.point_sharpness.as_ref())?).collect(),
        scheme: if record.scheme == "linear" { Scheme::Linear } else { Scheme::CatmullClark },
        keeps_corners: record.keeps_corners,
        primvars,
    };
    let view = request.view.as_ref();
    let edge_length = |point: Vec3| record.rate * view.map_or(1.0, |view| view.pixel_size(point));
    let rate = match request.level {
        Some(level) => Rate::Level(level),
        // No copy of it is drawn.
        None if view.is_none() && record.space == "pixel" => Rate::Level(0),
        None => Rate::Adaptive { edge_length: &edge_length, most_level: record.most_level },
    };
    let memory = rustix::system::sysinfo();
    let room = memory.totalram as usize * memory.mem_unit as usize / BYTES_PER_TRIANGLE;
    subdivision::dice(&cage, &rate, room.min(MAX_TRIANGLES)).map_err(|cause| error!("{cause}"))
}
