//! What a manifest adds to its files: their places, lights, a ground and a turntable.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{Affine3A, EulerRot, Quat, Vec2, Vec3};

use super::bounds::Bounds;
use super::error::{Result, ensure};
use super::graph::Graph;
use super::hash::ContentHash;
use super::import::Library;
use super::import::surface::Surface;
use super::light::{Lamp, LampKind};
use super::limits::MAX_COORDINATE;
use super::mesh::is_in_reach;
use super::pose::{Prop, Turntable};
use super::{Camera, Instance, Material, Mesh, Projection, Scene};
use crate::job::{Ground, Job, LightKind, SceneFile, ShotLight};

/// From a file's space to the world. It also hashes all that the manifest says of the file.
pub fn placement(file: &SceneFile, hash: &mut ContentHash) -> Affine3A {
    let SceneFile { selection, is_z_up, scale, rotation, position, .. } = file;
    selection.scene.iter().for_each(|name| hash.text("gltf_scene", name));
    selection.clips.iter().flatten().for_each(|name| hash.text("clip", name));
    hash.numbers_unless("no_clip", [f32::from(selection.clips.as_ref().is_some_and(Vec::is_empty))], [0.0]);
    selection.variant.iter().for_each(|name| hash.text("variant", name));
    hash.numbers_unless("z_up", [f32::from(*is_z_up)], [0.0]);
    hash.numbers_unless("scale", *scale, [1.0; 3]);
    hash.numbers_unless("rotation", *rotation, [0.0; 3]);
    hash.numbers_unless("position", *position, [0.0; 3]);

    let z_to_y = Affine3A::from_cols_array_2d(&[[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0], [0.0; 3]]);
    let [x, y, z] = rotation.map(|degrees| (degrees % 360.0).to_radians());
    let rotation = Quat::from_euler(EulerRot::ZYX, z, y, x);
    let placed = Affine3A::from_scale_rotation_translation((*scale).into(), rotation, (*position).into());
    if *is_z_up { placed * z_to_y } else { placed }
}

pub fn lights(lights: &[ShotLight], library: &mut Library) -> Prop {
    let mut graph = Graph::default();
    for light in lights {
        let (kind, shape) = match light.kind {
            LightKind::Sun => ("sun", [0.0; 2]),
            LightKind::Point => ("point", [0.0; 2]),
            LightKind::Spot { angle, blend } => ("spot", [angle, blend]),
            LightKind::Area { size } => ("area", size),
        };
        library.hash.numbers(kind, &[&light.color[..], &light.position, &light.direction, &shape].concat());
        library.hash.numbers_unless("radius", [light.radius], [0.0]);
        add_light(light, &mut graph, library);
    }
    Prop { graph: Arc::new(graph), transform: Affine3A::IDENTITY, is_subject: false }
}

fn add_light(light: &ShotLight, graph: &mut Graph, library: &mut Library) {
    let name = &light.name;
    // An area light's width stays level. One that faces straight up or down has it along X.
    let forward = Vec3::from(light.direction);
    let up = if forward.with_y(0.0).length() < 1e-6 { Vec3::NEG_Z } else { Vec3::Y };
    let Camera { right, up, .. } = Camera::aimed(Vec3::ZERO, forward, up, Projection::perspective(FRAC_PI_2));
    let frame = Affine3A::from_cols(right.into(), up.into(), (-forward).into(), light.position.into());
    let (kind, cone) = match light.kind {
        LightKind::Sun => (LampKind::Sun, [0.0; 2]),
        LightKind::Point => (LampKind::Point, [0.0; 2]),
        LightKind::Spot { angle, blend } => {
            (LampKind::Spot, [1.0 - blend, 1.0].map(|share| share * angle.to_radians() / 2.0))
        }
        LightKind::Area { size } => {
            let black = Material { base_color: Vec3::ZERO, specular: 0.0, ..Material::plain(name) };
            let material = library.add_material(Material { emissive: light.color.into(), ..black });
            let mesh = rectangle(Vec3::ZERO, Vec3::NEG_X * size[0], Vec3::Y * size[1]);
            let mesh = library.add_sound_mesh(Surface::rigid(mesh));
            return graph.add_object(name, frame, mesh.map(|mesh| (mesh, material)));
        }
    };
    let fixture = (graph.add_root(frame), graph.state.lamps.len());
    graph.fixtures.push(fixture);
    graph.light_names.push(name.to_owned());
    graph.state.lamps.push(Lamp {
        kind,
        color: light.color.into(),
        intensity: 1.0,
        unit: 1.0,
        cone,
        radius: light.radius,
    });
}

