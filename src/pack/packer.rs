//! Packing frame after frame, reusing whatever has not changed.

use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Zeroable;

use super::displacement::Displacer;
use super::geometry::objects::ObjectPacker;
use super::lights::links::LinkTable;
use super::lights::list::LightList;
use super::lights::refit::Refitter;
use super::lights::sky::{self, SkyMemo};
use super::lights::world::WorldMemo;
use super::lights::{self, graphs};
use super::materials::surfaces::Materials;
use super::materials::textures::Textures;
use super::memo::Memo;
use super::probes::guiding;
use super::volumes::{GridsMemo, MajorantsMemo, VolumeList};
use super::world::WorldPacker;
use super::{Buffer, Pack, camera, passes, rays};
use crate::job::{BounceLimits, Filter, Job};
use crate::kernel::layout::{self, Frame};
use crate::scene::{self, ContentId, Names, StagedScene, Tags};

#[derive(Default)]
struct Memos {
    textures: Memo<Vec<ContentId>, Arc<Textures>>,
    sky: SkyMemo,
    sky_graph: WorldMemo,
    light_tree: Refitter,
    world: WorldPacker,
    objects: ObjectPacker,
    displacer: Displacer,
    grids: GridsMemo,
    majorants: MajorantsMemo,
    tags: Memo<Arc<Names>, Arc<Tags>>,
}

