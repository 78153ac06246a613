//! One frame of an export as a scene.

use std::collections::HashSet;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::camera::view_among;
use super::images::Images;
use super::instances::Drawn;
use super::lamps::{LampRecord, Placed};
use super::materials::MaterialList;
use super::meshes::Meshes;
use super::motion::Exposure;
use super::shaders::{Compiler, Shaders};
use super::{Looks, objects, quoted, usd, world};
use crate::export::{Application, Frame};
use crate::scene::error::{Context, Result, ensure};
use crate::scene::limits::check_instances;
use crate::scene::model::precision::about;
use crate::scene::settings::{Naming, Settings};
use crate::scene::{Environment, Lamp, Light, LightTraits, Names, Notice, PersistentId, Scene};
use crate::shader::blender::Owner;
use crate::shader::{Attribute, Carrier, Surroundings};

/// What one frame leaves for the next.
#[derive(Default)]
pub struct Caches {
    meshes: Meshes,
    shaders: Shaders,
    images: Images,
}

pub struct Evaluated {
    pub frame: Arc<Frame>,
    pub scene: Scene,
    /// Each is said once.
    pub notices: Vec<Notice>,
    pub drawn: Drawn,
    pub exposure: Exposure,
}

/// The names of a frame's scene, but for its lights.
pub fn names_of(frame: &Frame, materials: &MaterialList, settings: &Settings) -> Names {
    let naming = settings.shot.files.first().map_or(&Naming::AsInFile, |file| &file.naming);
    let objects = frame.objects.iter().map(|object| naming.of(&object.name)).collect();
    Names { objects, materials: materials.names(), lights: Vec::new() }
}

impl Evaluated {
    pub fn new(
        frame: Arc<Frame>,
        version: [u32; 2],
        settings: &Settings,
        origin: DVec3,
        caches: &mut Caches,
    ) -> Result<Evaluated> {
        check_instances(frame.instances.count.saturating_add(frame.lamps.count))?;
        let mut notices: Vec<_> = frame.notices.iter().map(Notice::from).collect();
        let (list, mut compiler) = (MaterialList::of(&frame)?, caches.shaders.compiler(&frame, version));
        let looks = Looks { settings, first_image: frame.images.len() };
        let materials = list.compile(&mut compiler, &looks, origin.as_vec3())?;
        let rows = frame.read_instances(&frame.instances)?;
        let drawn = Drawn::new(&frame, (&list, &materials), &rows, settings, &mut caches.meshes)?;
        notices.extend(drawn.notices(&frame, &list, &materials));

        let read = materials.iter().flat_map(|material| &material.shader).flat_map(|shader| shader.attributes());
        let read: HashSet<_> =
            read.filter_map(|it| if let Attribute::Object(name) = it { Some(name) } else { None }).collect();
        let (mut objects, pairs) =
            objects::of_table(&frame, &frame.instances, &rows, &settings.light_groups, Some(&read))?;
        let instances = drawn.place((&frame, &list), &rows, (&objects.copies, &pairs), origin, &mut notices)?;
        objects.sky_group = frame.world.as_ref().and_then(|it| objects::light_group(&it.data, &settings.light_groups));
        objects.sky_traits.is_hidden_from_volumes =
            frame.world.as_ref().is_some_and(|it| it.data.flag("cycles_visibility.scatter") == Some(false));

        let (camera, lens, of_camera) = view_among(&frame, &frame.cameras, settings, origin)?;
        notices.extend(of_camera);
        let mut scene = Scene {
            origin,
            meshes: drawn.pieces().map(|(_, piece)| piece.mesh.clone()).collect(),
            images: Vec::new(),
            materials,
            instances,
            objects,
            lights: Vec::new(),
            light_ids: Vec::new(),
            light_visibility: Vec::new(),
            environment: Environment::uniform(Vec3::ZERO),
            camera,
            lens,
            names: Arc::new(names_of(&frame, &list, settings)),
        };
        let portals = add_lamps(&mut scene, &frame, settings, &mut compiler)?;
        scene.environment = environment(&frame, &mut compiler, origin, portals)?;
        scene.environment.fast_gi = world::fast_gi(&frame, &mut notices);
        notices.append(&mut compiler.notices);
        let last = compiler.images.last().map(|&index| index as usize);
        ensure!(last.is_none_or(|it| it < frame.images.len()), "a node uses an image that is not there; export again");
        scene.images = caches.images.load(&frame, &compiler.images, &mut notices)?;
        scene.images.extend(looks.images());

        let exposure = Exposure::new(&frame, &drawn, &mut scene, settings, &mut notices)?;
        let mut said = HashSet::new();
        notices.retain(|notice| said.insert(notice.clone()));
        Ok(Evaluated { frame: Arc::clone(&frame), scene, notices, drawn, exposure })
    }
}

