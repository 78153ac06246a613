//! A frame's volumes: their records, their sparse grids, and the majorants that null scattering goes by.

mod majorants;

use std::collections::HashMap;
use std::io;

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};

use super::geometry::places::Place;
use super::memo::Memo;
use super::{Buffer, Pack, rays};
use crate::kernel::layout::{self, AttributeBinding, Features, NONE, Volume};
use crate::scene::{Bounds, ContentId, Instance, Mesh, Projection, Scene};
use majorants::Lattice;
pub use majorants::MajorantsMemo;

/// A world's volume that varies is followed for this many times the size of the scene, but no further than in Cycles.
const REACH_IN_SCENES: f32 = 16.0;
const MOST_REACH: f32 = 1e4;

/// The grids' buffer, and the place of each in it.
pub type GridsMemo = Memo<Vec<ContentId>, (Buffer, HashMap<ContentId, u32>)>;

/// The instances that hold a volume. The default has none.
#[derive(Default)]
pub struct VolumeList {
    /// In order. The place of each in `SLOT_VOLUMES` is one more than its place here.
    instances: Vec<usize>,
    grids: Option<Buffer>,
    grid_places: HashMap<ContentId, u32>,
}

impl VolumeList {
    pub fn of(scene: &Scene, memo: &mut GridsMemo) -> io::Result<VolumeList> {
        let holds =
            |it: &Instance| scene.materials[it.material as usize].has_volume() && it.geometry(scene).round.is_none();
        let instances: Vec<_> = (0..scene.instances.len()).filter(|&index| holds(&scene.instances[index])).collect();
        if instances.len() >> layout::VOLUME_BITS != 0 {
            let most = (1 << layout::VOLUME_BITS) - 1;
            return Err(io::Error::other(format!(
                "{} objects hold a volume, and at most {most} may; join some",
                instances.len()
            )));
        }
        let interiors = instances.iter().flat_map(|&index| &scene.instances[index].geometry(scene).interior);
        let mut grids: Vec<_> = interiors.flat_map(|interior| &interior.grids).map(|(_, grid)| grid).collect();
        let mut seen = std::collections::HashSet::new();
        grids.retain(|grid| seen.insert(grid.id()));
        let (buffer, grid_places) = memo.get(grids.iter().map(|grid| grid.id()).collect(), || {
            let (packed, mut end): (Vec<_>, _) = (grids.iter().map(|grid| grid.pack()).collect(), 0);
            let starts = packed.iter().map(|words| u32::try_from((end, end += words.len()).0));
            let too_large = |_| io::Error::other("the frame's grids come to over 16 GiB; lower their resolution");
            let starts: Vec<_> = starts.collect::<Result<_, _>>().map_err(too_large)?;
            Ok((Buffer::joined(&packed)?, grids.iter().map(|grid| grid.id()).zip(starts).collect()))
        })?;
        Ok(VolumeList { instances, grids: (!grids.is_empty()).then_some(buffer), grid_places })
    }

    /// Its place in `SLOT_VOLUMES`, or 0 if it holds none.
    pub fn number_of(&self, instance: usize) -> u32 {
        self.instances.binary_search(&instance).map_or(0, |place| place as u32 + 1)
    }

    pub fn binding(&self, mesh: &Mesh, name: &str) -> AttributeBinding {
        let grid = mesh.interior.iter().flat_map(|interior| &interior.grids).find(|(own, _)| own == name);
        let placed = grid.and_then(|(_, grid)| Some((*self.grid_places.get(&grid.id())?, grid.channels() as u32)));
        placed.map_or(Zeroable::zeroed(), |(first, width)| AttributeBinding { first, width, ..Zeroable::zeroed() })
    }

