//! A scene's geometry and lights. What keeps its shape is built once, and only the rest for each frame.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use glam::Affine3A;
use rayon::prelude::*;

use super::geometry::arrangement::{Arrangement, Assembly};
use super::geometry::cache::{GeometryCache, content_id};
use super::geometry::instances::{self, Placement};
use super::geometry::meshes::{GeometrySet, Piece, Shape};
use super::geometry::places::Place;
use super::lights::glow;
use super::lights::list::{LightList, LightsIdentity, LightsMemo, MeshLight, PackedLights};
use super::materials::surfaces::MaterialTraits;
use super::memo::{Memo, digest};
use super::{Buffer, rays};
use crate::kernel::layout::{self, DEFORMED_SET, Features, NONE, RIGID_SET};
use crate::scene::{ContentId, Instance, MotionTracks, Scene};

/// Instances that would take the lights past this many still shine, but only on the rays that happen to hit them.
const MOST_LIGHTS: usize = 1 << 22;

/// All that the geometry depends on of a material.
#[derive(Clone, Copy, Debug, PartialEq)]
struct GeometryFlags {
    /// Its index, with the `TRIANGLE_` flags that follow from it.
    word: u32,
    is_light: bool,
    textured: bool,
}

/// What makes more surfaces transparent than thin glass.
#[derive(Clone, Copy, PartialEq)]
struct Transparency {
    /// The boundary of one solid may then be invisible inside another.
    nests: bool,
    counts_cutouts: bool,
}

impl GeometryFlags {
    fn all(scene: &Scene, traits: &[MaterialTraits], transparency: Transparency) -> Vec<Self> {
        let of_material = |(index, (traits, material)): (u32, (&MaterialTraits, &crate::scene::Material))| {
            let is_light = traits.mean_emission.max_element() > 0.0;
            let cutout = if traits.is_cutout { layout::TRIANGLE_CUTOUT } else { 0 };
            let emits = if traits.glows { layout::TRIANGLE_EMITS } else { 0 };
            let is_transparent = traits.is_see_through
                || (transparency.nests && material.is_solid())
                || (transparency.counts_cutouts && traits.is_cutout);
            let transparent = if is_transparent { layout::TRIANGLE_TRANSPARENT } else { 0 };
            let volume = if material.has_volume() { layout::TRIANGLE_BOUNDS_VOLUME } else { 0 };
            Self { word: index | cutout | emits | transparent | volume, is_light, textured: traits.needs_uvs }
        };
        (0..).zip(traits.iter().zip(&scene.materials)).map(of_material).collect()
    }
}

#[derive(Clone)]
pub struct World {
    pub rigid: GeometrySet,
    /// What is deformed or transient.
    pub deformed: GeometrySet,
    pub instance_nodes: Buffer,
    pub instances: Buffer,
    pub lights: PackedLights,
    /// For `SLOT_LIGHT_INSTANCES`.
    pub light_instances: Buffer,
    pub glow: layout::Aabb,
    /// For `SLOT_TRACK_KEYS`, `SLOT_INSTANCE_TRACKS` and `SLOT_LIGHT_TRACKS`.
    pub tracks: [Buffer; 3],
    pub places: Arc<[Place]>,
    pub features: Features,
}

/// Packs the worlds of one scene after another, and keeps what it can.
#[derive(Default)]
pub struct WorldPacker {
    whole: Memo<WorldKey, World>,
    parts: Parts,
}

#[derive(Default)]
struct Parts {
    rigid: GeometryCache,
    deformed: GeometryCache,
    lights: LightsMemo,
}

/// All that a world is made from.
#[derive(PartialEq)]
struct WorldKey {
    meshes: Vec<ContentId>,
    instances: blake3::Hash,
    deformed: BTreeMap<usize, ContentId>,
    deformations: Vec<(usize, ContentId)>,
    materials: (Vec<GeometryFlags>, Vec<MaterialTraits>),
    lights: LightsIdentity,
    track_keys: blake3::Hash,
    /// Which instances, and which lights, have which track.
    track_owners: [blake3::Hash; 2],
    has_sky_map: bool,
    transparency: Transparency,
}

