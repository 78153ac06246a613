//! The list of lights: suns, then points, spots and other lamps, then the triangles of emitting meshes.

use std::io;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::lamps;
use super::links::LinkTable;
use super::tree::{self, Emitter};
use crate::kernel::layout::{self, Features, Light, Lighting, NONE};
use crate::pack::geometry::bvh::Bounds;
use crate::pack::geometry::meshes::{Piece, mirrors};
use crate::pack::geometry::places::Place;
use crate::pack::memo::Memo;
use crate::pack::{Buffer, rays};
use crate::scene::{self, Deformation, Lamp, LightVisibility, MotionTrack, MotionTracks, Scene};

/// What a run of lights was made from, as an index into a scene's lights or instances.
#[derive(Clone, Copy, PartialEq)]
pub enum LightSource {
    Punctual(usize),
    Instance(usize),
}

#[derive(Default)]
pub struct LightList {
    sources: Vec<(u32, LightSource)>,
    lights: Vec<Light>,
    /// For `SLOT_LAMPS`, up to the last light that is a lamp.
    lamps: Vec<layout::Lamp>,
    emitters: Vec<Emitter>,
    /// For `SLOT_LIGHT_TRACKS`, up to the last light that moves.
    tracks: Vec<u32>,
    suns: u32,
    punctual: u32,
    features: Features,
}

#[derive(Clone)]
pub struct PackedLights {
    pub lighting: Lighting,
    pub lights: Buffer,
    pub lamps: Buffer,
    pub tree: Buffer,
    /// Each with the end of its run.
    pub sources: Arc<[(u32, LightSource)]>,
    pub features: Features,
}

impl PackedLights {
    /// For `SLOT_LIGHT_INSTANCES`.
    pub fn instances(&self, places: &[Place], scene: &Scene) -> io::Result<Buffer> {
        let mut placements = vec![0; scene.instances.len()];
        places.iter().for_each(|place| placements[place.instance] = place.placement);
        let mut instances = Vec::new();
        for &(end, source) in self.sources.iter() {
            let placement = if let LightSource::Instance(instance) = source { placements[instance] } else { 0 };
            instances.resize(end as usize, placement);
        }
        Buffer::new(&instances)
    }
}

/// Spares the tree while other things move. The key also says whether there is an environment map.
pub type LightsMemo = Memo<(LightsIdentity, bool), PackedLights>;
pub type LightsIdentity = (blake3::Hash, Vec<(u32, LightSource)>, Features);

/// An emitting mesh, in the world.
pub struct MeshLight<'a> {
    pub instance: usize,
    pub piece: Piece<'a>,
    /// As `Light::shading`, for its first triangle.
    pub shading: u32,
    /// Whether its transform is applied by an instance, which leaves the order of its corners as it was.
    pub instanced: bool,
    pub radiance: f32,
    pub double_sided: bool,
    pub track: Option<MotionTrack<'a>>,
}

impl LightList {
    /// `shaders` has the place in `SLOT_PROGRAMS` of each light's graph, or `NONE`.
    pub fn new(scene: &Scene, tracks: &MotionTracks, shaders: &[u32], links: &LinkTable) -> Self {
        let (mut list, punctual, visibility) = (Self::default(), &scene.lights, &scene.light_visibility);
        let flags = |index: usize, size: f32| {
            let LightVisibility { is_shown, hidden_from } = visibility[index];
            rays::kinds(hidden_from) | if is_shown && size > 0.0 { layout::LIGHT_SHOWN } else { 0 }
        };
        for (index, light) in punctual.iter().enumerate() {
            if let scene::Light::Sun { direction, angular_radius, irradiance } = *light
                && irradiance.max_element() > 0.0
            {
                let (b, colour) = (direction.to_array(), irradiance.to_array());
                let c = [0.0, 0.0, 2.0 * libm::sinf(angular_radius / 2.0).powi(2)];
                list.lights.push(Light {
                    kind: layout::LIGHT_SUN,
                    b,
                    c,
                    colour,
                    material: flags(index, c[2]),
                    ..Light::zeroed()
                });
                if let Some(track) = tracks.of_light(index) {
                    list.set_moving(list.lights.len() - 1, track, &[]);
                }
                list.sources.push((list.len(), LightSource::Punctual(index)));
            }
            if let Some(lamp) = light.lamp().filter(|_| light.is_sun()) {
                list.add_lamp(lamp, visibility[index], shaders[index], links);
                list.sources.push((list.len(), LightSource::Punctual(index)));
            }
        }
        list.suns = list.len();
        for (index, light) in punctual.iter().enumerate() {
            let place = list.lights.len();
            match *light {
                scene::Light::Lamp(ref lamp) if !light.is_sun() => {
                    list.add_lamp(lamp, visibility[index], shaders[index], links)
                }
                scene::Light::Sun { .. } | scene::Light::Lamp(_) => {}
                scene::Light::Point { position, radius, intensity } => {
                    list.add_point(position, radius, intensity, Vec3::ZERO, [0.0, 1.0], flags(index, radius))
                }
                scene::Light::Spot { position, radius, direction, intensity, cos_inner, cos_outer } => {
                    let slope = 1.0 / (cos_inner - cos_outer);
                    list.add_point(
                        position,
                        radius,
                        intensity,
                        direction,
                        [slope, -cos_outer * slope],
                        flags(index, radius),
                    );
                }
            }
            if let Some(track) = tracks.of_light(index).filter(|_| place < list.lights.len() && light.lamp().is_none())
            {
                list.set_moving(place, track, &[Vec3::ZERO]);
            }
            list.sources.push((list.len(), LightSource::Punctual(index)));
        }
        list.punctual = list.len();
        if punctual.iter().any(|light| light.lamp().is_none()) {
            list.features |= layout::FEATURE_PUNCTUAL_LIGHTS;
        }
        if list.lights.iter().any(|light| light.c[2] > 0.0) {
            list.features |= layout::FEATURE_SIZED_LIGHTS;
        }
        if list.lights.iter().any(|light| light.material & layout::LIGHT_SHOWN != 0) {
            list.features |= layout::FEATURE_SHOWN_LIGHTS;
        }
        list
    }

