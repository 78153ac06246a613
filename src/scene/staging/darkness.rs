//! Whether a scene that only its glowing materials light comes out nearly black.
//!
//! A coarse grid of camera rays finds what is seen, and a few points on the emitters light that without shadows. So a
//! room counts as lit wherever its lamps are, while a dial does not light the body that it faces away from.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};

use crate::scene::error::Result;
use crate::scene::model::image::{srgb_to_linear, udim_index};
use crate::scene::settings::{CameraSetting, Settings};
use crate::scene::source::Summary;
use crate::scene::{Instance, Material, Notice, Scene};

const GRID: usize = 32;
const EMITTER_POINTS: usize = 256;
/// The radiance of a white surface that counts as lit.
const LIT: f32 = 0.02;
/// Triangles and tests of rays. A scene that needs more is not judged.
const BUDGET: usize = 20_000_000;

/// A triangle, with its corners in the camera's space: X right, Y up and Z ahead.
#[derive(Clone, Copy)]
struct Face<'a> {
    instance: &'a Instance,
    vertices: [u32; 3],
    corners: [Vec3; 3],
    /// Out of its front, and as long as its area.
    normal: Vec3,
}

#[derive(Clone, Copy)]
struct Hit<'a> {
    face: Face<'a>,
    weights: Vec3,
    distance: f32,
}

struct EmitterPoint {
    position: Vec3,
    normal: Vec3,
    is_double_sided: bool,
    area: f32,
    radiance: f32,
}

/// A warning if it is dark. A model with no camera was lit for no view, and gets a hint in any case, as does one that
/// cannot be judged. A scene that cannot be had is reported by the frame that needs it.
pub fn notice(
    settings: &Settings,
    summary: &Summary,
    has_own_lamps: bool,
    scene: impl FnOnce() -> Result<Scene>,
) -> Option<Notice> {
    let has_environment = settings.gives_environment() || summary.has_environment;
    let has_lamps = !settings.shot.lights.is_empty() || has_own_lamps;
    if summary.is_authored || !summary.has_light || has_environment || has_lamps {
        return None;
    }
    let is_bare = settings.camera == CameraSetting::Auto && summary.cameras.is_empty();
    let aspect = settings.size.width as f32 / settings.size.height as f32;
    let cause = "only the scene's glowing materials light it";
    match is_dark(&scene().ok()?, aspect) {
        Some(true) => Some(Notice::Warning(format!(
            "{cause}, and they leave most of it nearly black; set `environment: neutral`, or add `lights`"
        ))),
        Some(false) if !is_bare => None,
        _ => Some(Notice::Info(format!("{cause}; if it is too dark, set `environment: neutral`"))),
    }
}

/// Whether most of what the camera sees is unlit. `None` if it sees nothing, or the scene is too large to tell.
fn is_dark(scene: &Scene, aspect: f32) -> Option<bool> {
    let (hits, total_area) = first_hits(scene, aspect).filter(|(hits, _)| !hits.is_empty())?;
    let emitters = emitter_points(scene);
    // Indoors, light that starts out of sight still arrives after a bounce.
    let is_enclosed = hits.len() >= GRID * GRID * 9 / 10;
    let power: f32 = emitters.iter().map(|point| point.radiance * point.area).sum();
    let ambient = if is_enclosed { power / total_area } else { 0.0 };
    let is_lit = |(Hit { face, weights, .. }, direction): &&(Hit, Vec3)| {
        let (material, position) = (face.material(scene), face.point(*weights));
        let is_front = face.normal.dot(*direction) < 0.0;
        let normal = face.normal.normalize_or_zero() * if is_front { 1.0 } else { -1.0 };
        let own = if is_front || material.double_sided { face.emission(scene, *weights) } else { 0.0 };
        let mut sums = emitters.iter().scan(own + ambient, |sum, emitter| {
            *sum += emitter.light_at(position, normal);
            Some(*sum)
        });
        material.unlit || sums.any(|sum| sum >= LIT)
    };
    Some(hits.iter().filter(is_lit).count() * 2 < hits.len())
}

fn faces<'a>(scene: &'a Scene, instance: &'a Instance) -> impl Iterator<Item = Face<'a>> {
    let (camera, mesh) = (scene.camera, instance.geometry(scene));
    let to_view = move |point: Vec3| {
        let offset = instance.transform.transform_point3(point) - camera.position;
        Vec3::new(offset.dot(camera.right), offset.dot(camera.up), offset.dot(camera.forward))
    };
    // The camera's space is left-handed.
    let handedness = -instance.transform.matrix3.determinant().signum();
    mesh.triangles.iter().map(move |&vertices| {
        let corners @ [a, b, c] = mesh.corners(vertices).map(to_view);
        Face { instance, vertices, corners, normal: (b - a).cross(c - a) * (0.5 * handedness) }
    })
}