impl WorldPacker {
    /// `lights` has all but the triangles.
    pub fn pack(
        &mut self,
        scene: &Scene,
        tracks: &MotionTracks,
        traits: &[MaterialTraits],
        lights: LightList,
        has_sky_map: bool,
        counts_cutouts: bool,
    ) -> io::Result<World> {
        let transparency = Transparency { nests: scene.has_nested_solids(), counts_cutouts };
        let flags = GeometryFlags::all(scene, traits, transparency);
        let id = |(index, instance): (usize, &Instance)| Some((index, content_id(instance.deformed.as_ref()?)));
        let deformed_ids: BTreeMap<_, _> = scene.instances.par_iter().enumerate().filter_map(id).collect();
        let bits = |transform: &Affine3A| transform.to_cols_array().map(f32::to_bits);
        let words = |it: &Instance| -> [[u32; 3]; 6] {
            let [x, y, z, origin] = bytemuck::cast(bits(&it.transform));
            [x, y, z, origin, [it.mesh, it.material | rays::kinds(it.hidden_from), it.variability as u32], [it.copy; 3]]
        };
        let key = WorldKey {
            meshes: scene.meshes.iter().map(|shared| shared.mesh.id()).collect(),
            instances: digest(scene.instances.iter().map(words)),
            deformed: deformed_ids.clone(),
            deformations: tracks.deformations().map(|(index, deformation)| (index, deformation.id)).collect(),
            materials: (flags.clone(), traits.to_vec()),
            lights: lights.identity(),
            track_keys: digest(tracks.keys.iter().map(bits)),
            track_owners: tracks.firsts().map(|owners| digest(owners.map(|(index, first)| [index as u32, first]))),
            has_sky_map,
            transparency,
        };
        let builder = WorldBuilder { scene, tracks, flags: &flags, traits, transparency, deformed_ids: &deformed_ids };
        self.whole.get(key, || builder.build(lights, has_sky_map, &mut self.parts))
    }
}

struct WorldBuilder<'a> {
    scene: &'a Scene,
    tracks: &'a MotionTracks,
    flags: &'a [GeometryFlags],
    traits: &'a [MaterialTraits],
    transparency: Transparency,
    /// By the index of the instance.
    deformed_ids: &'a BTreeMap<usize, ContentId>,
}

impl<'a> WorldBuilder<'a> {
    fn flags_of(&self, instance: usize) -> GeometryFlags {
        let Instance { material, hidden_from, .. } = self.scene.instances[instance];
        let mut flags = self.flags[material as usize];
        // As in Cycles they get no light samples, and since no ray comes out of one, it holds no volume.
        if self.scene.instances[instance].geometry(self.scene).round.is_some() {
            flags = GeometryFlags { word: flags.word & !layout::TRIANGLE_BOUNDS_VOLUME, is_light: false, ..flags };
        }
        GeometryFlags { word: flags.word | rays::kinds(hidden_from), ..flags }
    }