    pub fn len(&self) -> u32 {
        self.lights.len() as u32
    }

    fn add_lamp(&mut self, lamp: &Lamp, visibility: LightVisibility, shader: u32, links: &LinkTable) {
        let Some(packed) = lamps::pack(lamp) else { return };
        let hidden_from = rays::kinds(visibility.hidden_from);
        let is_shown = lamps::has_extent(&packed) && (visibility.is_shown || hidden_from & layout::RAY_CAMERA == 0);
        if packed.shape != layout::LAMP_SUN {
            self.emitters.push(lamps::emitter(&packed, self.len(), is_shown));
        }
        let (link, is_found_by_rays) = (links.place_of(lamp.link).into(), (is_shown && visibility.is_shown).into());
        self.lamps.resize(self.lights.len(), Zeroable::zeroed());
        self.lamps.push(layout::Lamp { shader, link, is_found_by_rays, ..packed });
        let material = hidden_from | if is_shown { layout::LIGHT_SHOWN } else { 0 };
        self.lights.push(Light { kind: layout::LIGHT_LAMP, material, colour: packed.intensity, ..Light::zeroed() });
        self.features |= layout::FEATURE_LAMPS;
    }

    fn add_point(
        &mut self,
        position: Vec3,
        radius: f32,
        intensity: Vec3,
        direction: Vec3,
        [slope, offset]: [f32; 2],
        flags: u32,
    ) {
        if intensity.max_element() <= 0.0 {
            return;
        }
        let facing = if offset > 0.0 { Vec3::ZERO } else { direction };
        let power = intensity.element_sum() / 3.0;
        let bounds = Bounds::around([position - radius, position + radius]);
        self.emitters.push(Emitter {
            light: self.len(),
            bounds,
            facing,
            power,
            is_shown: flags & layout::LIGHT_SHOWN != 0,
            beam: 0,
        });
        let [a, b, colour] = [position, direction, intensity].map(Vec3::into);
        self.lights.push(Light {
            kind: layout::LIGHT_POINT,
            a,
            b,
            c: [slope, offset, radius],
            material: flags,
            colour,
            ..Light::zeroed()
        });
    }

