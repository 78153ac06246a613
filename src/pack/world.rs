//! A pose's geometry and lights. What keeps its shape is built once, and only the rest for each frame.

use std::io;
use std::sync::Arc;

use glam::Affine3A;

use super::Buffer;
use super::geometry::arrangement::Arrangement;
use super::geometry::instances::{self, Placement};
use super::geometry::meshes::{GeometrySet, Piece};
use super::geometry::places::Place;
use super::lights::list::{Lamp, LightList, LightsMemo, PackedLights};
use super::materials::surfaces::MaterialTraits;
use crate::kernel::layout::{self, DEFORMED_SET, Features, NONE, RIGID_SET};
use crate::scene::{Instance, Pose, Scene, Tracks};

/// Instances that would take the lights past this many still shine, but only on the rays that happen to hit them.
const MOST_LIGHTS: usize = 1 << 22;

/// All that the geometry depends on of a material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GeometryFlags {
    /// Its index, with `TRIANGLE_CUTOUT` and `TRIANGLE_EMITS`.
    word: u32,
    is_light: bool,
    textured: bool,
}

impl GeometryFlags {
    pub fn all(pose: &Pose, traits: &[MaterialTraits]) -> Vec<Self> {
        let of_material = |(index, (traits, material)): (u32, (&MaterialTraits, &crate::scene::Material))| {
            let is_light = traits.mean_emission.max_element() > 0.0;
            let cutout = if traits.is_cutout { layout::TRIANGLE_CUTOUT } else { 0 };
            let emits = if is_light || material.unlit { layout::TRIANGLE_EMITS } else { 0 };
            Self { word: index | cutout | emits, is_light, textured: traits.needs_uvs }
        };
        (0..).zip(traits.iter().zip(&pose.materials)).map(of_material).collect()
    }
}

#[derive(Clone)]
pub struct World {
    pub rigid: GeometrySet,
    pub deformed: GeometrySet,
    pub instance_nodes: Buffer,
    pub instances: Buffer,
    pub lights: PackedLights,
    /// For `SLOT_TRACK_KEYS`, `SLOT_INSTANCE_TRACKS` and `SLOT_LIGHT_TRACKS`.
    pub tracks: [Buffer; 3],
    pub places: Arc<[Place]>,
    pub features: Features,
}

pub struct WorldBuilder<'a> {
    pub scene: &'a Scene,
    pub pose: &'a Pose,
    pub tracks: &'a Tracks,
    pub arrangement: &'a Arrangement,
    pub flags: &'a [GeometryFlags],
    pub traits: &'a [MaterialTraits],
}

impl<'a> WorldBuilder<'a> {
    fn flags_of(&self, instance: usize) -> GeometryFlags {
        self.flags[self.pose.instances[instance].material as usize]
    }