#[derive(Debug, thiserror::Error)]
pub enum PackError {
    /// The source could not give the frame.
    #[error(transparent)]
    Scene(#[from] scene::Error),
    /// A want of shared memory or descriptors.
    #[error(transparent)]
    Memory(#[from] io::Error),
}

pub struct Packer {
    staged: Arc<StagedScene>,
    job: Job,
    memos: Mutex<Memos>,
}

impl Packer {
    /// Does no work until the first frame is packed.
    pub fn new(staged: Arc<StagedScene>, job: &Job) -> Self {
        Self { staged, job: job.clone(), memos: Mutex::default() }
    }

    /// It uses rayon, so call it from outside rayon's threads.
    pub fn pack(&self, frame: i64) -> Result<Pack, PackError> {
        let (staged, job) = (&self.staged.for_frame(frame)?, &self.job);
        let mut scene = staged.scene_at(job.seconds(frame))?;
        let mut motion = staged.motion(&mut scene, job.seconds(frame))?;
        let scene = &scene;
        let memos = &mut *self.memos.lock().unwrap_or_else(PoisonError::into_inner);
        let image_ids = scene.images.iter().map(|image| image.id()).collect();
        let (textures, sky) = rayon::join(
            || memos.textures.get(image_ids, || Textures::new(&scene.images).map(Arc::new)),
            || sky::pack(&scene.environment, rays::has_shadows_of_its_own(scene), job.views.is_some(), &mut memos.sky),
        );
        let (textures, sky) = (textures?, sky?);
        let has_sky_map = sky.sky.width > 0;
        let materials = Materials::new(&scene.materials, &graphs::of(scene), &textures)?;
        let mut shading = Pack {
            frame: Frame { features: materials.features, ..Frame::zeroed() },
            buffers: std::array::from_fn(|_| Buffer::empty()),
        };
        for (slot, buffer) in [
            (layout::SLOT_MATERIALS, &materials.materials),
            (layout::SLOT_PROGRAMS, &materials.programs),
            (layout::SLOT_TEXTURES, &materials.textures),
            (layout::SLOT_TEXELS, &textures.texels),
            (layout::SLOT_TABLES, &textures.tables),
        ] {
            shading.buffers[slot as usize] = buffer.clone();
        }
        // Motion vectors compare it with its neighbours, which are not displaced.
        let (undisplaced, displaced) = (scene, memos.displacer.apply(scene, &mut motion.tracks, &shading)?);
        let scene = displaced.as_ref().unwrap_or(scene);
        let volumes = VolumeList::of(scene, &mut memos.grids)?;
        let (links, ([sky_shader, air_shader], lamp_shaders)) =
            (LinkTable::of(scene), graphs::places(scene, &materials.other_shaders));
        let world = memos.world.pack(
            scene,
            &motion.tracks,
            &materials.traits,
            LightList::new(scene, &motion.tracks, &lamp_shaders, &links),
            has_sky_map,
            job.bounces.transparent.is_some(),
        )?;

        let mut buffers = shading.buffers;
        let mut fill = |slot: u32, buffer: &Buffer| buffers[slot as usize] = buffer.clone();
        let geometry_slots = [layout::SLOT_NODES, layout::SLOT_TRIANGLES, layout::SLOT_SHADING, layout::SLOT_EXTRAS];
        for (index, slot) in geometry_slots.into_iter().enumerate() {
            fill(slot + layout::RIGID_SET, &world.rigid.buffers[index]);
            fill(slot + layout::DEFORMED_SET, &world.deformed.buffers[index]);
        }
        fill(layout::SLOT_KEYED_TRIANGLES, &world.deformed.keys[0]);
        fill(layout::SLOT_VERTEX_KEYS, &world.deformed.keys[1]);
        fill(layout::SLOT_INSTANCE_NODES, &world.instance_nodes);
        fill(layout::SLOT_INSTANCES, &world.instances);
        memos
            .objects
            .pack(scene, &world.places, &links, &volumes)?
            .iter()
            .for_each(|(slot, buffer)| fill(*slot, buffer));
        fill(layout::SLOT_LIGHTS, &world.lights.lights);
        fill(layout::SLOT_LAMPS, &world.lights.lamps);
        fill(layout::SLOT_LIGHT_INSTANCES, &world.light_instances);
        fill(layout::SLOT_LIGHT_TREE, &world.lights.tree);
        fill(layout::SLOT_SKY, &sky.texels);
        fill(layout::SLOT_SKY_CDF, &sky.tables);
        let cameras: Vec<_> = motion.cameras.iter().map(|camera| camera::pack(camera, job.resolution)).collect();
        fill(layout::SLOT_CAMERAS, &Buffer::new(&cameras)?);
        fill(layout::SLOT_SHUTTER_CURVE, &Buffer::new(scene.camera.shutter.curve.as_slice().as_flattened())?);
        let track_slots = [layout::SLOT_TRACK_KEYS, layout::SLOT_INSTANCE_TRACKS, layout::SLOT_LIGHT_TRACKS];
        track_slots.into_iter().zip(&world.tracks).for_each(|(slot, buffer)| fill(slot, buffer));
        let camera_features = camera::features(scene, job, !cameras.is_empty());

        let (number, (passes, pass_features)) = (frame, passes::settings(job));
        let blur = job.motion_blur.zip(staged.steps());
        let frame = Frame {
            camera: camera::pack(&scene.camera, job.resolution),
            clipping: camera::pack_clipping(scene.camera.clipping),
            lens: scene.lens.map_or(Zeroable::zeroed(), camera::pack_lens),
            optics: camera::pack_optics(scene, job),
            shutter: blur.map_or(Zeroable::zeroed(), |(blur, steps)| camera::pack_shutter(blur, steps.of_transforms)),
            sky: sky.sky,
            world: Zeroable::zeroed(),
            lighting: world.lights.lighting,
            glow: world.glow,
            guiding: Zeroable::zeroed(),
            passes,
            path_rules: rays::rules(job.paths),
            volumes: layout::Volumes {
                most_bounces: job.bounces.volume.unwrap_or(BounceLimits::MOST).into(),
                ..Zeroable::zeroed()
            },
            fast_gi: rays::fast_gi(scene.environment.fast_gi),
            width: job.resolution.width,
            height: job.resolution.height,
            seed: sampler_seed(job, frame),
            max_bounces: job.max_bounces,
            most_bounces: rays::most_bounces(job.bounces),
            filter: filter_code(job.filter),
            features: world.features
                | pass_features
                | camera_features
                | rays::features(scene, job.bounces)
                | materials.features
                | links.features()
                | if has_sky_map { layout::FEATURE_SKY_MAP } else { 0 },
        };
        let mut pack = Pack { frame, buffers };
        volumes.add_to(&mut pack, scene, &world.places, air_shader, &mut memos.majorants)?;
        memos.light_tree.refit(&mut pack, scene, &world.lights.sources, links)?;
        lights::world::add(&mut pack, scene, sky_shader, &mut memos.sky_graph)?;
        if let Some(plan) = (job.guiding && job.max_bounces > 0).then(|| guiding::plan(&pack)).flatten() {
            pack.frame.guiding = plan;
            pack.frame.features |= layout::FEATURE_GUIDING;
        }
        let tags = memos.tags.get(Arc::clone(&scene.names), || Ok(Arc::new(staged.tags(&scene.names))))?;
        let neighbours = match job.motion_vector_times(number) {
            Some([before, after]) => Some([
                staged.scene_near(job.seconds(number), before, scene.origin)?,
                staged.scene_near(job.seconds(number), after, scene.origin)?,
            ]),
            None => None,
        };
        passes::add_tables(&mut pack, undisplaced, &world, &tags, neighbours.as_ref())?;
        Ok(pack)
    }
}

/// Each frame of an animation gets its own noise, which a temporal denoiser needs. So does each view.
fn sampler_seed(job: &Job, frame: i64) -> u32 {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&job.seed.to_le_bytes()).update(&job.seconds(frame).to_le_bytes());
    job.views.iter().for_each(|_| _ = hasher.update(&frame.to_le_bytes()));
    let hash = hasher.finalize();
    u32::from_le_bytes(std::array::from_fn(|i| hash.as_bytes()[i]))
}

fn filter_code(filter: Filter) -> u32 {
    match filter {
        Filter::Box => layout::FILTER_BOX,
        Filter::Gaussian => layout::FILTER_GAUSSIAN,
        Filter::BlackmanHarris => layout::FILTER_BLACKMAN_HARRIS,
    }
}
