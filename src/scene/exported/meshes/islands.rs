//! Random Per Island: a number for each connected part of a mesh.

use crate::export::MeshData;
use crate::scene::exported::hash;

/// It is the hash of the point that stands for the part. Which point that is follows from joining the edges' ends in
/// order, by rank, with ties going to an edge's first end.
pub fn of_triangles(data: &MeshData) -> Vec<f32> {
    let mut parents: Vec<u32> = (0..data.vertex_normals.len() as u32).collect();
    let mut ranks = vec![0_u8; parents.len()];
    for edge in &data.edges {
        let [first, second] = edge.map(|point| root(&mut parents, point));
        if ranks[first] < ranks[second] {
            parents[first] = second as u32;
        } else if first != second {
            parents[second] = first as u32;
            ranks[first] += u8::from(ranks[first] == ranks[second]);
        }
    }
    let points = if data.split_corner_verts.is_empty() { &data.corner_verts } else { &data.split_corner_verts };
    let number =
        |corners: &[u32; 3]| hash::to_unit(hash::of_words(&[root(&mut parents, points[corners[0] as usize]) as u32]));
    data.triangles.iter().map(number).collect()
}

/// It halves the path as it goes.
fn root(parents: &mut [u32], point: u32) -> usize {
    let mut at = point as usize;
    while parents[at] as usize != at {
        parents[at] = parents[parents[at] as usize];
        at = parents[at] as usize;
    }
    at
}
