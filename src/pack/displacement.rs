//! True displacement: each vertex is moved by its material's graph, before the scene is packed.
//!
//! Vertices that coincide are moved as one, across materials too, so no crack opens. As in Cycles, all the copies of a
//! mesh are moved as the first is.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Vec3;
use rayon::prelude::*;

use super::Pack;
use super::geometry::objects::ObjectPacker;
use super::geometry::places::Place;
use super::lights::links::LinkTable;
use super::volumes::VolumeList;
use crate::kernel::layout::{self, DisplacedVertex, Frame};
use crate::scene::{
    ContentId, Deformation, Instance, Mesh, MotionTracks, Scene, Shared, SharedMesh, Variability, Vertices,
};
use crate::shader::{Attribute, MeshAttribute, Role, Shader};

/// Beyond this an offset is taken for a fault of the graph's, and the vertex stays.
const MOST_OFFSET: f32 = 1e8;

/// The moved meshes of the last frame, by all that they were made from.
#[derive(Default)]
pub struct Displacer(HashMap<blake3::Hash, Vec<SharedMesh>>);

/// The instances of one copy of an object, as indices into the scene's.
type Copy = std::ops::Range<usize>;

fn displacing<'a>(scene: &'a Scene, instance: &Instance) -> Option<&'a Shader> {
    let is_plain = instance.deformed.is_none() && scene.meshes[instance.mesh as usize].round.is_none();
    scene.materials[instance.material as usize]
        .shader
        .as_deref()
        .filter(|shader| is_plain && shader.has(Role::Displacement))
}

impl Displacer {
    /// `None` if nothing is displaced. `shading` has the scene's materials and images.
    pub fn apply(&mut self, scene: &Scene, tracks: &mut MotionTracks, shading: &Pack) -> io::Result<Option<Scene>> {
        let known = std::mem::take(&mut self.0);
        if !scene.materials.iter().flat_map(|material| &material.shader).any(|shader| shader.has(Role::Displacement)) {
            return Ok(None);
        }
        let (mut moved, mut firsts, mut deformations, mut end) = (scene.clone(), HashMap::new(), HashMap::new(), 0);
        for instances in scene.instances.chunk_by(|a, b| a.copy == b.copy) {
            let copy = (end..end + instances.len(), end += instances.len()).0;
            if instances.iter().all(|instance| displacing(scene, instance).is_none()) {
                continue;
            }
            let look: Vec<_> = instances.iter().map(|instance| (instance.mesh, instance.material)).collect();
            if !firsts.contains_key(&look) {
                let key = key_of(scene, instances);
                let meshes =
                    known.get(&key).cloned().map_or_else(|| displace(scene, copy.clone(), shading, &key), Ok)?;
                firsts.insert(look.clone(), (moved.meshes.len(), instances[0].is_static()));
                moved.meshes.extend(meshes.iter().cloned());
                self.0.insert(key, meshes);
            }
            let (first, stands_still) = firsts[&look];
            for (index, mesh) in copy.zip(first..) {
                let (instance, before) =
                    (&mut moved.instances[index], &scene.meshes[scene.instances[index].mesh as usize]);
                instance.mesh = mesh as u32;
                // Its graph may read where it is.
                instance.variability = if stands_still { instance.variability } else { Variability::Transient };
                if let Some(deformation) = tracks.deformation_of(index) {
                    let made = || Arc::new(carried(deformation, before, &moved.meshes[mesh]));
                    let carried = Arc::clone(deformations.entry((mesh, deformation.id)).or_insert_with(made));
                    tracks.replace_deformation(index, carried);
                }
            }
        }
        Ok(Some(moved))
    }
}

fn key_of(scene: &Scene, instances: &[Instance]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    for instance in instances {
        hasher
            .update(&scene.meshes[instance.mesh as usize].mesh.id().0)
            .update(bytemuck::bytes_of(&instance.transform.to_cols_array()));
        let Some(shader) = displacing(scene, instance) else { continue };
        hasher.update(bytemuck::cast_slice(&shader.link(|_| 0)));
        hasher.update(format!("{:?}", shader.attributes()).as_bytes());
        shader.images().for_each(|used| _ = hasher.update(&scene.images[used.image as usize].id().0));
        for attribute in shader.attributes() {
            if let Attribute::Object(name) = attribute {
                hasher.update(bytemuck::bytes_of(&scene.objects.property(instance.copy, name)));
            }
        }
    }
    hasher.finalize()
}