/// Its front is toward `across × along`.
fn rectangle(center: Vec3, across: Vec3, along: Vec3) -> Mesh {
    let corners = [Vec2::new(-0.5, -0.5), Vec2::new(0.5, -0.5), Vec2::new(0.5, 0.5), Vec2::new(-0.5, 0.5)];
    let positions = corners.iter().map(|corner| center + across * corner.x + along * corner.y).collect();
    Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]], ..Mesh::default() }
}

/// The subject's instances at times spread over its whole animation, whichever frames are rendered.
fn for_each_placing(scene: &Scene, mut visit: impl FnMut(&Instance)) {
    const STEPS: u32 = 16;
    let subject = || scene.motion.props.iter().filter(|prop| prop.is_subject);
    let count = subject().map(|prop| prop.graph.parts.len()).sum();
    let rest = &scene.motion.rest.instances[..count];
    rest.iter().filter(|instance| !instance.animated).for_each(&mut visit);
    if rest.iter().any(|instance| instance.animated) {
        let span = subject().filter_map(|prop| prop.graph.span).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [start, end] = span.unwrap_or_default().map(f64::from);
        for step in 0..=STEPS {
            let pose = scene.pose(start + (end - start) * f64::from(step) / f64::from(STEPS));
            pose.instances[..count].iter().filter(|instance| instance.animated).for_each(&mut visit);
        }
    }
}

/// The box around all that the files draw.
pub fn subject_bounds(scene: &Scene) -> Bounds {
    // The box of a rotated box is loose, and would leave the subject floating above the ground. Exact bounds cost a
    // pass over the vertices, which a forest of instances cannot afford.
    let mut affordable: usize = 100_000_000;
    let mut bounds: Option<Bounds> = None;
    for_each_placing(scene, |instance| {
        let (positions, transform) = (&instance.geometry(scene).positions, instance.transform);
        let shape = scene.motion.shapes.get(instance.mesh as usize).filter(|_| instance.deformed.is_none());
        let loose = shape.and_then(|shape| Bounds::of(shape.bounds.corners(transform)));
        let is_exact = transform.matrix3.to_cols_array().iter().filter(|entry| **entry != 0.0).count() == 3;
        let own = match loose {
            Some(loose)
                if is_exact || positions.len() > affordable || bounds == Bounds::around(bounds, Some(loose)) =>
            {
                Some(loose)
            }
            _ => {
                affordable = affordable.saturating_sub(positions.len());
                Bounds::of(positions.iter().map(|&position| transform.transform_point3(position)))
            }
        };
        bounds = Bounds::around(bounds, own);
    });
    bounds.unwrap_or(Bounds { min: Vec3::NEG_ONE, max: Vec3::ONE })
}

/// Returns the box that the subject sweeps.
pub fn add_turntable(scene: &mut Scene, subject: Bounds, frames: u32, job: &Job) -> Bounds {
    let (pivot, motion) = (subject.center(), &mut scene.motion);
    motion.turntable = Some(Turntable { pivot, start: job.seconds(1), seconds_per_turn: job.seconds(frames) });
    let count = motion.props.iter().filter(|prop| prop.is_subject).map(|prop| prop.graph.parts.len()).sum();
    motion.rest.instances[..count].iter_mut().for_each(|instance| instance.animated = true);
    let half = subject.max - pivot;
    let reach = Vec3::splat(half.with_y(0.0).length()).with_y(half.y);
    Bounds { min: pivot - reach, max: pivot + reach }
}

pub fn add_ground(scene: &mut Scene, ground: &Ground, subject: Bounds) -> Result<()> {
    // A hair below, so that a flat base does not coincide with it.
    let height = ground.height.unwrap_or(subject.min.y - 1e-4 * subject.radius());
    let size = ground.size.unwrap_or((200.0 * subject.radius()).min(MAX_COORDINATE));
    let mesh = rectangle(subject.center().with_y(height), Vec3::X * size, Vec3::NEG_Z * size);
    let fits = mesh.positions.iter().all(|&corner| is_in_reach(corner));
    ensure!(fits, "the ground reaches beyond the limit of {MAX_COORDINATE:e}; give it a smaller `size`");
    let materials = &mut scene.motion.rest.materials;
    let mut graph = Graph::default();
    graph.add_object("ground", Affine3A::IDENTITY, [(scene.meshes.len() as u32, materials.len() as u32)]);
    scene.meshes.push(mesh);
    materials.push(Material {
        base_color: ground.color.into(),
        roughness: ground.roughness,
        ..Material::plain("ground")
    });
    scene.add(Prop { graph: Arc::new(graph), transform: Affine3A::IDENTITY, is_subject: false })
}
