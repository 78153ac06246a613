//! The meshes that the pinned scenes are made of.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3};

/// One corner of a triangle. The meshes have no indices.
#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
}

pub fn by_name(name: &str) -> Option<Vec<Corner>> {
    match name {
        "square" => Some(face(Vec3::ZERO, Vec3::X, Vec3::Y)),
        "cube" => Some(cube()),
        "ball" => Some(ball(12, 8)),
        _ => None,
    }
}

/// Two triangles for each cell of a grid over the unit square.
fn grid(columns: u32, rows: u32, corner: impl Fn(Vec2) -> Corner) -> Vec<Corner> {
    let cell = |(x, y): (u32, u32)| [(x, y), (x + 1, y), (x + 1, y + 1), (x, y), (x + 1, y + 1), (x, y + 1)];
    let places = (0..columns * rows).map(|at| (at % columns, at / columns)).flat_map(cell);
    places.map(|(x, y)| corner(Vec2::new(x as f32 / columns as f32, y as f32 / rows as f32))).collect()
}

fn face(centre: Vec3, across: Vec3, up: Vec3) -> Vec<Corner> {
    let position = |uv: Vec2| centre + across * (2.0 * uv.x - 1.0) + up * (2.0 * uv.y - 1.0);
    grid(1, 1, |uv| Corner { position: position(uv), normal: across.cross(up), uv })
}

fn cube() -> Vec<Corner> {
    let axes = [(Vec3::X, Vec3::Y), (Vec3::Y, Vec3::Z), (Vec3::Z, Vec3::X)];
    let sides = axes.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    sides.flat_map(|(across, up)| face(across.cross(up), across, up)).collect()
}

fn ball(meridians: u32, parallels: u32) -> Vec<Corner> {
    grid(meridians, parallels, |uv| {
        // The seam and the poles must close exactly, or light would leak into a solid.
        let (sine, cosine) = libm::sincosf(uv.x.fract() * TAU);
        let (radius, depth) = (libm::sinf(uv.y.fract() * PI), libm::cosf(uv.y * PI));
        let position = Vec3::new(sine * radius, -depth, cosine * radius);
        Corner { position, normal: position, uv }
    })
}