/// A vertex: its piece among those of the copy, and its number there.
type Vertex = [u32; 2];

/// The vertices of all the pieces, sorted so that those with the same key are together.
fn welded<const N: usize>(meshes: &[&Mesh], key: impl Fn(&Mesh, usize) -> [f32; N] + Sync) -> Vec<([u32; N], Vertex)> {
    let of_piece = |(piece, mesh): (u32, &&Mesh)| {
        // Adding 0 makes the two zeros one.
        let entry = |vertex: usize| (key(mesh, vertex).map(|part| (part + 0.0).to_bits()), [piece, vertex as u32]);
        (0..mesh.positions.len()).into_par_iter().map(entry).collect::<Vec<_>>()
    };
    let mut all: Vec<_> = (0..).zip(meshes).flat_map(of_piece).collect();
    all.par_sort_unstable();
    all
}

fn displace(scene: &Scene, copy: Copy, shading: &Pack, key: &blake3::Hash) -> io::Result<Vec<SharedMesh>> {
    let instances = &scene.instances[copy.clone()];
    let meshes: Vec<&Mesh> = instances.iter().map(|instance| &*scene.meshes[instance.mesh as usize]).collect();
    let place = |(placement, instance)| Place {
        instance,
        placement,
        set: layout::RIGID_SET,
        first_primitive: 0,
        is_baked: false,
    };
    let mut pack =
        Pack { frame: Frame { features: shading.frame.features, ..Frame::zeroed() }, buffers: shading.buffers.clone() };
    let places: Vec<_> = (0..).zip(copy).map(place).collect();
    for (slot, buffer) in ObjectPacker::default().pack(scene, &places, &LinkTable::of(scene), &VolumeList::default())? {
        pack.buffers[slot as usize] = buffer;
    }
    // With no triangles packed, a graph must take the normal that it is given.
    let mut records = pack.buffers[layout::SLOT_OBJECTS as usize].items::<layout::ObjectRecord>().to_vec();
    records.iter_mut().for_each(|record| record.flags &= !layout::OBJECT_SMOOTH);
    pack.buffers[layout::SLOT_OBJECTS as usize] = super::Buffer::new(&records)?;

    let (to_world, materials) =
        (instances[0].transform, pack.buffers[layout::SLOT_MATERIALS as usize].items::<layout::Material>());
    let (to_object, corners) =
        (to_world.matrix3.inverse(), Vec::from_iter(meshes.iter().map(|mesh| first_corners(mesh))));
    let question = |[piece, vertex]: Vertex| {
        let (mesh, instance, corner) =
            (meshes[piece as usize], &instances[piece as usize], corners[piece as usize][vertex as usize]?);
        displacing(scene, instance)?;
        let smooth = mesh.attributes.iter().find(|it| it.name == MeshAttribute::SmoothNormal);
        let normal = smooth.map_or_else(
            || face_normal(mesh, corner / 3),
            |smooth| Vec3::from_slice(&smooth.values[3 * corner as usize..]),
        );
        Some(DisplacedVertex {
            position: to_world.transform_point3(mesh.positions[vertex as usize]).into(),
            normal: (to_object.transpose() * normal).normalize_or(Vec3::Z).into(),
            shader: materials[instance.material as usize].shader,
            instance: piece,
            triangle: corner / 3,
            corner: corner % 3,
        })
    };
    let vertices = welded(&meshes, |mesh, vertex| mesh.positions[vertex].to_array());
    let asked = vertices
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(|same| Some((same, same.iter().find_map(|it| question(it.1))?)));
    let (groups, questions): (Vec<_>, Vec<_>) = asked.unzip();
    let host = pack.on_host();
    // SAFETY: each names a shader, a record and a triangle that the pack has.
    let offsets: Vec<Vec3> = questions.par_chunks(1024).flat_map_iter(|some| unsafe { host.displace(some) }).collect();

    let mut moved: Vec<Mesh> = meshes.iter().map(|&mesh| mesh.clone()).collect();
    moved.iter_mut().for_each(|mesh| mesh.attributes.retain(|it| it.name != MeshAttribute::SmoothNormal));
    for (same, offset) in groups.into_iter().zip(offsets) {
        let offset = Some(to_object * offset).filter(|offset| offset.abs().cmple(Vec3::splat(MOST_OFFSET)).all());
        for &(_, [piece, vertex]) in same {
            moved[piece as usize].positions[vertex as usize] += offset.unwrap_or(Vec3::ZERO);
        }
    }
    // A material that is bumped as well works its own normals out, from those that it had.
    let renews: Vec<_> =
        instances.iter().map(|it| displacing(scene, it).is_some_and(|shader| !shader.has(Role::Normal))).collect();
    renew_normals(&meshes, &mut moved, &renews);
    let shared = |(piece, mesh): (usize, Mesh)| {
        let id = ContentId(blake3::keyed_hash(key.as_bytes(), &piece.to_le_bytes()).into());
        SharedMesh::new(Shared::with_id(id, mesh)).expect("it has the vertices that it had")
    };
    Ok(moved.into_iter().enumerate().map(shared).collect())
}

