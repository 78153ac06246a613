//! What a mesh's faces need where its exporter has only cut them into fans.

use super::attributes::smooth_normals;
use crate::export::{self, AttributeData, AttributeKind, Domain, MeshData};
use crate::scene::error::Result;
use crate::scene::import::triangulate;

pub fn complete(record: &export::Mesh, data: &mut MeshData) -> Result<()> {
    if record.has_fans {
        cut_anew(data)?;
    }
    if record.is_smooth && data.normals.is_none() {
        let values = bytemuck::cast_vec(smooth_normals(data));
        data.normals =
            Some(AttributeData { name: String::new(), domain: Domain::Point, kind: AttributeKind::Vector, values });
    }
    Ok(())
}

/// A face keeps its number of triangles, so all that goes by triangle stays in step.
fn cut_anew(data: &mut MeshData) -> Result<()> {
    let MeshData { positions, corner_verts, triangles, triangle_faces, .. } = data;
    let (mut rest, mut corners, mut fresh) = (&mut triangles[..], Vec::new(), Vec::new());
    for face in triangle_faces.chunk_by(|a, b| a == b) {
        let fan;
        (fan, rest) = rest.split_at_mut(face.len());
        corners.clear();
        corners.extend(fan[0][..2].iter().copied().chain(fan.iter().map(|triangle| triangle[2])));
        triangulate(&corners, |corner| positions[corner_verts[corner as usize] as usize], &mut fresh)?;
        fan.iter_mut().zip(fresh.drain(..)).for_each(|(own, fresh)| *own = fresh);
    }
    Ok(())
}
