//! What the kernels need for a job's passes: where each channel goes, and what is known of each part and light.

use std::collections::HashMap;
use std::io;

use bytemuck::Zeroable;
use glam::Vec3;
use rayon::prelude::*;

use super::motion;
use crate::film::{BLOCK_WORDS, Channel, ids};
use crate::job::Job;
use crate::kernel::layout::{self, NONE, Part, Passes};
use crate::pack::geometry::places::Place;
use crate::pack::lights::list::LightSource;
use crate::pack::world::World;
use crate::pack::{Buffer, Pack};
use crate::scene::{Instance, LightTraits, Mesh, Scene, Tags};

/// The part of a frame that depends on the job alone, and the features that go with it.
pub fn settings(job: &Job) -> (Passes, layout::Features) {
    let (channels, settings) = (job.channels(), &job.compositing);
    let start = |channel| if channels.has(channel) { channels.place(channel).start as u32 } else { 0 };
    let id_blocks = channels.place(Channel::ObjectIds).len().max(channels.place(Channel::MaterialIds).len());
    let mist = channels.has(Channel::Mist).then_some(settings.mist);
    let passes = Passes {
        blocks: channels.blocks() as u32,
        colour_blocks: channels.place(Channel::Half).start as u32,
        direct: start(Channel::Direct),
        first_light_group: start(Channel::LightGroups),
        albedo: start(Channel::Albedo),
        normal: start(Channel::Normal),
        denoising_albedo: start(Channel::DenoisingAlbedo),
        denoising_normal: start(Channel::DenoisingNormal),
        half: start(Channel::Half),
        clear: start(Channel::Clear),
        centre: start(Channel::Centre),
        motion: start(Channel::Motion),
        object_ids: start(Channel::ObjectIds),
        material_ids: start(Channel::MaterialIds),
        id_slots: (id_blocks * BLOCK_WORDS) as u32,
        parts: 0,
        sky_group: settings.environment_group() as u16,
        has_transparent_sky: settings.transparent.into(),
        alpha_threshold: if job.has_centre_passes() { settings.alpha_threshold } else { 0.0 },
        clamp: settings.clamp.unwrap_or(0.0),
        negative: start(Channel::Negative),
        first_catcher: start(Channel::Catcher),
        direct_lobes: Channel::DIRECT.map(start),
        indirect_lobes: Channel::INDIRECT.map(start),
        lobe_colours: Channel::COLORS.map(start),
        emission: start(Channel::Emission),
        environment: start(Channel::Environment),
        mist: start(Channel::Mist),
        first_aov: start(Channel::Aovs),
        aovs: settings.aovs.len() as u32,
        mist_start: mist.map_or(0.0, |it| it.start),
        mist_depth: mist.map_or(0.0, |it| it.depth.max(1e-20)),
        mist_power: mist.map_or(0.0, |it| it.power),
        unused: Default::default(),
    };
    assert!(passes.blocks <= layout::MAX_BLOCKS && passes.colour_blocks <= layout::MAX_COLOUR_BLOCKS);
    let by_lobe = channels.place(Channel::DiffuseDirect).start < channels.place(Channel::Aovs).end;
    let features = [
        (by_lobe, layout::FEATURE_LOBE_PASSES | layout::FEATURE_LIGHT_PASSES),
        (passes.first_catcher > 0, layout::FEATURE_SHADOW_CATCHERS | layout::FEATURE_LIGHT_PASSES),
        (passes.blocks > 1, layout::FEATURE_PASSES),
        (passes.direct + passes.first_light_group > 0, layout::FEATURE_LIGHT_PASSES),
        (settings.has_alpha(), layout::FEATURE_FILM_ALPHA),
        (settings.clamp.or(job.paths.clamp_direct).is_some(), layout::FEATURE_CLAMP),
    ];
    (passes, features.iter().filter(|(is_used, _)| *is_used).fold(0, |all, (_, feature)| all | feature))
}