/// For each vertex, three times its first triangle plus its corner there.
fn first_corners(mesh: &Mesh) -> Vec<Option<u32>> {
    let mut corners = vec![None; mesh.positions.len()];
    (0..)
        .zip(mesh.triangles.as_flattened())
        .for_each(|(corner, &vertex)| _ = corners[vertex as usize].get_or_insert(corner));
    corners
}

fn face_normal(mesh: &Mesh, triangle: u32) -> Vec3 {
    let [a, b, c] = mesh.triangles[triangle as usize].map(|vertex| mesh.positions[vertex as usize].as_dvec3());
    (b - a).cross(c - a).normalize_or_zero().as_vec3()
}

/// Vertices that had one place and one normal still share a normal, so a sharp edge stays sharp.
fn renew_normals(before: &[&Mesh], moved: &mut [Mesh], renews: &[bool]) {
    if !moved.iter().zip(renews).any(|(mesh, &renews)| renews && !mesh.normals.is_empty()) {
        return;
    }
    let sums_of = |mesh: &Mesh| {
        let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
        for (index, triangle) in (0..).zip(&mesh.triangles) {
            let normal = face_normal(mesh, index);
            triangle.iter().for_each(|&vertex| sums[vertex as usize] += normal);
        }
        sums
    };
    let sums: Vec<_> = moved.par_iter().map(sums_of).collect();
    let key = |mesh: &Mesh, vertex: usize| -> [f32; 6] {
        bytemuck::cast([mesh.positions[vertex], mesh.normals.get(vertex).copied().unwrap_or_default()])
    };
    for same in welded(before, key).chunk_by(|a, b| a.0 == b.0) {
        let sum: Vec3 = same.iter().map(|&(_, [piece, vertex])| sums[piece as usize][vertex as usize]).sum();
        for &(_, [piece, vertex]) in same.iter().filter(|(_, [piece, _])| renews[*piece as usize]) {
            moved[piece as usize]
                .normals
                .get_mut(vertex as usize)
                .into_iter()
                .for_each(|own| *own = sum.normalize_or(*own));
        }
    }
}

/// Each key of a mesh that changes shape is moved as the mesh itself was.
fn carried(deformation: &Deformation, before: &Mesh, after: &SharedMesh) -> Deformation {
    let plus = |own: &[Vec3], before: &[Vec3], after: &[Vec3]| -> Vec<Vec3> {
        own.iter().zip(before.iter().zip(after)).map(|(own, (before, after))| own + (after - before)).collect()
    };
    let key = |key: &Vertices| Vertices {
        positions: plus(&key.positions, &before.positions, &after.positions),
        normals: plus(&key.normals, &before.normals, &after.normals)
            .into_iter()
            .map(|it| it.normalize_or(Vec3::Z))
            .collect(),
    };
    let id = ContentId(blake3::keyed_hash(&deformation.id.0, &after.mesh.id().0).into());
    Deformation { id, keys: deformation.keys.par_iter().map(key).collect() }
}
