//! The times that a frame keeps beside its own: the steps of its exposure, and the frames on either side.
//!
//! Between two steps a vertex goes straight, and an object turns at an even rate. Lamps do not blur, as in Cycles.

use std::collections::{BTreeMap, HashMap};

use glam::{Affine3A, Mat3A, Quat, Vec3};
use rayon::prelude::*;

use super::camera::{self, view_among};
use super::instances::{Drawn, usable};
use super::meshes::diced_pose;
use crate::export::{self, Frame, Step};
use crate::scene::error::{Result, error};
use crate::scene::model::mesh::is_in_range;
use crate::scene::model::precision::about;
use crate::scene::settings::Settings;
use crate::scene::source::{Movable, Placements, Pose};
use crate::scene::{Camera, Instance, Mesh, Notice, Scene, Shared, SharedMesh, Variability};

/// Times that differ by less than this many frames are the same.
const SAME_TIME: f64 = 1e-4;

/// What differs from the frame at each of its steps. Without motion blur there are none.
#[derive(Default)]
pub struct Exposure {
    /// In frames, from the frame's own.
    times: Vec<f64>,
    cameras: Vec<Camera>,
    /// The instances that move, and for each step the transform of each.
    movers: Vec<usize>,
    transforms: Vec<Vec<Affine3A>>,
    /// For each of the scene's meshes that deforms, its shape at each step.
    shapes: BTreeMap<u32, Vec<Mesh>>,
}

impl Exposure {
    /// An instance that turns out to move or to deform gets the variability for that.
    pub fn new(
        frame: &Frame,
        drawn: &Drawn,
        scene: &mut Scene,
        settings: &Settings,
        notices: &mut Vec<Notice>,
    ) -> Result<Exposure> {
        let Some(blur) = settings.motion_blur else { return Ok(Exposure::default()) };
        let (times, opens) = (frame.motion.iter().map(|step| step.time).collect::<Vec<_>>(), f64::from(blur.opens));
        let ends = times.first().zip(times.last());
        let closes = opens + f64::from(blur.shutter);
        let is_covered = ends.is_some_and(|(first, last)| *first < opens + SAME_TIME && *last > closes - SAME_TIME);
        if !is_covered && (ends.is_some() || frame.prototypes.iter().any(|it| it.moves || it.changes)) {
            let cure = "export it again with this `motion_blur`";
            notices.push(Notice::Unsupported(format!("the export lacks a part of the shutter's motion; {cure}")));
        }
        if !times.is_sorted_by(|a, b| a < b) {
            return Err(error!("the steps of its motion are out of order; export it again"));
        }
        let mut exposure = Exposure { times, ..Exposure::default() };
        for step in &frame.motion {
            exposure.cameras.push(view_among(frame, &step.cameras, settings, scene.origin)?.0);
            exposure.transforms.push(transforms_at(frame, step, scene)?);
        }
        let moves = |&index: &usize| {
            exposure
                .transforms
                .iter()
                .any(|step| step.get(index).is_some_and(|it| *it != scene.instances[index].transform))
        };
        exposure.movers = (0..scene.instances.len()).filter(moves).collect();
        for step in &mut exposure.transforms {
            let at = |&index: &usize| step.get(index).copied().unwrap_or(scene.instances[index].transform);
            *step = exposure.movers.iter().map(at).collect();
        }
        for instance in exposure.movers.iter().filter(|&&it| scene.instances[it].is_static()).collect::<Vec<_>>() {
            scene.instances[*instance].variability = Variability::Animated;
        }

        let mut steps =
            frame.motion.iter().map(|it| shapes_at(frame, it, drawn, settings.fps)).collect::<Result<Vec<_>>>()?;
        for (mesh, (_, piece)) in (0..).zip(drawn.pieces()) {
            if steps.iter().any(|step| step.contains_key(&mesh)) {
                let shapes = steps.iter_mut().map(|step| step.remove(&mesh).unwrap_or_else(|| piece.shape()));
                exposure.shapes.insert(mesh, shapes.collect());
            }
        }
        for instance in scene.instances.iter_mut().filter(|it| exposure.shapes.contains_key(&it.mesh)) {
            instance.variability = Variability::Transient;
        }
        Ok(exposure)
    }

    /// The steps on either side of a time, and the share of the way from one to the other.
    fn around(&self, time: f64) -> Option<([usize; 2], f32)> {
        let last = self.times.len().checked_sub(1)?;
        let next = self.times.partition_point(|&step| step < time - SAME_TIME).min(last);
        if next == 0 || self.times[next] < time + SAME_TIME {
            return Some(([next; 2], 0.0));
        }
        Some(([next - 1, next], ((time - self.times[next - 1]) / (self.times[next] - self.times[next - 1])) as f32))
    }

    fn transform(&self, mover: usize, [from, to]: [usize; 2], share: f32) -> Affine3A {
        between(self.transforms[from][mover], self.transforms[to][mover], share)
    }

    pub fn placements(&self, scene: &Scene, time: f64) -> Placements {
        let Some((steps, share)) = self.around(time) else { return Placements::default() };
        let placed = |(mover, &index): (usize, &usize)| {
            (Movable::Instance(scene.instances[index].id), self.transform(mover, steps, share))
        };
        let [from, to] = steps.map(|step| self.cameras[step]);
        let camera = if from == to { from } else { camera::between(from, to, share) };
        Placements { camera: Some(camera), transforms: self.movers.par_iter().enumerate().map(placed).collect() }
    }