    pub fn add_mesh_light(&mut self, emitter: &MeshLight) {
        let swapped = emitter.instanced && mirrors(&emitter.piece.transform);
        let kind = if swapped { layout::LIGHT_MIRRORED_TRIANGLE } else { layout::LIGHT_TRIANGLE };
        let material = emitter.piece.flags();
        let first = self.lights.len();
        for (shading, corners) in (emitter.shading..).zip(emitter.piece.corners().collect::<Vec<_>>()) {
            let twice_area = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
            let facing = if emitter.double_sided { Vec3::ZERO } else { twice_area.normalize_or_zero() };
            let power = emitter.radiance * twice_area.length() / 2.0;
            self.emitters.push(Emitter {
                light: self.len(),
                bounds: Bounds::around(corners),
                facing,
                power,
                is_shown: false,
                beam: 0,
            });
            let [a, b, c] = corners.map(Vec3::into);
            self.lights.push(Light { kind, a, b, c, material, shading, ..Light::zeroed() });
        }
        if let Some(track) = emitter.track {
            // The same numbers as its instance has, so that a shadow ray ends where the surface is.
            let unplaced = if emitter.instanced {
                Piece { transform: Affine3A::IDENTITY, ..emitter.piece }
            } else {
                emitter.piece
            };
            for (index, [a, b, c]) in (first..).zip(unplaced.corners().collect::<Vec<_>>()) {
                let (light, corners) = (&mut self.lights[index], if swapped { [a, c, b] } else { [a, b, c] });
                [light.a, light.b, light.c] = corners.map(Vec3::into);
                self.set_moving(index, track, &corners);
            }
            if let Some(deformation) = emitter.piece.deformation {
                self.set_deforming(first, emitter, track, deformation);
            }
        }
        self.sources.push((self.len(), LightSource::Instance(emitter.instance)));
        self.features |= layout::FEATURE_TRIANGLE_LIGHTS;
    }

    /// Tells the tree where the lights from `first` on go as they deform, and their mean power on the way.
    fn set_deforming(&mut self, first: usize, mesh: &MeshLight, track: MotionTrack, deformation: &Deformation) {
        let emitters = self.emitters[first - self.suns as usize..].par_iter_mut();
        emitters.zip(&mesh.piece.mesh.triangles).with_min_len(1024).for_each(|(emitter, &triangle)| {
            *emitter = Emitter { bounds: Bounds::EMPTY, facing: Vec3::ZERO, power: 0.0, ..*emitter };
            for (at, key) in track.keys.iter().enumerate() {
                let [a, b, c] =
                    deformation.corners_at(triangle, at, track.keys.len()).map(|it| key.transform_point3(it));
                emitter.bounds = emitter.bounds.union(Bounds::around([a, b, c]));
                emitter.power += mesh.radiance * (b - a).cross(c - a).length() / (2 * track.keys.len()) as f32;
            }
        });
    }

    /// Puts a light on a track. The tree must then allow for wherever its `points` go, and for its facing any way.
    fn set_moving(&mut self, light: usize, track: MotionTrack, points: &[Vec3]) {
        self.tracks.resize(light, NONE);
        self.tracks.push(track.first);
        if !points.is_empty() {
            let places = track.keys.iter().flat_map(|key| points.iter().map(|&point| key.transform_point3(point)));
            let emitter = &mut self.emitters[light - self.suns as usize];
            emitter.bounds = Bounds::around(places);
            if emitter.is_shown {
                emitter.bounds = emitter.bounds.grown(Vec3::splat(self.lights[light].c[2]));
            }
            if track.keys.iter().any(|key| key.matrix3 != track.keys[0].matrix3) {
                emitter.facing = Vec3::ZERO;
            }
        }
    }

    /// For `SLOT_LIGHT_TRACKS`.
    pub fn tracks(&self) -> Vec<u32> {
        self.tracks.iter().copied().chain(std::iter::repeat(NONE)).take(self.lights.len()).collect()
    }

    /// All that `pack` depends on. A copy of the lights would double their memory.
    pub fn identity(&self) -> LightsIdentity {
        let mut hasher = blake3::Hasher::new();
        hasher.update(bytemuck::cast_slice(&self.lights)).update(bytemuck::cast_slice(&self.lamps));
        for Emitter { bounds, facing, power, .. } in &self.emitters {
            hasher.update(bytemuck::cast_slice(&[bounds.lower, bounds.upper, facing.extend(*power).to_array()]));
        }
        (hasher.finalize(), self.sources.clone(), self.features)
    }

    pub fn pack(mut self, has_sky_map: bool) -> io::Result<PackedLights> {
        let has_tree = !self.emitters.is_empty();
        let tree = tree::build(self.emitters);
        for (light, trail) in tree.trails {
            self.lights[light as usize].trail = trail;
        }
        let choices = (self.suns + u32::from(has_sky_map) + u32::from(has_tree)).max(1) as f32;
        Ok(PackedLights {
            lighting: Lighting {
                suns: self.suns,
                punctual: self.punctual,
                tree_root: tree.root,
                choices,
                chance: 1.0 / choices,
            },
            lights: Buffer::new(&self.lights)?,
            lamps: Buffer::new(&self.lamps)?,
            tree: Buffer::new(&tree.clusters)?,
            sources: self.sources.into(),
            features: self.features,
        })
    }
}
