//! A frame's meshes as the renderer's: one for each material slot, with the attributes that its shader reads.

mod attributes;
mod dicing;
mod faces;
mod grids;
mod islands;
mod knots;
mod pointiness;
mod request;
mod rounds;
mod split;
mod tangents;
mod view;

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

pub use dicing::{diced_pose, level_of};
pub use request::Request;
pub use split::{Piece, Pieces};
pub use view::DicingView;

use super::quoted;
use crate::export::{self, Frame};
use crate::scene::error::{Context, Result};
use crate::scene::limits::check_triangles;

/// What the last frame was drawn with.
#[derive(Default)]
pub struct Meshes(HashMap<blake3::Hash, Arc<Pieces>>);

impl Meshes {
    /// One answer for each request.
    pub fn convert(&mut self, frame: &Frame, requests: &[Request]) -> Result<Vec<Arc<Pieces>>> {
        let triangles = requests.iter().map(|request| frame.meshes[request.mesh].triangles.count);
        check_triangles(triangles.fold(0, usize::saturating_add))?;
        let keys: Vec<_> = requests.iter().map(|request| key(&frame.meshes[request.mesh], request)).collect();
        // The rest are freed before the new ones take their memory.
        self.0 = keys.iter().filter_map(|key| self.0.remove_entry(key)).collect();
        let known_or_new = |(request, key): (&Request, &blake3::Hash)| -> Result<Arc<Pieces>> {
            if let Some(known) = self.0.get(key) {
                return Ok(Arc::clone(known));
            }
            let record = &frame.meshes[request.mesh];
            convert(frame, record, request, key).map(Arc::new).at(|| format!("mesh {}", quoted(&record.name)))
        };
        let converted: Vec<_> = requests.par_iter().zip(&keys).map(known_or_new).collect();
        let converted = converted.into_iter().collect::<Result<Vec<_>>>()?;
        self.0 = keys.into_iter().zip(converted.iter().cloned()).collect();
        Ok(converted)
    }
}

fn convert(frame: &Frame, record: &export::Mesh, request: &Request, key: &blake3::Hash) -> Result<Pieces> {
    let mut data = frame.read_mesh(record)?;
    if let Some(rounds) = &record.rounds {
        return rounds::by_slot(frame, (record, rounds), &data, request, key);
    }
    match request.cage_of(record) {
        Some(cage) => data = dicing::diced(frame, (record, cage), data, request)?,
        None => faces::complete(record, &mut data)?,
    }
    let Some(grids) = &record.grids else { return split::by_slot(record, &data, request, key, None) };
    let interior = grids::read(frame, grids)?;
    split::by_slot(record, &grids::boundary(&interior), request, key, Some(interior))
}

/// It goes by the hashes of the arrays, which reading checks, so even a damaged record cannot pass for another mesh.
fn key(record: &export::Mesh, request: &Request) -> blake3::Hash {
    let content = export::Mesh { name: String::new(), velocity: None, ..record.clone() };
    blake3::hash(format!("{:?}", (content, &request.slots, request.deforms, &request.view, request.level)).as_bytes())
}