    fn in_world(&self, index: usize) -> Piece<'a> {
        let (instance, flags) = (&self.pose.instances[index], self.flags_of(index));
        Piece {
            mesh: instance.geometry(self.scene),
            transform: instance.transform,
            material: flags.word,
            has_lights: flags.is_light,
            textured: flags.textured,
        }
    }

    /// The merged shape, and then each shared mesh.
    pub fn rigid_set(&self) -> io::Result<GeometrySet> {
        let merged = self.arrangement.merged.iter().map(|&index| self.in_world(index)).collect();
        let shared = self.arrangement.shared.iter().map(|(&mesh, instances)| {
            let textured = instances.iter().any(|&index| self.flags_of(index).textured);
            let mesh = &self.scene.meshes[mesh as usize];
            vec![Piece { mesh, transform: Affine3A::IDENTITY, material: 0, has_lights: true, textured }]
        });
        GeometrySet::build(&std::iter::once(merged).chain(shared).collect::<Vec<_>>())
    }

    pub fn world(&self, rigid: GeometrySet, has_sky_map: bool, memo: &mut LightsMemo) -> io::Result<World> {
        let instances = &self.pose.instances;
        let bent: Vec<usize> = (0..instances.len()).filter(|&index| instances[index].deformed.is_some()).collect();
        let deformed = GeometrySet::build(&bent.iter().map(|&index| vec![self.in_world(index)]).collect::<Vec<_>>())?;

        let mut lights = LightList::new(&self.pose.lights, self.tracks);
        let mut placements = Vec::new();
        let baked = std::iter::once((&self.arrangement.merged[..], rigid.shapes[0], RIGID_SET))
            .chain(bent.chunks(1).zip(&deformed.shapes).map(|(one, &shape)| (one, shape, DEFORMED_SET)));
        for (members, shape, set) in baked {
            placements.push(Placement {
                members,
                shape,
                set,
                transform: Affine3A::IDENTITY,
                track: members.first().and_then(|&index| self.tracks.of_instance(index)),
                material: NONE,
                first_light: lights.len(),
            });
            let mut shading = shape.first_primitive | set << 31;
            for &index in members {
                self.add_lamp(index, shading, false, &mut lights);
                shading += self.in_world(index).triangle_count() as u32;
            }
        }
        for (members, &shape) in self.arrangement.shared.values().zip(&rigid.shapes[1..]) {
            for member @ &index in members.iter().filter(|&&index| instances[index].deformed.is_none()) {
                let Instance { transform, .. } = instances[index];
                let first_light = lights.len();
                let has_room = first_light as usize + self.in_world(index).triangle_count() <= MOST_LIGHTS;
                let is_lamp = has_room && self.add_lamp(index, shape.first_primitive, true, &mut lights);
                let first_light = if is_lamp { first_light } else { NONE };
                placements.push(Placement {
                    members: std::slice::from_ref(member),
                    shape,
                    set: RIGID_SET,
                    transform,
                    track: self.tracks.of_instance(index),
                    material: self.flags_of(index).word,
                    first_light,
                });
            }
        }

        let one_level = placements[1..].iter().all(|placement| placement.shape.bounds.is_empty());
        placements.retain(|placement| !placement.shape.bounds.is_empty());
        let (instance_nodes, instances) = match one_level {
            true => (Buffer::empty(), Buffer::empty()),
            false => instances::pack(&placements)?,
        };
        let tracks = self.pack_tracks(&placements, &lights)?;
        let lights = memo.get(lights.identity(), || lights.pack(has_sky_map))?;
        let has_cutouts =
            (0..self.pose.instances.len()).any(|index| self.flags_of(index).word & layout::TRIANGLE_CUTOUT != 0);
        let features = rigid.features
            | deformed.features
            | lights.features
            | if one_level { 0 } else { layout::FEATURE_INSTANCES }
            | if self.tracks.keys.is_empty() { 0 } else { layout::FEATURE_OBJECT_MOTION }
            | if has_cutouts { layout::FEATURE_CUTOUTS } else { 0 };
        let places = Place::all(&placements, self.scene, self.pose);
        Ok(World { rigid, deformed, instance_nodes, instances, lights, tracks, places, features })
    }

    fn pack_tracks(&self, placements: &[Placement], lights: &LightList) -> io::Result<[Buffer; 3]> {
        if self.tracks.keys.is_empty() {
            return Ok(std::array::from_fn(|_| Buffer::empty()));
        }
        let keys: Vec<[f32; 12]> = self.tracks.keys.iter().map(Affine3A::to_cols_array).collect();
        let firsts: Vec<u32> = placements.iter().map(|each| each.track.map_or(NONE, |track| track.first)).collect();
        Ok([Buffer::new(&keys)?, Buffer::new(&firsts)?, Buffer::new(&lights.tracks())?])
    }

    /// Says whether the instance is a lamp.
    fn add_lamp(&self, index: usize, shading: u32, instanced: bool, lights: &mut LightList) -> bool {
        let (piece, traits) = (self.in_world(index), self.traits[self.pose.instances[index].material as usize]);
        if piece.has_lights {
            let radiance = traits.mean_emission.element_sum() / 3.0;
            lights.add_lamp(&Lamp {
                instance: index,
                piece,
                shading,
                instanced,
                radiance,
                double_sided: traits.emits_from_back,
                track: self.tracks.of_instance(index),
            });
        }
        piece.has_lights
    }
}
