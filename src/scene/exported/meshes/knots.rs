//! Places on a strand's Catmull-Rom spline.

use glam::{Vec3, Vec4};

use crate::scene::Mesh;
use crate::scene::limits::MAX_COORDINATE;
use crate::scene::model::mesh::is_in_range;

/// A vertex, as a place on the segment that begins at `point`.
#[derive(Clone, Copy)]
pub struct Knot {
    pub point: u32,
    /// Whether the strand has a point before the segment, and one after it.
    pub has_neighbours: [bool; 2],
    /// From 0 to 1, or `None` for a sphere.
    pub along: Option<f32>,
    pub is_straight: bool,
}

impl Knot {
    pub fn controls<T: Copy>(self, values: &[T]) -> [T; 4] {
        let (point, [before, after]) = (self.point as usize, self.has_neighbours.map(usize::from));
        [point - before, point, point + 1, point + 1 + after].map(|index| values[index])
    }

    /// The weights of its controls in its value, and in its derivative.
    pub fn weights(self, t: f32) -> [Vec4; 2] {
        if self.is_straight {
            return [Vec4::new(0.0, 1.0 - t, t, 0.0), Vec4::new(0.0, -1.0, 1.0, 0.0)];
        }
        let [linear, square, cube] =
            [[-0.5, 0.0, 0.5, 0.0], [1.0, -2.5, 2.0, -0.5], [-0.5, 1.5, -1.5, 0.5]].map(Vec4::from);
        [Vec4::Y + (linear + (square + cube * t) * t) * t, linear + (square * 2.0 + cube * (3.0 * t)) * t]
    }

    /// With its unit tangent.
    pub fn position(self, positions: &[Vec3]) -> [Vec3; 2] {
        let Some(t) = self.along else { return [positions[self.point as usize], Vec3::Z] };
        let [a, b, c, d] = self.controls(positions);
        let [offset, slope] = self.weights(t).map(|w| (a - b) * w.x + (c - b) * w.z + (d - b) * w.w);
        [b + offset, slope.normalize_or((c - b).normalize_or(Vec3::Z))]
    }

    pub fn radius(self, radii: &[f32]) -> f32 {
        let radius =
            self.along.map_or(radii[self.point as usize], |t| self.weights(t)[0].dot(self.controls(radii).into()));
        if radius > 0.0 { radius.min(MAX_COORDINATE) } else { 0.0 }
    }

    /// Attributes go straight from point to point.
    pub fn value(self, at: impl Fn(usize) -> f32) -> f32 {
        let point = self.point as usize;
        self.along.map_or_else(|| at(point), |t| at(point) + (at(point + 1) - at(point)) * t)
    }
}

/// Moves a mesh's vertices to where other points put them. One that is not sound stays put.
pub fn pose(mesh: &mut Mesh, knots: &[Knot], positions: &[Vec3]) {
    for (vertex, knot) in knots.iter().enumerate() {
        let [position, tangent] = knot.position(positions);
        if is_in_range(position) {
            mesh.positions[vertex] = position;
            mesh.normals.get_mut(vertex).into_iter().for_each(|own| *own = tangent);
        }
    }
}
