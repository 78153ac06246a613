//! The tables that lead a shader from a triangle to its object, and to the attributes that it reads there.

use std::collections::{BTreeMap, HashMap};
use std::io;

use bytemuck::Zeroable;

use super::cache::content_id;
use super::meshes::mirrors;
use super::places::Place;
use crate::kernel::layout::{self, AttributeBinding, DEFORMED_SET, NONE, ObjectRecord, RIGID_SET};
use crate::pack::Buffer;
use crate::pack::lights::links::LinkTable;
use crate::pack::memo::Memo;
use crate::pack::volumes::VolumeList;
use crate::scene::{ContentId, Instance, Mesh, Scene};
use crate::shader::{Attribute, MeshAttribute};

/// The attributes of the rigid set, like its triangles, are packed and uploaded once.
#[derive(Default)]
pub struct ObjectPacker {
    /// By the first primitive of each shape that has several pieces, and their sizes.
    owners: Memo<BTreeMap<u32, Vec<usize>>, Buffer>,
    attributes: [Memo<Vec<ContentId>, Buffer>; 2],
}

/// The meshes of one set that have attributes, each once.
#[derive(Default)]
struct AttributeList<'a> {
    meshes: Vec<(ContentId, &'a Mesh)>,
    /// Where the values of each begin, and where those of the last end.
    starts: HashMap<ContentId, u32>,
    end: u32,
}

impl ObjectPacker {
    /// Each slot with its buffer. A scene without shaders or links has none.
    pub fn pack(
        &mut self,
        scene: &Scene,
        places: &[Place],
        links: &LinkTable,
        volumes: &VolumeList,
    ) -> io::Result<Vec<(u32, Buffer)>> {
        if scene.materials.iter().all(|material| material.shader.is_none()) && links.features() == 0 {
            return Ok(Vec::new());
        }
        let mut lists = [AttributeList::default(), AttributeList::default()];
        let (mut records, mut bindings) = (Vec::with_capacity(places.len()), Vec::<[u32; 4]>::new());
        let placements = || places.chunk_by(|a, b| a.placement == b.placement);
        for place in placements().map(|all| &all[0]).chain(placements().flat_map(|all| &all[1..])) {
            let instance = &scene.instances[place.instance];
            let (mesh, start) = (instance.geometry(scene), lists[place.set as usize].add(instance, scene)?);
            let record = record(place, scene, links, bindings.len().try_into().map_err(|_| too_many())?);
            records.push(ObjectRecord {
                flags: record.flags | volumes.number_of(place.instance) << layout::OBJECT_VOLUME_SHIFT,
                ..record
            });
            let wanted = scene.materials[instance.material as usize].shader.iter().flat_map(|it| it.attributes());
            bindings.extend(wanted.map(|attribute| match attribute {
                Attribute::Mesh(name) => bytemuck::cast(binding(mesh, start, name)),
                Attribute::Grid(name) => bytemuck::cast(volumes.binding(mesh, name)),
                Attribute::Object(name) => scene.objects.property(instance.copy, name).to_array().map(f32::to_bits),
            }));
        }
        let mut next = placements().count() as u32;
        for (record, all) in records.iter_mut().zip(placements()).filter(|(_, all)| all.len() > 1) {
            record.second = next;
            next += all.len() as u32 - 1;
        }
        let mut buffers = vec![
            (layout::SLOT_OBJECTS, Buffer::new(&records)?),
            (layout::SLOT_BINDINGS, Buffer::new(&bindings)?),
            (layout::SLOT_OWNERS, self.owners(scene, placements())?),
        ];
        for set in [RIGID_SET, DEFORMED_SET] {
            let meshes = &lists[set as usize].meshes;
            let values = || meshes.iter().flat_map(|(_, mesh)| &mesh.attributes).map(|it| &it.values);
            let ids = meshes.iter().map(|&(id, _)| id).collect();
            let buffer = self.attributes[set as usize].get(ids, || Buffer::joined(values()))?;
            buffers.push((layout::SLOT_ATTRIBUTES + set, buffer));
        }
        Ok(buffers)
    }

    fn owners<'a>(&mut self, scene: &Scene, placements: impl Iterator<Item = &'a [Place]>) -> io::Result<Buffer> {
        let size = |place: &Place| scene.instances[place.instance].geometry(scene).triangles.len();
        let mut shapes = BTreeMap::<_, Vec<_>>::new();
        for all in placements.filter(|all| all.len() > 1) {
            shapes.entry(all[0].first_primitive).or_insert_with(|| all.iter().map(size).collect());
        }
        self.owners.get(shapes.clone(), || {
            let mut owners = Vec::<u32>::new();
            for (first, sizes) in shapes {
                owners.resize(first as usize, 0);
                (0..).zip(sizes).for_each(|(own, size)| owners.resize(owners.len() + size, own));
            }
            Buffer::new(&owners)
        })
    }
}

impl<'a> AttributeList<'a> {
    /// Gives the place of the first value of the instance's mesh.
    fn add(&mut self, instance: &'a Instance, scene: &'a Scene) -> io::Result<u32> {
        let mesh = instance.geometry(scene);
        if mesh.attributes.is_empty() {
            return Ok(0);
        }
        let id = instance.deformed.as_deref().map_or(scene.meshes[instance.mesh as usize].mesh.id(), content_id);
        if let Some(&start) = self.starts.get(&id) {
            return Ok(start);
        }
        let (start, size) = (self.end, mesh.attributes.iter().map(|it| it.values.len()).sum::<usize>());
        self.end = (start as usize + size).try_into().map_err(|_| too_many())?;
        self.meshes.push((id, mesh));
        self.starts.insert(id, start);
        Ok(start)
    }
}

fn too_many() -> io::Error {
    io::Error::other("the attributes that materials read come to over 2^32 numbers; use instances, or fewer attributes")
}

fn binding(mesh: &Mesh, start: u32, name: &MeshAttribute) -> AttributeBinding {
    let mut first = start;
    for attribute in &mesh.attributes {
        if attribute.name == *name {
            let values_per_triangle = if attribute.is_flat { 1 } else { 3 };
            return AttributeBinding { first, width: attribute.width, values_per_triangle, unused: 0 };
        }
        first += attribute.values.len() as u32;
    }
    AttributeBinding::zeroed()
}

fn record(place: &Place, scene: &Scene, links: &LinkTable, bindings: u32) -> ObjectRecord {
    let instance = &scene.instances[place.instance];
    let (traits, mesh) = (scene.objects.traits_of(instance.copy), instance.geometry(scene));
    let flags = [
        (place.is_baked, layout::OBJECT_BAKED),
        (place.is_baked && mirrors(&instance.transform), layout::OBJECT_REWOUND),
        (!mesh.normals.is_empty() && mesh.round.is_none(), layout::OBJECT_SMOOTH),
        (traits.is_some_and(|it| it.is_holdout), layout::OBJECT_HOLDOUT),
    ];
    ObjectRecord {
        to_world: bytemuck::cast(instance.transform.to_cols_array()),
        first_primitive: place.first_primitive,
        bindings,
        flags: flags.iter().filter(|(is_set, _)| *is_set).fold(0, |all, (_, flag)| all | flag),
        copy: instance.copy,
        terminator_shading: traits.map_or(0.0, |it| it.terminator_shading),
        terminator_geometry: traits.map_or(0.0, |it| it.terminator_geometry),
        links: links.of_instance(instance, scene),
        second: NONE,
    }
}
