//! Placing a frame's meshes: an instance for each material of each copy.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use glam::{Affine3A, DMat3, DVec3};

use super::materials::{MaterialList, slots_of};
use super::meshes::{DicingView, Meshes, Piece, Pieces, Request, level_of};
use super::objects::Pair;
use super::quoted;
use crate::export::{self, Frame};
use crate::scene::error::Result;
use crate::scene::limits::{MAX_COORDINATE, check_instances};
use crate::scene::model::mesh::{is_in_range, is_invertible};
use crate::scene::model::precision::about;
use crate::scene::settings::Settings;
use crate::scene::{Instance, Material, Notice, PersistentId, RayKinds, Variability};
use crate::shader::{Attribute, MeshAttribute, Role};

/// The meshes that a frame's prototypes are drawn with.
pub struct Drawn {
    requests: Vec<Request>,
    converted: Vec<Arc<Pieces>>,
    /// For each request, the index in the scene of its first piece.
    firsts: Vec<u32>,
    /// For each prototype, its request, if it has a mesh.
    of_prototype: Vec<Option<usize>>,
}

impl Drawn {
    pub fn new(
        frame: &Frame,
        (list, materials): (&MaterialList, &[Material]),
        rows: &[export::Instance],
        settings: &Settings,
        cache: &mut Meshes,
    ) -> Result<Drawn> {
        let views = DicingView::of_each(frame, rows, settings)?;
        let steps = frame.motion.iter().chain(&frame.neighbours);
        let moved: HashSet<usize> = steps.flat_map(|step| &step.meshes).map(|moved| moved.mesh).collect();
        let read_by = |slot: &Option<usize>| {
            let all = materials[list.index_of(*slot) as usize].shader.iter().flat_map(|shader| shader.attributes());
            let mut own: Vec<_> =
                all.filter_map(|it| if let Attribute::Mesh(name) = it { Some(name.clone()) } else { None }).collect();
            let shader = &materials[list.index_of(*slot) as usize].shader;
            own.extend(shader.iter().filter(|it| it.has(Role::Displacement)).map(|_| MeshAttribute::SmoothNormal));
            own.sort_unstable();
            own
        };
        let (mut requests, mut known) = (Vec::new(), HashMap::new());
        let request = |prototype: &export::Prototype| {
            let mesh = prototype.mesh?;
            let deforms = prototype.reshapes || moved.contains(&mesh) || frame.meshes[mesh].velocity.is_some();
            let request = Request {
                mesh,
                slots: slots_of(prototype).iter().map(read_by).collect(),
                deforms,
                view: views.get(&mesh).cloned(),
                level: level_of(&frame.meshes[mesh], settings),
            };
            Some(*known.entry(request).or_insert_with_key(|request| {
                requests.push(request.clone());
                requests.len() - 1
            }))
        };
        let of_prototype = frame.prototypes.iter().map(request).collect();
        let converted = cache.convert(frame, &requests)?;
        let mut next = 0;
        let firsts = converted.iter().map(|pieces| (next, next += pieces.all.len() as u32).0).collect();
        Ok(Drawn { requests, converted, firsts, of_prototype })
    }

    /// In the order of the scene's meshes, each with the index of the frame's mesh that it is cut from.
    pub fn pieces(&self) -> impl Iterator<Item = (usize, &Piece)> {
        let each = self.requests.iter().zip(&self.converted);
        each.flat_map(|(request, pieces)| pieces.all.iter().map(move |piece| (request.mesh, piece)))
    }

    /// In the same order, for each way in which a mesh is drawn.
    pub fn converted(&self) -> impl Iterator<Item = (&Request, &Pieces, u32)> {
        self.requests
            .iter()
            .zip(&self.converted)
            .zip(&self.firsts)
            .map(|((request, pieces), &first)| (request, &**pieces, first))
    }

    pub fn notices(&self, frame: &Frame, list: &MaterialList, materials: &[Material]) -> Vec<Notice> {
        let hollow = |prototype: &export::Prototype| {
            let has_volume = |&slot: &Option<usize>| materials[list.index_of(slot) as usize].has_volume();
            (frame.meshes[prototype.mesh?].rounds.is_some() && slots_of(prototype).iter().any(has_volume)).then(|| {
                let name = quoted(&frame.objects[prototype.object].name);
                Notice::Unsupported(format!("object {name}: the volume in its strands or points is left out"))
            })
        };
        let notice = |(prototype, request): (&export::Prototype, &Option<usize>)| {
            let (name, count) = (&frame.objects[prototype.object].name, self.converted[(*request)?].out_of_range);
            let why = format!("a corner that is not a number or is beyond {MAX_COORDINATE:e}");
            (count > 0).then(|| Notice::Warning(format!("object {}: {count} triangles have {why}", quoted(name))))
        };
        frame
            .prototypes
            .iter()
            .zip(&self.of_prototype)
            .filter_map(notice)
            .chain(frame.prototypes.iter().filter_map(hollow))
            .collect()
    }