    /// Gives a pack that has its objects their volumes, and the world's, whose shader has that place.
    pub fn add_to(
        &self,
        pack: &mut Pack,
        scene: &Scene,
        places: &[Place],
        world_shader: u32,
        memo: &mut MajorantsMemo,
    ) -> io::Result<()> {
        let world = scene.environment.volume.as_ref();
        if self.instances.is_empty() && world.is_none() {
            return Ok(());
        }
        let blank = Volume { first_cell: NONE, density: 1.0, masks: [NONE; _], ..Zeroable::zeroed() };
        let mut records = vec![Volume { shader: world_shader, ..blank }; self.instances.len() + 1];
        let mut lattices = Vec::new();
        if let Some(world) = world {
            let bounds = bounds_with_camera(scene);
            let reach = (bounds.min.distance(bounds.max).max(1.0) * REACH_IN_SCENES).min(MOST_REACH);
            (pack.frame.volumes.has_world, pack.frame.volumes.reach) = (1, reach);
            lattices.extend(world.has_varying_volume().then_some(Lattice {
                number: 0,
                bounds,
                to_world: Affine3A::IDENTITY,
                interior: None,
            }));
        }
        let materials: &[layout::Material] = pack.buffers[layout::SLOT_MATERIALS as usize].items();
        let mut holds_camera = false;
        for (place, number) in places.iter().map(|it| (it, self.number_of(it.instance))).filter(|it| it.1 > 0) {
            let instance = &scene.instances[place.instance];
            let (mesh, shader) =
                (&scene.meshes[instance.mesh as usize], &scene.materials[instance.material as usize].shader);
            let interior = mesh.interior.as_ref();
            // Without masks, the grids' own zeros say where it is empty.
            let masked = interior.filter(|it| it.grids.len() <= layout::MOST_MASKS as usize);
            let mut masks = masked.iter().flat_map(|it| &it.grids).map(|(_, grid)| self.grid_places[&grid.id()]);
            let is_scaled = interior.is_some_and(|it| it.is_in_object_space);
            records[number as usize] = Volume {
                shader: materials[instance.material as usize].shader,
                instance: place.placement,
                set: place.set,
                primitive: place.first_primitive,
                density: if is_scaled {
                    instance.transform.transform_vector3(Vec3::ONE.normalize()).length_recip()
                } else {
                    1.0
                },
                hidden_from: rays::kinds(instance.hidden_from),
                masks: std::array::from_fn(|_| masks.next().unwrap_or(NONE)),
                ..blank
            };
            holds_camera |= may_hold_camera(scene, instance, mesh.bounds);
            if interior.is_some() || shader.as_ref().is_some_and(|shader| shader.has_varying_volume()) {
                lattices.push(Lattice { number, bounds: mesh.bounds, to_world: instance.transform, interior });
            }
        }
        pack.frame.features |= (layout::FEATURE_VOLUMES | layout::FEATURE_TRANSPARENT_SURFACES)
            + Features::from(!lattices.is_empty()) * layout::FEATURE_VARYING_VOLUMES
            + Features::from(self.grids.is_some()) * layout::FEATURE_GRIDS
            + Features::from(holds_camera) * layout::FEATURE_CAMERA_IN_VOLUME;
        pack.buffers[layout::SLOT_GRIDS as usize] = self.grids.clone().unwrap_or_else(Buffer::empty);
        majorants::add(pack, records, &lattices, memo)
    }
}

fn bounds_with_camera(scene: &Scene) -> Bounds {
    let corners = scene.instances.iter().flat_map(|it| scene.meshes[it.mesh as usize].bounds.corners(it.transform));
    let around = Bounds::of(corners.chain([scene.camera.position])).expect("there is a camera");
    // An endless floor would leave the lattice too coarse to tell anything.
    let near = Vec3::splat(MOST_REACH / REACH_IN_SCENES);
    Bounds {
        min: around.min.max(scene.camera.position - near) - 1.0,
        max: around.max.min(scene.camera.position + near) + 1.0,
    }
}

/// Whether some camera ray may start inside the box round an instance. It errs towards yes.
fn may_hold_camera(scene: &Scene, instance: &Instance, own: Bounds) -> bool {
    let (camera, Some(Bounds { min, max })) = (&scene.camera, Bounds::of(own.corners(instance.transform))) else {
        return false;
    };
    if matches!(camera.projection, Projection::Orthographic { .. }) {
        let depths = own.corners(instance.transform).map(|corner| (corner - camera.position).dot(camera.forward));
        return depths.fold(f32::MAX, f32::min) <= camera.clipping.near * 1.01;
    }
    // For the corners of the near plane, the lens, and what moves while the shutter is open.
    let room = 4.0 * camera.clipping.near + scene.lens.map_or(0.0, |lens| lens.radius) + 0.1 * min.distance(max);
    camera.position.clamp(min, max).distance(camera.position) <= room
}
