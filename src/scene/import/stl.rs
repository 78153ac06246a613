//! STL, as text or binary. Its normals are ignored: they only repeat the triangles', and are often zero.

use std::path::Path;

use glam::{Affine3A, DVec3, Vec3};

use super::geometry::points::Points;
use super::geometry::polygon;
use super::geometry::surface::Surface;
use super::text::{self, on_line, quoted};
use super::{Library, files};
use crate::scene::error::{Context, Result, ensure, error};
use crate::scene::graph::Graph;
use crate::scene::limits::check_triangles;
use crate::scene::{Material, Mesh};

const HEADER: usize = 84;
const RECORD: usize = 50;

/// A name, its triangles' corners, and the centre that those are measured from.
type Solid = (String, Vec<[Vec3; 3]>, DVec3);

/// The shot scales the file by `scale`.
pub fn read(path: &Path, bytes: &[u8], scale: f64, library: &mut Library) -> Result<Graph> {
    // Binary files often begin with "solid" too, but they have a zero byte early on, which text never has.
    let count = bytes.get(HEADER - 4..HEADER).map(|word| bytemuck::pod_read_unaligned::<u32>(word) as usize);
    let is_utf16 = matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..]);
    let has_zero = !is_utf16 && bytes.iter().take(HEADER + RECORD).any(|&byte| byte == 0);
    let solids = match count {
        Some(count) if has_zero || bytes.len() == HEADER + count * RECORD => {
            vec![(String::new(), binary(&bytes[HEADER..], count)?, DVec3::ZERO)]
        }
        _ => solids(&text::decode(bytes)?, scale)?,
    };
    ensure!(solids.iter().any(|(_, triangles, _)| !triangles.is_empty()), "it has no triangles");
    let material = library.add_material(Material::plain("default"));
    let mut graph = Graph::default();
    for (name, corners, centre) in solids {
        let name = if name.is_empty() { files::stem(path) } else { name };
        let triangles = (0..corners.len() as u32).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect();
        let mesh = Mesh { positions: corners.into_flattened(), triangles, ..Mesh::default() };
        let mesh = library.add_mesh_about(centre, Surface::rigid(mesh).clean(false), path, &quoted(&name))?;
        graph.add_object(&name, Affine3A::IDENTITY, mesh.map(|mesh| (mesh, material)));
    }
    Ok(graph)
}

fn binary(records: &[u8], count: usize) -> Result<Vec<[Vec3; 3]>> {
    let held = records.len() / RECORD;
    ensure!(held >= count, "the file is cut short: it declares {count} triangles, and holds {held}");
    // A writer that streams cannot go back to fill in the count.
    let count = if count == 0 { held } else { count };
    ensure!(held == count, "it declares {count} triangles, but holds {held}");
    check_triangles(count)?;
    Ok(records.chunks_exact(RECORD).map(|record| bytemuck::pod_read_unaligned(&record[12..48])).collect())
}

fn solids(text: &str, scale: f64) -> Result<Vec<Solid>> {
    let (mut solids, mut facet, mut is_open) = (Vec::<(String, Vec<[u32; 3]>)>::new(), Vec::new(), false);
    let mut points = Points::default();
    for (number, line) in text::lines(text) {
        let (keyword, rest) = text::split_word(line);
        let mut statement = || {
            match (keyword.to_ascii_lowercase().as_str(), solids.last_mut().filter(|_| is_open)) {
                ("solid", _) => {
                    solids.push((rest.to_owned(), Vec::new()));
                    is_open = true;
                }
                ("vertex", Some(_)) => {
                    facet.push(points.len() as u32);
                    points.push(text::numbers_as::<f64, 3>(rest, 3)?.0.into());
                }
                ("endloop", Some((_, triangles))) => {
                    ensure!(facet.len() >= 3, "a facet has {} corners", facet.len());
                    let centre = points.centre_near(facet[0] as usize);
                    polygon::triangulate(&facet, |corner| points.about(corner as usize, centre), triangles)?;
                    facet.clear();
                    check_triangles(triangles.len())?;
                }
                ("facet" | "outer" | "endfacet" | "color", Some(_)) if facet.is_empty() => {}
                ("endsolid" | "end", Some(_)) if facet.is_empty() => is_open = false,
                _ => return Err(error!("{} does not belong here in an STL file", quoted(keyword))),
            }
            Ok(())
        };
        statement().at(|| on_line(number))?;
    }
    ensure!(!is_open, "the file is cut short: it has no `endsolid`");
    let of_file = points.centre(scale);
    let solid = |(name, triangles): (String, Vec<[u32; 3]>)| {
        let centre = points.centre_of(triangles.as_flattened().iter().map(|&it| it as usize), of_file, scale);
        (name, triangles.iter().map(|corners| corners.map(|it| points.about(it as usize, centre))).collect(), centre)
    };
    Ok(solids.into_iter().map(solid).collect())
}
