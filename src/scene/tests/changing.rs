//! A source whose topology, instances, lights, materials, images, environment and names change on every frame.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec2, Vec3};

use super::Folder;
use crate::job::Job;
use crate::scene::error::{Result, ensure};
use crate::scene::model::Bounds;
use crate::scene::source::{Inputs, SceneSource, Summary};
use crate::scene::staging::LoadedEnvironment;
use crate::scene::*;

pub const MOVER: PersistentId = PersistentId(1);

/// Frame N lasts from N seconds to N + 1. It makes every value afresh, as a reader of an export may.
///
/// A wall is static. All else rises a quarter of a unit a second: a mover, a fluid whose mesh changes, sparks N and
/// N + 1, and N % 3 lamps.
#[derive(Clone)]
pub struct Changing {
    /// Whether odd frames have their meshes, instances and lights in reverse.
    pub shuffles: bool,
    /// The time that every frame shows, but for `edit`.
    pub frozen_at: Option<f64>,
    /// Given each scene and its frame.
    pub edit: fn(&mut Scene, u32),
    pub fails_at: Option<u32>,
    pub summary: Summary,
}

/// The job has these keys, and its frame N is at N seconds.
pub fn stage(source: Changing, keys: &str) -> (Job, StagedScene) {
    let manifest = format!("scene: unread.gltf\nfps: 1\nresolution: 16x12\nguiding: false\n{keys}");
    let job = Folder::new().write("unread.gltf", "").job(&manifest).unwrap();
    let environment = job.environment.as_ref().map(|it| LoadedEnvironment::read(it).unwrap());
    let staged = StagedScene::new(Box::new(source), job.scene_settings(), environment).unwrap();
    (job, staged)
}

fn hash_of(value: &impl std::fmt::Debug) -> blake3::Hash {
    blake3::hash(format!("{value:?}").as_bytes())
}

fn by_content<T: std::fmt::Debug>(value: T) -> Shared<T> {
    Shared::with_id(ContentId(hash_of(&value).into()), value)
}

fn names(sparks: impl Iterator<Item = u32>, materials: u32, lamps: u32) -> Names {
    let objects = ["Wall", "Mover", "Fluid"].map(String::from).into_iter();
    Names {
        objects: objects.chain(sparks.map(|number| format!("Spark {number}"))).collect(),
        materials: (0..materials).map(|number| format!("Material {number}")).collect(),
        lights: (0..lamps).map(|number| format!("Lamp {number}")).collect(),
    }
}

impl Default for Changing {
    fn default() -> Self {
        let names = names(0..9, 5, 2);
        let summary = Summary {
            dependencies: Vec::new(),
            notices: Vec::new(),
            import_features: Default::default(),
            cameras: vec!["Main".into()],
            up: Default::default(),
            is_authored: false,
            glowing_objects: names.objects.iter().map(|name| name.starts_with("Spark")).collect(),
            glowing_materials: vec![false, true, false, false, false],
            names: Arc::new(names),
            has_light: true,
            has_environment: true,
            bounds: Bounds { min: Vec3::splat(-4.0), max: Vec3::splat(4.0) },
            model_bounds: None,
            origin: DVec3::ZERO,
            is_far: false,
            camera_travel: 0.0,
            deforms: false,
            spin: Default::default(),
            has_fixed_materials: false,
            start: 0.0,
        };
        Self { shuffles: false, frozen_at: None, edit: |_, _| {}, fails_at: None, summary }
    }
}

impl Changing {
    pub fn spark(number: u32) -> PersistentId {
        PersistentId(100 + u64::from(number))
    }

    /// A unit square that leans by `lean` / 100, in so many columns of two triangles, cut along either diagonal.
    pub fn strip(columns: u32, lean: f32, is_cut_across: bool) -> SharedMesh {
        let uvs: Vec<_> =
            (0..2 * columns + 2).map(|at| Vec2::new((at / 2) as f32 / columns as f32, (at % 2) as f32)).collect();
        let column = if is_cut_across { [[0, 2, 3], [0, 3, 1]] } else { [[0, 2, 1], [1, 2, 3]] };
        let mesh = Mesh {
            positions: uvs.iter().map(|uv| uv.extend(uv.y * lean / 100.0)).collect(),
            triangles: (0..columns).flat_map(|at| column.map(|corners| corners.map(|it| it + 2 * at))).collect(),
            uvs: [uvs, Vec::new()],
            ..Mesh::default()
        };
        SharedMesh::new(by_content(mesh)).unwrap()
    }