/// What each ray of the grid meets, with the ray's direction; and the area of all that it could meet.
fn first_hits(scene: &Scene, aspect: f32) -> Option<(Vec<(Hit<'_>, Vec3)>, f32)> {
    let (is_perspective, half_height) =
        (!scene.camera.projection.is_orthographic(), scene.camera.projection.half_height());
    let (spacing, middle) = (Vec2::new(aspect, 1.0) * half_height * 2.0 / GRID as f32, (GRID - 1) as f32 / 2.0);
    let ray = |cell: usize| {
        let at = (Vec2::new((cell % GRID) as f32, (cell / GRID) as f32) - middle) * spacing;
        if is_perspective { (Vec3::ZERO, at.extend(1.0)) } else { (at.extend(0.0), Vec3::Z) }
    };
    let count = scene.instances.iter().map(|instance| instance.geometry(scene).triangles.len()).sum();
    let (mut budget, mut area) = (BUDGET.checked_sub(count)?, 0.0);
    let mut nearest: Vec<Option<Hit>> = vec![None; GRID * GRID];
    let is_opaque = |material: &Material| material.emits() || (material.transmission < 0.5 && material.alpha > 0.5);
    let opaque = scene.instances.iter().filter(|instance| is_opaque(&scene.materials[instance.material as usize]));
    for face in opaque.flat_map(|instance| faces(scene, instance)) {
        area += f64::from(face.normal.length());
        let [a, b, c] =
            face.corners.map(|it| it.truncate() / if is_perspective { it.z } else { 1.0 } / spacing + middle);
        let (low, high) = match face.corners.iter().filter(|corner| corner.z > 0.0).count() {
            0 => continue,
            3 => (a.min(b).min(c).ceil(), a.max(b).max(c) + 1.0),
            _ => (Vec2::ZERO, Vec2::INFINITY),
        };
        let [columns, rows] = [0, 1].map(|axis| low[axis] as usize..(high[axis] as usize).min(GRID));
        budget = budget.checked_sub(columns.len() * rows.len())?;
        for cell in rows.flat_map(|row| columns.clone().map(move |column| row * GRID + column)) {
            let is_nearer = |hit: &Hit| nearest[cell].is_none_or(|known| hit.distance < known.distance);
            nearest[cell] = face.intersect(ray(cell)).filter(is_nearer).or(nearest[cell]);
        }
    }
    let hits = nearest.into_iter().enumerate().filter_map(|(cell, hit)| Some((hit?, ray(cell).1)));
    Some((hits.collect(), area as f32))
}

/// Spread evenly by power, but for what maps take from it.
fn emitter_points(scene: &Scene) -> Vec<EmitterPoint> {
    let glowing = scene.instances.iter().filter(|instance| scene.materials[instance.material as usize].emits());
    let emitting = || glowing.clone().flat_map(|instance| faces(scene, instance));
    let power = |face: &Face| f64::from(face.normal.length()) * f64::from(strength(face.material(scene)));
    let share = emitting().map(|face| power(&face)).sum::<f64>() / EMITTER_POINTS as f64;
    let (mut points, mut passed) = (Vec::new(), 0.0);
    for face in emitting() {
        passed += power(&face);
        while points.len() < EMITTER_POINTS && (points.len() as f64 + 0.5) * share < passed {
            // Roberts' sequence, folded into the triangle.
            let square = (Vec2::new(0.754_877_7, 0.569_840_3) * points.len() as f32 + 0.3).fract();
            let [u, v] = if square.element_sum() > 1.0 { 1.0 - square } else { square }.to_array();
            let (weights, material) = (Vec3::new(1.0 - u - v, u, v), face.material(scene));
            points.push(EmitterPoint {
                position: face.point(weights),
                normal: face.normal.normalize_or_zero(),
                is_double_sided: material.double_sided,
                area: (share / f64::from(strength(material))) as f32,
                radiance: face.emission(scene, weights),
            });
        }
    }
    points
}

fn strength(material: &Material) -> f32 {
    material.emissive.max_element() * material.emissive_strength
}

impl<'a> Face<'a> {
    fn material<'s>(&self, scene: &'s Scene) -> &'s Material {
        &scene.materials[self.instance.material as usize]
    }

    fn point(&self, weights: Vec3) -> Vec3 {
        (0..3).map(|corner| self.corners[corner] * weights[corner]).sum()
    }

    /// Möller and Trumbore, 1997.
    fn intersect(self, (origin, direction): (Vec3, Vec3)) -> Option<Hit<'a>> {
        let [a, b, c] = self.corners;
        let (across, lift) = (direction.cross(c - a), (origin - a).cross(b - a));
        let solution = Vec3::new((origin - a).dot(across), direction.dot(lift), (c - a).dot(lift));
        let [u, v, distance] = (solution / (b - a).dot(across)).to_array();
        let is_inside = u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance > 0.0;
        is_inside.then_some(Hit { face: self, weights: Vec3::new(1.0 - u - v, u, v), distance })
    }

    /// In its brightest channel.
    fn emission(&self, scene: &Scene, weights: Vec3) -> f32 {
        let material = self.material(scene);
        let Some(texture) = material.emissive_texture else { return strength(material) };
        let uvs = &self.instance.geometry(scene).uvs[texture.uv_set as usize];
        let uv = |corner: usize| uvs.get(self.vertices[corner] as usize).map_or(Vec2::ZERO, |uv| *uv * weights[corner]);
        let uv = texture.transform.matrix().transform_point2((0..3).map(uv).sum());
        let tile = scene.images[texture.image as usize].tile(udim_index(uv).unwrap_or(u32::MAX));
        tile.map_or(0.0, |tile| {
            let stored = tile.nearest(uv).truncate().max_element().max(0.0);
            strength(material) * if tile.depth().is_float() { stored } else { srgb_to_linear(stored) }
        })
    }
}

impl EmitterPoint {
    /// The radiance that it gives a white surface.
    fn light_at(&self, position: Vec3, normal: Vec3) -> f32 {
        let offset = self.position - position;
        let (arriving, leaving) =
            (offset.normalize_or_zero().dot(normal), -offset.normalize_or_zero().dot(self.normal));
        let leaving = if self.is_double_sided { leaving.abs() } else { leaving.max(0.0) };
        self.radiance * self.area * arriving.max(0.0) * leaving / (PI * offset.length_squared() + self.area)
    }
}