fn environment(frame: &Frame, compiler: &mut Compiler, origin: DVec3, portals: Vec<Lamp>) -> Result<Environment> {
    let Some(record) = &frame.world else { return Ok(Environment::uniform(Vec3::ZERO)) };
    let surroundings = Surroundings { carrier: Carrier::Sky, origin: origin.as_vec3(), ..Surroundings::default() };
    if frame.application == Application::Usd {
        return usd::domes::environment((frame, record), surroundings, portals, compiler);
    }
    let shader = record.tree.as_ref().map(|tree| compiler.compile(record, tree, Owner::World, surroundings));
    world::environment(record, shader.transpose()?, portals).at(|| format!("world {}", quoted(&record.name)))
}

/// A lamp's shader is compiled for each copy, with that copy's place and properties as constants. It gives the portals.
fn add_lamps(scene: &mut Scene, frame: &Frame, settings: &Settings, compiler: &mut Compiler) -> Result<Vec<Lamp>> {
    let mut portals = Vec::new();
    let rows = frame.read_instances(&frame.lamps)?;
    let (copies, pairs) = objects::of_table(frame, &frame.lamps, &rows, &settings.light_groups, None)?;
    for (copy, row) in rows.iter().enumerate() {
        let Some(light) = frame.prototypes[row.prototype].light else { continue };
        let (record, kind) = (&frame.lights[light], copies.copies[copy] as usize);
        let (pair, traits, origin) = (pairs[kind], &copies.traits[kind], scene.origin.as_vec3());
        let (hidden_from, link) = (pair.hidden_from(), traits.links.own);
        let placed = if frame.application == Application::Usd {
            usd::lamps::placed(record, (row.matrix, scene.origin), (hidden_from, link), compiler)
        } else {
            let own = copies.columns.iter().map(|(name, column)| (name.clone(), column[copy]));
            let properties = traits.properties.iter().cloned().chain(own).collect();
            let surroundings =
                Surroundings { carrier: Carrier::Lamp(row.matrix), origin, properties, ..Surroundings::default() };
            let shader = record.tree.as_ref().map(|tree| compiler.compile(record, tree, Owner::Light, surroundings));
            let (shader, data) = (shader.transpose()?, LampRecord::read(record)?);
            compiler.notices.extend(data.notices(&pair.own.name, shader.as_deref()));
            data.placed(about(row.matrix.as_daffine3(), scene.origin), shader, hidden_from, link)
        };
        match placed.at(|| format!("light {}", quoted(&pair.own.name)))? {
            Placed::Portal(portal) => portals.push(portal),
            Placed::Lamp(lamp, visibility) => {
                scene.lights.push(Light::Lamp(Box::new(lamp)));
                scene.light_visibility.push(visibility);
                scene.light_ids.push(PersistentId(copy as u64));
                scene.objects.lamp_groups.push(traits.light_group);
                let (is_synthetic, is_hidden_from_volumes) = (!traits.is_catcher, traits.is_hidden_from_volumes);
                scene.objects.lamp_traits.push(LightTraits { is_synthetic, is_hidden_from_volumes });
                Arc::make_mut(&mut scene.names).lights.push(pair.own.name.clone());
            }
        }
    }
    Ok(portals)
}
