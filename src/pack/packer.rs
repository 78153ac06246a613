//! Packing frame after frame, reusing whatever has not changed.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Zeroable;

use super::fingerprint::{filter_code, sampler_seed};
use super::geometry::arrangement::Arrangement;
use super::geometry::meshes::GeometrySet;
use super::lights::list::LightsMemo;
use super::lights::sky::{self, PackedSky};
use super::materials::surfaces::{MaterialTraits, Materials};
use super::materials::textures::Textures;
use super::memo::Memo;
use super::world::{GeometryFlags, World, WorldBuilder};
use super::{Buffer, Pack, camera, guiding, passes};
use crate::job::Job;
use crate::kernel::layout::{self, Frame};
use crate::scene::{Instance, Light, Scene, Tracks};

struct Memos {
    images: Memo<(), Arc<(Textures, PackedSky)>>,
    rigid: Memo<(Arrangement, Vec<GeometryFlags>), GeometrySet>,
    lights: LightsMemo,
    world: Memo<WorldKey, World>,
}

type WorldKey = (Vec<Instance>, Vec<Light>, Vec<MaterialTraits>, Tracks);

pub struct Packer {
    scene: Arc<Scene>,
    job: Job,
    memos: Mutex<Memos>,
}

impl Packer {
    /// Does no work until the first frame is packed.
    pub fn new(scene: Arc<Scene>, job: &Job) -> Self {
        let memos = Memos { images: Memo::new(), rigid: Memo::new(), lights: Memo::new(), world: Memo::new() };
        Self { scene, job: job.clone(), memos: Mutex::new(memos) }
    }

    /// Fails only for want of shared memory or descriptors. It uses rayon, so call it from outside rayon's threads.
    pub fn pack(&self, frame: u32) -> io::Result<Pack> {
        let (scene, job) = (&*self.scene, &self.job);
        let pose = scene.pose(job.seconds(frame));
        let sweep = scene.sweep(job.seconds(frame), &pose);
        let memos = &mut *self.memos.lock().unwrap_or_else(PoisonError::into_inner);
        let (textures, sky) = &*memos.images.get((), || {
            let (textures, sky) = rayon::join(|| Textures::new(&scene.images), || sky::pack(&scene.environment));
            Ok(Arc::new((textures?, sky?)))
        })?;
        let has_sky_map = sky.sky.width > 0;
        let materials = Materials::new(&pose.materials, textures)?;
        let traits = &materials.traits;
        let tracks = &sweep.tracks;
        let world =
            memos.world.get((pose.instances.clone(), pose.lights.clone(), traits.clone(), tracks.clone()), || {
                let (arrangement, flags) = (Arrangement::of(scene, &pose), GeometryFlags::all(&pose, traits));
                let builder =
                    WorldBuilder { scene, pose: &pose, tracks, arrangement: &arrangement, flags: &flags, traits };
                let rigid = memos.rigid.get((arrangement.clone(), flags.clone()), || builder.rigid_set())?;
                builder.world(rigid, has_sky_map, &mut memos.lights)
            })?;

        let mut buffers = std::array::from_fn(|_| Buffer::empty());
        let mut fill = |slot: u32, buffer: &Buffer| buffers[slot as usize] = buffer.clone();
        let geometry_slots = [layout::SLOT_NODES, layout::SLOT_TRIANGLES, layout::SLOT_SHADING, layout::SLOT_EXTRAS];
        for (index, slot) in geometry_slots.into_iter().enumerate() {
            fill(slot + layout::RIGID_SET, &world.rigid.buffers[index]);
            fill(slot + layout::DEFORMED_SET, &world.deformed.buffers[index]);
        }
        fill(layout::SLOT_INSTANCE_NODES, &world.instance_nodes);
        fill(layout::SLOT_INSTANCES, &world.instances);
        fill(layout::SLOT_MATERIALS, &materials.materials);
        fill(layout::SLOT_TEXTURES, &materials.textures);
        fill(layout::SLOT_TEXELS, &textures.texels);
        fill(layout::SLOT_TABLES, &textures.tables);
        fill(layout::SLOT_LIGHTS, &world.lights.lights);
        fill(layout::SLOT_LIGHT_TREE, &world.lights.tree);
        fill(layout::SLOT_SKY, &sky.texels);
        fill(layout::SLOT_SKY_CDF, &sky.tables);
        let cameras: Vec<_> = sweep.cameras.iter().map(|camera| camera::pack(camera, job.resolution)).collect();
        fill(layout::SLOT_CAMERAS, &Buffer::new(&cameras)?);
        let track_slots = [layout::SLOT_TRACK_KEYS, layout::SLOT_INSTANCE_TRACKS, layout::SLOT_LIGHT_TRACKS];
        track_slots.into_iter().zip(&world.tracks).for_each(|(slot, buffer)| fill(slot, buffer));
        let camera_features = layout::Features::from(pose.lens.is_some()) * layout::FEATURE_LENS
            + layout::Features::from(!cameras.is_empty()) * layout::FEATURE_CAMERA_MOTION;

        let (number, (passes, pass_features)) = (frame, passes::settings(job));
        let frame = Frame {
            camera: camera::pack(&pose.camera, job.resolution),
            lens: pose.lens.map_or(Zeroable::zeroed(), camera::pack_lens),
            shutter: job.motion_blur.map_or(Zeroable::zeroed(), camera::pack_shutter),
            sky: sky.sky,
            lighting: world.lights.lighting,
            guiding: Zeroable::zeroed(),
            passes,
            width: job.resolution.width,
            height: job.resolution.height,
            seed: sampler_seed(job, frame),
            max_bounces: job.max_bounces,
            unused: Default::default(),
            filter: filter_code(job.filter),
            features: world.features
                | pass_features
                | camera_features
                | materials.features
                | if has_sky_map { layout::FEATURE_SKY_MAP } else { 0 },
        };
        let mut pack = Pack { frame, buffers };
        if let Some(plan) = (job.guiding && job.max_bounces > 0).then(|| guiding::plan(&pack)).flatten() {
            pack.frame.guiding = plan;
            pack.frame.features |= layout::FEATURE_GUIDING;
        }
        passes::add_tables(&mut pack, scene, &pose, &world, job, number)?;
        Ok(pack)
    }
}
