//! A volume object: its grids, and the box that rays enter them by.

use glam::Vec3;

use crate::export::{self, Frame, Grids, MeshData};
use crate::grid::{Grid, read_vdb};
use crate::scene::error::{Context, Result, error};
use crate::scene::exported::quoted;
use crate::scene::{Bounds, ContentId, Interior, Shared};

pub fn read(frame: &Frame, record: &Grids) -> Result<Interior> {
    let mut grids = Vec::new();
    if let Some(array) = &record.vdb {
        let bytes: Vec<u8> = frame.arrays.read(array)?;
        let read =
            read_vdb(&bytes, &|name| record.names.iter().any(|wanted| wanted == name)).at(|| "its OpenVDB file")?;
        grids.extend(read.into_iter().map(|(name, grid)| (name, grid.clipped(record.clipping))));
    }
    for field in &record.fields {
        let place = || format!("the OpenVDB file of its field {}", quoted(&field.name));
        let found = read_vdb(&frame.arrays.read::<u8>(&field.vdb)?, &|name| name == field.grid).at(place)?.pop();
        let (_, grid) =
            found.ok_or_else(|| error!("{} has no grid {}; mend `fieldName`", place(), quoted(&field.grid)))?;
        grids.push((field.name.clone(), grid.placed(export::matrix(&field.matrix))));
    }
    for dense in &record.dense {
        let (values, to_object) = (frame.arrays.read(&dense.values)?, export::matrix(&dense.matrix));
        grids.push((
            dense.name.clone(),
            Grid::from_dense(dense.size, dense.values.width, &values, to_object, record.clipping),
        ));
    }
    // The record names its arrays by their hashes.
    let id = |name: &str| ContentId(blake3::hash(format!("{:?}", (name, record)).as_bytes()).into());
    let grids = grids.into_iter().map(|(name, grid)| (name.clone(), Shared::with_id(id(&name), grid))).collect();
    Ok(Interior { grids, is_in_object_space: record.is_in_object_space })
}

/// It has no triangles if the grids are empty.
pub fn boundary(interior: &Interior) -> MeshData {
    // By the corners' bits for x, y and z, anticlockwise from outside.
    const FACES: [[u32; 4]; 6] = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let Some(Bounds { min, max }) = Bounds::of(interior.grids.iter().filter_map(|(_, grid)| grid.bounds()).flatten())
    else {
        return MeshData::default();
    };
    let corner = |bits: u32| Vec3::select([1, 2, 4].map(|bit| bits & bit != 0).into(), max, min);
    MeshData {
        positions: (0..8).map(corner).collect(),
        corner_verts: FACES.as_flattened().into(),
        triangles: (0..24)
            .step_by(4)
            .flat_map(|first| [[0, 1, 2], [0, 2, 3]].map(|it| it.map(|corner| first + corner)))
            .collect(),
        ..MeshData::default()
    }
}