    fn in_world(&self, index: usize) -> Piece<'a> {
        let (instance, flags) = (&self.scene.instances[index], self.flags_of(index));
        Piece {
            mesh: instance.geometry(self.scene),
            id: self
                .deformed_ids
                .get(&index)
                .copied()
                .unwrap_or_else(|| self.scene.meshes[instance.mesh as usize].mesh.id()),
            transform: instance.transform,
            deformation: self.tracks.deformation_of(index),
            material: flags.word,
            has_lights: flags.is_light,
            textured: flags.textured,
        }
    }

    /// A shape for each mesh, in its own space.
    fn instanced(&self, meshes: &BTreeMap<u32, Vec<usize>>) -> impl Iterator<Item = Vec<Piece<'a>>> {
        meshes.iter().map(|(&mesh, instances)| {
            let textured = instances.iter().any(|&index| self.flags_of(index).textured);
            let mesh = &self.scene.meshes[mesh as usize].mesh;
            let is_drawn_from_it = self.scene.instances[instances[0]].deformed.is_none();
            let deformation = self.tracks.deformation_of(instances[0]).filter(|_| is_drawn_from_it);
            vec![Piece {
                mesh,
                id: mesh.id(),
                transform: Affine3A::IDENTITY,
                deformation,
                material: 0,
                has_lights: true,
                textured,
            }]
        })
    }

    /// In its own space.
    fn assembled(&self, assembly: &Assembly) -> Vec<Piece<'a>> {
        let piece = |&index: &usize| {
            let mesh = &self.scene.meshes[self.scene.instances[index].mesh as usize].mesh;
            Piece { mesh, id: mesh.id(), transform: Affine3A::IDENTITY, deformation: None, ..self.in_world(index) }
        };
        assembly.members[..assembly.size].iter().map(piece).collect()
    }

    /// `lights` has the punctual ones already.
    fn build(&self, mut lights: LightList, has_sky_map: bool, parts: &mut Parts) -> io::Result<World> {
        let (instances, arrangement) = (&self.scene.instances, Arrangement::of(self.scene));
        let merged = std::iter::once(arrangement.merged.iter().map(|&index| self.in_world(index)).collect());
        let assembled = arrangement.assemblies.iter().map(|assembly| self.assembled(assembly));
        let rigid =
            parts.rigid.get(&merged.chain(assembled).chain(self.instanced(&arrangement.shared)).collect::<Vec<_>>())?;
        let each_deformed = arrangement.deformed.iter().map(|&index| vec![self.in_world(index)]);
        let deformed =
            parts.deformed.get(&each_deformed.chain(self.instanced(&arrangement.transient)).collect::<Vec<_>>())?;

        let mut placements = Vec::new();
        let baked = std::iter::once((&arrangement.merged[..], rigid.shapes[0], RIGID_SET)).chain(
            arrangement.deformed.chunks(1).zip(&deformed.shapes).map(|(one, &shape)| (one, shape, DEFORMED_SET)),
        );
        for (members, shape, set) in baked {
            placements.push(Placement {
                members,
                shape,
                set,
                transform: Affine3A::IDENTITY,
                is_baked: true,
                track: members.first().and_then(|&index| self.tracks.of_instance(index)),
                material: NONE,
                first_light: lights.len(),
            });
            let mut shading = shape.first_primitive | set << 31;
            for &index in members {
                self.add_mesh_light(index, shading, false, &mut lights);
                shading += self.in_world(index).triangle_count() as u32;
            }
        }
        let assembled = arrangement.assemblies.iter().map(|assembly| assembly.members.chunks(assembly.size));
        let shared = arrangement.shared.values().map(|members| members.chunks(1));
        let of_rigid = assembled.chain(shared).zip(&rigid.shapes[1..]).map(|it| (it, RIGID_SET));
        let transient = arrangement.transient.values().map(|members| members.chunks(1));
        let transient = transient.zip(&deformed.shapes[arrangement.deformed.len()..]).map(|it| (it, DEFORMED_SET));
        for ((copies, &shape), set) in of_rigid.chain(transient) {
            let drawn = copies.filter(|members| instances[members[0]].deformed.is_none());
            placements.extend(drawn.map(|members| self.place(members, shape, set, &mut lights)));
        }

        let one_level = placements[1..].iter().all(|placement| placement.shape.bounds.is_empty());
        placements.retain(|placement| !placement.shape.bounds.is_empty());
        let (instance_nodes, instances) = match one_level {
            true => (Buffer::empty(), Buffer::empty()),
            false => instances::pack(&placements)?,
        };
        let tracks = self.pack_tracks(&placements, &lights)?;
        let lights = parts.lights.get((lights.identity(), has_sky_map), || lights.pack(has_sky_map))?;
        let all_flags = (0..self.scene.instances.len()).fold(0, |all, index| all | self.flags_of(index).word);
        let has_cutouts = all_flags & layout::TRIANGLE_CUTOUT != 0;
        let features = rigid.features
            | deformed.features
            | lights.features
            | if one_level { 0 } else { layout::FEATURE_INSTANCES }
            | if self.tracks.keys.is_empty() { 0 } else { layout::FEATURE_OBJECT_MOTION }
            | if has_cutouts { layout::FEATURE_CUTOUTS } else { 0 }
            | if has_cutouts && self.transparency.counts_cutouts { layout::FEATURE_COUNTED_CUTOUTS } else { 0 }
            | if all_flags & layout::TRIANGLE_TRANSPARENT != 0 { layout::FEATURE_TRANSPARENT_SURFACES } else { 0 }
            | if self.transparency.nests { layout::FEATURE_NESTING } else { 0 };
        let places = Place::all(&placements, self.scene);
        let has_graphs = self.traits.iter().any(|traits| traits.has_graph);
        let is_asked = !one_level && (has_graphs || features & layout::FEATURE_LAMPS != 0);
        let light_instances = if is_asked { lights.instances(&places, self.scene)? } else { Buffer::empty() };
        let glow = glow::around(self.scene, |instance| self.flags_of(instance).is_light);
        Ok(World {
            rigid,
            deformed,
            instance_nodes,
            instances,
            lights,
            light_instances,
            glow,
            tracks,
            places,
            features,
        })
    }

    /// One copy of a shape that is in its own space. With several members, its triangles name their materials.
    fn place<'b>(&self, members: &'b [usize], shape: Shape, set: u32, lights: &mut LightList) -> Placement<'b>
    where
        'a: 'b,
    {
        let size = |index: usize| self.in_world(index).triangle_count();
        let emitting: usize = members.iter().filter(|&&index| self.flags_of(index).is_light).map(|&it| size(it)).sum();
        let first_light = lights.len();
        let is_light = emitting > 0 && first_light as usize + emitting <= MOST_LIGHTS;
        let mut shading = shape.first_primitive | set << 31;
        for &index in members.iter().filter(|_| is_light) {
            self.add_mesh_light(index, shading, true, lights);
            shading += size(index) as u32;
        }
        Placement {
            members,
            shape,
            set,
            transform: self.scene.instances[members[0]].transform,
            is_baked: false,
            track: self.tracks.of_instance(members[0]),
            material: if members.len() > 1 { NONE } else { self.flags_of(members[0]).word },
            first_light: if is_light { first_light } else { NONE },
        }
    }

    fn pack_tracks(&self, placements: &[Placement], lights: &LightList) -> io::Result<[Buffer; 3]> {
        if self.tracks.keys.is_empty() {
            return Ok(std::array::from_fn(|_| Buffer::empty()));
        }
        let keys: Vec<[f32; 12]> = self.tracks.keys.iter().map(Affine3A::to_cols_array).collect();
        let firsts: Vec<u32> = placements.iter().map(|each| each.track.map_or(NONE, |track| track.first)).collect();
        Ok([Buffer::new(&keys)?, Buffer::new(&firsts)?, Buffer::new(&lights.tracks())?])
    }

    /// If the instance is an emitter.
    fn add_mesh_light(&self, index: usize, shading: u32, instanced: bool, lights: &mut LightList) {
        let (piece, traits) = (self.in_world(index), self.traits[self.scene.instances[index].material as usize]);
        if piece.has_lights {
            let radiance = traits.mean_emission.element_sum() / 3.0;
            lights.add_mesh_light(&MeshLight {
                instance: index,
                piece,
                shading,
                instanced,
                radiance,
                double_sided: traits.emits_from_back,
                track: self.tracks.of_instance(index),
            });
        }
    }
}