    fn unedited(seconds: f64) -> Scene {
        let (frame, height) = (seconds as u32, seconds as f32 / 4.0);
        let at = |x: f32, z: f32| Affine3A::from_translation(Vec3::new(x, height, z));
        let instance = |id, mesh, material, object, transform, variability| Instance {
            hidden_from: crate::scene::RayKinds::NONE,
            id,
            mesh,
            deformed: None,
            material,
            transform,
            object,
            copy: Instance::NO_COPY,
            variability,
        };
        let wall = Affine3A::from_translation(Vec3::new(-4.0, -4.0, -1.0)) * Affine3A::from_scale(Vec3::splat(8.0));
        let mut instances = vec![
            instance(PersistentId(0), 0, 0, 0, wall, Variability::Static),
            instance(MOVER, 1, 0, 1, at(-2.2, 0.0), Variability::Animated),
            instance(PersistentId(2), 2, 2 + frame % 3, 2, at(-1.1, 0.0), Variability::Transient),
        ];
        instances.extend((frame..frame + 2).zip(3..).map(|(number, object)| {
            instance(Self::spark(number), 3, 1, object, at((number % 2) as f32 * 1.1, 0.0), Variability::Transient)
        }));

        let textured = |image| Material { base_color_texture: Some(Texture::new(image)), ..Material::plain("") };
        let emissive = Vec3::splat((frame % 2) as f32);
        let mut materials =
            vec![textured(0), Material { emissive, emissive_texture: Some(Texture::new(1)), ..textured(1) }];
        materials.resize(3 + frame as usize % 3, Material { roughness: 0.1 * (frame % 9) as f32, ..textured(1) });
        let image = |red| {
            by_content(Image::Single(crate::scene::Bitmap::new(2, 1, 3, Texels::U8(vec![red, 200, 9, 255, 255, 255]))))
        };
        let lamp =
            |x: u32| Light::Point { position: Vec3::new(x as f32, height, 2.0), radius: 0.0, intensity: Vec3::ONE };
        let map = || by_content(EnvironmentMap { width: 2, height: 1, texels: vec![Vec3::ONE, Vec3::X] });
        Scene {
            light_visibility: vec![Default::default(); frame as usize % 3],
            origin: DVec3::ZERO,
            meshes: [20, 1, 2 + frame % 4, 7].map(|columns| Self::strip(columns, 0.0, false)).into(),
            images: vec![image(255), image((frame / 2) as u8)],
            names: Arc::new(names(frame..frame + 2, materials.len() as u32, frame % 3)),
            materials,
            instances,
            objects: Default::default(),
            lights: (0..frame % 3).map(lamp).collect(),
            light_ids: (0..frame % 3).map(|number| PersistentId(number.into())).collect(),
            environment: Environment { map: (frame % 2 == 0).then(map), ..Environment::uniform(Vec3::ONE) },
            camera: Camera::aimed(Vec3::new(0.0, 1.0, 4.0), Vec3::NEG_Z, Vec3::Y, Projection::perspective(1.0)),
            lens: None,
        }
    }
}

impl SceneSource for Changing {
    fn summary(&self) -> &Summary {
        &self.summary
    }

    fn metadata_at(&self, seconds: f64) -> Result<FrameMetadata> {
        let scene = self.scene_at(seconds, DVec3::ZERO)?;
        let inputs = Arc::new(Inputs { evaluated: Some(hash_of(&scene)), ..Inputs::default() });
        Ok(FrameMetadata {
            inputs,
            names: scene.names,
            origin: scene.origin,
            camera: Arc::new(move |_| scene.camera),
            view: None,
        })
    }

    fn scene_at(&self, seconds: f64, origin: DVec3) -> Result<Scene> {
        assert_eq!(origin, DVec3::ZERO);
        let frame = seconds as u32;
        ensure!(self.fails_at != Some(frame), "frame {frame} is lost");
        let mut scene = Self::unedited(self.frozen_at.unwrap_or(seconds));
        (self.edit)(&mut scene, frame);
        if self.shuffles && frame % 2 == 1 {
            scene.meshes.reverse();
            scene.instances.reverse();
            scene.instances.iter_mut().for_each(|it| it.mesh = scene.meshes.len() as u32 - 1 - it.mesh);
            scene.lights.reverse();
            scene.light_ids.reverse();
            Arc::make_mut(&mut scene.names).lights.reverse();
        }
        Ok(scene)
    }
}

#[test]
fn staging_follows_the_lists_of_each_frame() {
    let keys = "ground: true\nlights: {type: sun, name: Sun}\nholdouts: [Spark 3, ground]\nenvironment: {intensity: 2}\n\
                camera: {position: [0, 0, 9]}\nlight_groups: {name: a, lights: [Lamp 1, Sun]}\ndepth_of_field: {focus: Fluid}";
    let (_, staged) = stage(Changing::default(), keys);
    for (frame, holdouts, groups) in [(1, &[5][..], &[1, 0][..]), (2, &[4, 5], &[1, 0, 0]), (3, &[3, 5], &[0])] {
        let (scene, metadata) = (staged.at(frame.into()), staged.metadata_at(frame.into()).unwrap());
        assert_eq!((&metadata.names, (metadata.camera)(metadata.origin)), (&scene.names, scene.camera));
        let (tags, ground) = (staged.tags(&scene.names), scene.instances.last().unwrap());
        assert_eq!((0..6).filter(|&object| tags.holdouts[object]).collect::<Vec<_>>(), holdouts, "frame {frame}");
        assert_eq!(tags.light_groups, groups, "frame {frame}");
        assert_eq!(
            [&scene.names.objects[ground.object as usize], &scene.materials[ground.material as usize].name],
            ["ground"; 2]
        );
        assert_eq!((scene.environment, scene.lens.unwrap().focus), (Environment::uniform(Vec3::splat(2.0)), 9.0));
    }
}
