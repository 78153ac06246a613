//! How large a pixel is at a place in the world, as Cycles reckons it for dicing.

use glam::{Affine3A, Vec2, Vec3};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DicingProjection {
    Perspective,
    Orthographic,
    Panoramic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DicingCamera {
    /// Without scale. The camera looks down -Z, with +Y up.
    pub to_world: Affine3A,
    pub projection: DicingProjection,
    /// The lower left corner of the view: at a distance of 1 in perspective, and in world units if orthographic.
    /// A panorama gives the angles that the picture would span if all its pixels were like the middle one.
    pub view_min: Vec2,
    pub view_max: Vec2,
    /// Of the whole picture, whatever part is rendered.
    pub resolution: [u32; 2],
    /// How fast pixels grow with the distance from the view. At 1 they do not.
    pub offscreen_scale: f32,
}

impl DicingCamera {
    /// In world units. It takes no account of the angle of a surface, nor of how far from the axis the point is.
    pub fn pixel_size(&self, world_point: Vec3) -> f32 {
        let local = self.to_world.matrix3.transpose() * (world_point - Vec3::from(self.to_world.translation));
        let point = Vec3::new(local.x, local.y, -local.z);
        let pixel = (self.view_max - self.view_min).abs() / Vec2::from(self.resolution.map(|it| it as f32));
        let growth = (self.offscreen_scale - 1.0).max(0.0);
        match self.projection {
            DicingProjection::Perspective => {
                // The angle of the middle pixel, which a shift of the lens takes off the axis.
                let middle = ((self.view_min + self.view_max) * 0.5).extend(1.0);
                let step = if pixel.x < pixel.y { Vec3::X * pixel.x } else { Vec3::Y * pixel.y };
                let angle = step.cross(middle).length() / middle.length_squared();
                angle * (point.length() + growth * self.distance_from_frustum(point))
            }
            DicingProjection::Orthographic => {
                let nearest = point.truncate().max(self.view_min).min(self.view_max).extend(point.z.max(0.0));
                let radius = (self.view_max.length_squared() * 0.5).sqrt().max(f32::MIN_POSITIVE);
                pixel.min_element() * (1.0 + growth * point.distance(nearest) / radius)
            }
            DicingProjection::Panoramic => (pixel.x + pixel.y) * 0.5 * point.length(),
        }
    }

    /// From the furthest side that the point is beside, or from the apex if it is behind them all.
    fn distance_from_frustum(&self, point: Vec3) -> f32 {
        let (low, high) = (self.view_min, self.view_max);
        let (mut furthest, mut is_behind, mut sides) = (0.0_f32, false, 0);
        for (across, slope) in [(point.x, high.x), (-point.x, -low.x), (point.y, high.y), (-point.y, -low.y)] {
            let outside = across - slope * point.z;
            if outside > 0.0 {
                sides += 1;
                if across * slope + point.z >= 0.0 {
                    furthest = furthest.max(outside / (1.0 + slope * slope).sqrt());
                } else {
                    is_behind = true;
                }
            }
        }
        if sides == 4 || (is_behind && furthest == 0.0) { point.length() } else { furthest }
    }
}