/// Adds the tables that the pack's passes read. `neighbours` are the frames before and after, for motion vectors.
pub fn add_tables(
    pack: &mut Pack,
    scene: &Scene,
    world: &World,
    tags: &Tags,
    neighbours: Option<&[Scene; 2]>,
) -> io::Result<()> {
    let Passes { first_light_group, clear, motion, id_slots, object_ids, material_ids, .. } = pack.frame.passes;
    let has_traits =
        first_light_group > 0 || pack.frame.features & (layout::FEATURE_SHADOW_CATCHERS | layout::FEATURE_VOLUMES) != 0;
    if !has_traits && clear + motion + id_slots == 0 {
        return Ok(());
    }
    // A light belongs to the first group that the settings or its source put it in.
    let first = |tagged: u8, own: Option<u8>| own.map_or(tagged, |own| own.min(tagged));
    let bits_of = |LightTraits { is_synthetic, is_hidden_from_volumes }| {
        (u32::from(is_synthetic) * layout::LIGHT_TRAIT_SYNTHETIC
            + u32::from(is_hidden_from_volumes) * layout::LIGHT_TRAIT_HIDDEN_FROM_VOLUMES) as u8
    };
    let is_catcher = |instance: &Instance| {
        tags.catcher == Some(instance.object as usize)
            || scene.objects.traits_of(instance.copy).is_some_and(|it| it.is_catcher)
    };
    let group_of = |instance: &Instance| {
        let is_added = instance.object as usize >= tags.first_added;
        let traits = LightTraits {
            // The settings' own area lights stand for the set's.
            is_synthetic: !(is_catcher(instance) || (is_added && scene.materials[instance.material as usize].emits())),
            is_hidden_from_volumes: scene.objects.traits_of(instance.copy).is_some_and(|it| it.is_hidden_from_volumes),
        };
        let of_object = tags.object_groups.get(instance.object as usize);
        let tagged = *of_object.min(tags.material_groups.get(instance.material as usize)).unwrap_or(&0);
        first(tagged, scene.objects.traits_of(instance.copy).and_then(|traits| traits.light_group)) | bits_of(traits)
    };
    let is_holdout = |instance: &Instance| {
        tags.holdouts.get(instance.object as usize) == Some(&true)
            || scene.objects.traits_of(instance.copy).is_some_and(|traits| traits.is_holdout)
    };
    let sizes = if id_slots > 0 { apparent_sizes(scene) } else { Vec::new() };
    let objects = entries(
        if object_ids > 0 { &scene.names.objects } else { &[] },
        scene.instances.iter().map(|it| it.object).zip(&sizes),
    );
    let materials = entries(
        if material_ids > 0 { &scene.names.materials } else { &[] },
        scene.instances.iter().map(|it| it.material).zip(&sizes),
    );
    let part = |place: &Place| {
        let instance = &scene.instances[place.instance];
        Part {
            instance: place.placement,
            first_primitive: place.first_primitive,
            light_group: group_of(instance).into(),
            is_holdout: is_holdout(instance).into(),
            object_id: objects.get(instance.object as usize).copied().unwrap_or(0),
            material_id: materials.get(instance.material as usize).copied().unwrap_or(0),
            first_motion: NONE,
            is_catcher: is_catcher(instance).into(),
            ..Part::zeroed()
        }
    };
    let mut parts: Vec<_> = world.places.iter().map(part).collect();
    if let Some(neighbours) = neighbours {
        let transforms = motion::of_frame(scene, neighbours, pack.frame.height, world.places.iter().zip(&mut parts));
        pack.buffers[layout::SLOT_MOTION_TRANSFORMS as usize] = Buffer::new(&transforms)?;
    }
    if has_traits {
        let mut groups = Vec::new();
        for &(end, source) in world.lights.sources.iter() {
            let group = match source {
                LightSource::Punctual(light) => {
                    let tagged = tags.light_groups.get(light).copied().unwrap_or(0);
                    first(tagged, scene.objects.lamp_groups.get(light).copied().flatten())
                        | bits_of(scene.objects.lamp_traits.get(light).copied().unwrap_or_default())
                }
                LightSource::Instance(instance) => group_of(&scene.instances[instance]),
            };
            groups.resize(end as usize, group);
        }
        pack.buffers[layout::SLOT_LIGHT_GROUPS as usize] = Buffer::new(&groups)?;
        pack.frame.passes.sky_group = (first(pack.frame.passes.sky_group as u8, scene.objects.sky_group)
            | bits_of(scene.objects.sky_traits))
        .into();
    }
    pack.buffers[layout::SLOT_PARTS as usize] = Buffer::new(&parts)?;
    pack.frame.passes.parts = parts.len() as u32;
    Ok(())
}

/// For each instance, roughly the solid angle that it would fill if it lay flat before the camera.
fn apparent_sizes(scene: &Scene) -> Vec<f64> {
    let extents: Vec<_> = scene.meshes.par_iter().map(|mesh| centre_and_area(mesh)).collect();
    let size = |instance: &Instance| {
        let (centre, area) = instance.deformed.as_deref().map_or(extents[instance.mesh as usize], centre_and_area);
        let area = area * libm::cbrt(instance.transform.matrix3.determinant().into()).powi(2);
        let offset = instance.transform.transform_point3(centre) - scene.camera.position;
        area / (offset.as_dvec3().length_squared() + area).max(f64::MIN_POSITIVE)
    };
    scene.instances.par_iter().map(size).collect()
}

/// From a few of its triangles.
fn centre_and_area(mesh: &Mesh) -> (Vec3, f64) {
    const MOST_MEASURED: usize = 256;
    let step = mesh.triangles.len().div_ceil(MOST_MEASURED).max(1);
    let measured = mesh.triangles.iter().step_by(step);
    let share = 1.0 / measured.len() as f32;
    measured.fold((Vec3::ZERO, 0.0), |(centre, area), triangle| {
        let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
        let own = match mesh.round.as_ref().map(|round| f64::from(round.radii[triangle[0] as usize])) {
            Some(radius) => 2.0 * radius * (2.0 * radius + f64::from(a.distance(b))),
            None => (b - a).as_dvec3().cross((c - a).as_dvec3()).length() / 2.0,
        };
        (centre + a * share, area + own * step as f64)
    })
}

/// Each name's entry for a list of ids. What looks larger takes precedence, so a crowded pixel loses only specks.
fn entries<'a>(names: &[String], uses: impl Iterator<Item = (u32, &'a f64)>) -> Vec<u64> {
    let ids: Vec<_> = names.par_iter().map(|name| ids::id_of(name)).collect();
    let mut sizes = HashMap::new();
    for (id, size) in uses.filter_map(|(index, size)| Some((ids.get(index as usize)?, size))) {
        *sizes.entry(id).or_insert(0.0) += size;
    }
    let entry = |id: &u32| {
        let highest = f64::from(ids::HIGHEST_PRECEDENCE);
        let precedence = highest + 2.0 * libm::log2(sizes.get(id).copied().unwrap_or(0.0));
        ids::entry(*id, precedence.clamp(0.0, highest) as u8)
    };
    ids.iter().map(entry).collect()
}