    pub fn poses(&self, scene: &Scene, time: f64) -> Vec<Pose> {
        let Some((steps @ [from, to], share)) = self.around(time) else { return Vec::new() };
        let blended =
            |(&mesh, shapes): (&u32, &Vec<Mesh>)| (mesh, Shared::new(blend(&shapes[from], &shapes[to], share)));
        let meshes: HashMap<_, _> = self.shapes.par_iter().map(blended).collect();
        let pose = |(index, instance): (usize, &Instance)| {
            let mesh = meshes.get(&instance.mesh)?.clone();
            let mover = self.movers.binary_search(&index).ok();
            let transform = mover.map_or(instance.transform, |mover| self.transform(mover, steps, share));
            Some(Pose { id: instance.id, mesh, transform })
        };
        scene.instances.iter().enumerate().filter_map(pose).collect()
    }

    pub fn steps(&self) -> usize {
        self.times.len().saturating_sub(1)
    }
}

/// A frame's scene with the camera, the transforms and the shapes of a time beside it, as motion vectors need.
pub fn neighbour(scene: &Scene, drawn: &Drawn, frame: &Frame, time: f64, settings: &Settings) -> Result<Scene> {
    let mut scene = scene.clone();
    let step = frame.neighbours.iter().find(|step| (step.time - time).abs() < SAME_TIME).ok_or_else(|| {
        error!("the export does not say where things are a frame away; export it again with the `motion` pass")
    })?;
    scene.camera = view_among(frame, &step.cameras, settings, scene.origin)?.0;
    let transforms = transforms_at(frame, step, &scene)?;
    scene.instances.iter_mut().zip(transforms).for_each(|(instance, transform)| instance.transform = transform);
    for (mesh, shape) in shapes_at(frame, step, drawn, settings.fps)? {
        scene.meshes[mesh as usize] = SharedMesh::new(Shared::new(shape)).expect("it has the vertices that it had");
    }
    Ok(scene)
}

/// For each instance, or for none if the step moves none. One that cannot be drawn then stays where it is.
fn transforms_at(frame: &Frame, step: &Step, scene: &Scene) -> Result<Vec<Affine3A>> {
    let Some(array) = &step.instances else { return Ok(Vec::new()) };
    let matrices: Vec<[f32; 16]> = frame.arrays.read(array)?;
    let transform = |instance: &Instance| {
        let then = usable(about(export::matrix(&matrices[instance.copy as usize]).as_daffine3(), scene.origin));
        then.filter(|it| instance.deformed.is_none() && is_in_range(it.translation.into()))
            .unwrap_or(instance.transform)
    };
    Ok(scene.instances.par_iter().map(transform).collect())
}

/// Of the scene's meshes that have another shape. Velocities come first, since a fluid's points have no other link.
fn shapes_at(frame: &Frame, step: &Step, drawn: &Drawn, fps: f64) -> Result<BTreeMap<u32, Mesh>> {
    let moved: HashMap<_, _> = step.meshes.iter().map(|moved| (moved.mesh, moved)).collect();
    let mut shapes = BTreeMap::new();
    for (request, pieces, first) in drawn.converted() {
        let mesh = request.mesh;
        let record = &frame.meshes[mesh];
        let (positions, normals) = match (&record.velocity, moved.get(&mesh)) {
            (Some(velocity), _) => {
                let mut positions: Vec<Vec3> = frame.arrays.read(&record.positions)?;
                let (velocities, seconds) = (frame.arrays.read::<Vec3>(velocity)?, (step.time / fps) as f32);
                positions.iter_mut().zip(velocities).for_each(|(position, velocity)| *position += velocity * seconds);
                (positions, None)
            }
            (None, Some(moved)) => {
                let normals = moved.normals.as_ref().map(|normals| normals.read(&frame.arrays)).transpose()?;
                (frame.arrays.read(&moved.positions)?, normals)
            }
            (None, None) => continue,
        };
        let (positions, normals) = match request.cage_of(record) {
            Some(cage) => (diced_pose(frame, (record, cage), request, &positions)?, None),
            None => (positions, normals),
        };
        shapes.extend((first..).zip(pieces.all.iter().map(|piece| piece.posed(&positions, normals.as_ref()))));
    }
    Ok(shapes)
}

fn blend(from: &Mesh, to: &Mesh, share: f32) -> Mesh {
    let mut mesh = from.clone();
    if share > 0.0 {
        mesh.positions.iter_mut().zip(&to.positions).for_each(|(own, &to)| *own = own.lerp(to, share));
        mesh.normals.iter_mut().zip(&to.normals).for_each(|(own, &to)| *own = own.lerp(to, share).normalize_or(*own));
    }
    mesh
}

/// The rotation takes the shorter way round, and what is left of the transforms goes straight.
fn between(from: Affine3A, to: Affine3A, share: f32) -> Affine3A {
    let translation = from.translation.lerp(to.translation, share);
    if from.matrix3 == to.matrix3 {
        return Affine3A { translation, ..from };
    }
    let [(turn_from, rest_from), (turn_to, rest_to)] = [from.matrix3, to.matrix3].map(|matrix| {
        let (x, z) =
            (matrix.x_axis.normalize(), matrix.x_axis.normalize().cross(matrix.y_axis.normalize()).normalize());
        let turn = Mat3A::from_cols(x, z.cross(x), z);
        (Quat::from_mat3a(&turn).normalize(), turn.transpose() * matrix)
    });
    let rest = rest_from * (1.0 - share) + rest_to * share;
    Affine3A { matrix3: Mat3A::from_quat(turn_from.slerp(turn_to, share).normalize()) * rest, translation }
}