    /// An instance's id is its index, and its `copy` is its row. `copies` gives each row's place among `pairs`.
    pub fn place(
        &self,
        (frame, list): (&Frame, &MaterialList),
        rows: &[export::Instance],
        (copies, pairs): (&[u32], &[Pair]),
        origin: DVec3,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Instance>> {
        let pieces_of =
            |row: &export::Instance| self.of_prototype[row.prototype].map(|it| (it, &self.converted[it].all));
        let count = rows.iter().filter_map(pieces_of).map(|(_, pieces)| pieces.len()).sum();
        check_instances(count)?;
        let hidden: Vec<_> = pairs.iter().map(|pair| pair.hidden_from()).collect();
        let (mut instances, mut lost) = (Vec::with_capacity(count), BTreeSet::new());
        for (copy, row) in rows.iter().enumerate() {
            let (prototype, hidden_from) = (&frame.prototypes[row.prototype], hidden[copies[copy] as usize]);
            let follows_camera = self.of_prototype[row.prototype].is_some_and(|it| self.requests[it].view.is_some());
            let variability = if follows_camera { Variability::Transient } else { variability(prototype, row) };
            let is_seen = !hidden_from.contains(RayKinds::CAMERA | RayKinds::SHADOW | RayKinds::SCATTERED);
            let Some((request, pieces)) = pieces_of(row).filter(|_| is_seen) else { continue };
            let placed = usable(about(row.matrix.as_daffine3(), origin));
            for (mesh, piece) in (self.firsts[request]..).zip(pieces) {
                let transform = placed.filter(|&placed| piece.mesh.bounds.corners(placed).all(is_in_range));
                if !row.matrix.is_finite() || transform != placed {
                    lost.insert(prototype.object);
                }
                // One that is scaled to nothing for a while keeps its place, so the rigid set keeps its mesh.
                let keeps_place = variability == Variability::Animated && row.parent.is_none();
                instances.extend((transform.is_some() || keeps_place).then(|| Instance {
                    id: PersistentId(0),
                    mesh,
                    deformed: transform.is_none().then(Box::default),
                    material: list.index_of(slots_of(prototype)[piece.slot]),
                    transform: transform.unwrap_or(Affine3A::IDENTITY),
                    object: prototype.object as u32,
                    copy: copy as u32,
                    variability,
                    hidden_from,
                }));
            }
        }
        (0..).zip(&mut instances).for_each(|(index, instance)| instance.id = PersistentId(index));
        notices.extend(lost.into_iter().map(|object| {
            let name = quoted(&frame.objects[object].name);
            Notice::Warning(format!("object {name} is not drawn where it is beyond {MAX_COORDINATE:e} or not a number"))
        }));
        Ok(instances)
    }
}

/// Scattered copies that come and go count as only moving, so that their mesh stays among those that are uploaded once.
fn variability(prototype: &export::Prototype, row: &export::Instance) -> Variability {
    if prototype.reshapes || (prototype.changes && row.parent.is_none()) {
        Variability::Transient
    } else if prototype.moves || prototype.changes {
        Variability::Animated
    } else {
        Variability::Static
    }
}

/// A transform that rays can be taken through. One that squashes its object flat leaves it a hair thick instead.
/// `None` if nothing of it could be seen.
pub fn usable(transform: Affine3A) -> Option<Affine3A> {
    const THICKNESS: f64 = 1e-4;
    if is_invertible(transform) {
        return Some(transform);
    }
    let mut wide = transform.as_daffine3();
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = wide.matrix3;
    let faces = [y.cross(z), z.cross(x), x.cross(y)];
    let largest = faces.into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
    let normal = largest.try_normalize()?;
    let lost = DVec3::from(faces.map(|face| face.dot(normal))).try_normalize()? * THICKNESS * largest.length().sqrt();
    wide.matrix3 += DMat3::from_cols(normal * lost.x, normal * lost.y, normal * lost.z);
    Some(wide.as_affine3a()).filter(|&thick| is_invertible(thick))
}
