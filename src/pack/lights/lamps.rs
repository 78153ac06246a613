//! Blender's lamps as the kernels read them, and what the light tree must know of each.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, TAU};

use bytemuck::Zeroable;
use glam::{Mat3, Vec2, Vec3};

use super::tree::Emitter;
use crate::kernel::layout::{self, LampArea, LampCone};
use crate::pack::geometry::bvh::Bounds;
use crate::scene::{Cone, Lamp, LampShape};

/// A smaller radius or angle counts as none, since its density would overflow before it could be seen.
const LEAST_SIZE: f32 = 1e-6;
/// A narrow spread is far brighter only from afar. Near by, its true peak would starve every other light.
const MOST_WEIGHED_PEAK: f32 = 32.0;
const NO_CONE: LampCone = LampCone { cos_edge: -2.0, slope: 1.0, half_cotangent: 0.0, versine: 2.0 };

/// `None` if it gives no light. Its shader, its link and the rays that find it are left to the caller.
pub fn pack(lamp: &Lamp) -> Option<layout::Lamp> {
    let matrix = Mat3::from(lamp.to_world.matrix3);
    // Cycles takes a lamp that is scaled flat as one that is very thin.
    let thickened = [0.0, 1e-8].map(|it| (matrix + Mat3::from_diagonal(Vec3::splat(it))).inverse());
    let to_own = thickened.into_iter().find(Mat3::is_finite).unwrap_or(Mat3::IDENTITY);
    let forward = (-matrix.z_axis).try_normalize();
    let radius = if lamp.radius < LEAST_SIZE { 0.0 } else { lamp.radius };
    let point = layout::Lamp {
        centre: lamp.to_world.translation.into(),
        forward: forward.unwrap_or(Vec3::NEG_Z).into(),
        radius,
        intensity: lamp.intensity.into(),
        cone: NO_CONE,
        to_own: to_own.transpose().to_cols_array_2d(),
        max_depth: lamp.max_bounces,
        ..Zeroable::zeroed()
    };
    let packed = match lamp.shape {
        LampShape::Sun => forward.map(|_| layout::Lamp { shape: layout::LAMP_SUN, radius: versine(radius), ..point }),
        LampShape::Point { is_soft, cone } => Some(layout::Lamp {
            shape: if is_soft { layout::LAMP_SOFT_POINT } else { layout::LAMP_SPHERE },
            cone: cone.map_or(NO_CONE, |cone| pack_cone(cone, matrix, point.forward.into())),
            ..point
        }),
        LampShape::Area { size, is_round, half_spread } => {
            pack_area(size, half_spread, matrix).map(|(area, normal)| layout::Lamp {
                shape: if is_round { layout::LAMP_ELLIPSE } else { layout::LAMP_RECTANGLE },
                forward: normal.into(),
                radius: 0.0,
                cone: LampCone { versine: versine(half_spread.min(FRAC_PI_2)), ..NO_CONE },
                area,
                ..point
            })
        }
    };
    packed.filter(|_| lamp.intensity.max_element() > 0.0)
}

fn versine(angle: f32) -> f32 {
    2.0 * libm::sinf(angle / 2.0).powi(2)
}

fn pack_cone(Cone { half_angle, blend }: Cone, matrix: Mat3, forward: Vec3) -> LampCone {
    const RIM_POINTS: u32 = 64;
    let (sine, cos_edge) = libm::sincosf(half_angle);
    let on_rim = |point: u32| {
        let (y, x) = libm::sincosf(TAU * point as f32 / RIM_POINTS as f32);
        let direction = (matrix * Vec3::new(x * sine, y * sine, -cos_edge)).normalize_or_zero();
        direction.distance_squared(forward) / 2.0
    };
    // The margin covers the rim between those points.
    let widest = 1.01 * (0..RIM_POINTS).map(on_rim).fold(0.0, f32::max);
    LampCone {
        cos_edge,
        slope: (1.0 / (versine(half_angle) * blend)).min(1e30),
        half_cotangent: 0.5 * cos_edge / sine,
        versine: if widest < 1.0 && matrix.z_axis != Vec3::ZERO { widest } else { 2.0 },
    }
}

/// With its normal. A sheared lamp is squared up, and keeps the lengths of its sides.
fn pack_area(size: Vec2, half_spread: f32, matrix: Mat3) -> Option<(LampArea, Vec3)> {
    let half_size = size * Vec2::new(matrix.x_axis.length(), matrix.y_axis.length()) / 2.0;
    let x = matrix.x_axis.try_normalize()?;
    let y = matrix.y_axis.reject_from_normalized(x).try_normalize()?;
    let normal = if x.cross(y).dot(matrix.z_axis) < 0.0 { x.cross(y) } else { y.cross(x) };
    let (angle, tangent) = (f64::from(half_spread), libm::tan(half_spread.into()));
    let (tan_spread, peak) = match half_spread {
        ..1e-4 => (0.0, 1e8),
        FRAC_PI_2.. => (1e18, 1.0),
        _ => (tangent as f32, (tangent / (tangent - angle)) as f32),
    };
    let area = LampArea { x: x.into(), y: y.into(), half_size: half_size.into(), tan_spread, peak };
    (half_size.min_element() > 0.0).then_some((area, normal))
}

/// Whether a ray could hit it.
pub fn has_extent(lamp: &layout::Lamp) -> bool {
    lamp.radius > 0.0 || lamp.area.tan_spread > 0.0
}

/// For any but a sun.
pub fn emitter(lamp: &layout::Lamp, light: u32, is_shown: bool) -> Emitter {
    let LampArea { x, y, half_size: [half_x, half_y], peak, .. } = lamp.area;
    let gain = match lamp.shape {
        layout::LAMP_RECTANGLE => 4.0 * half_x * half_y * peak.min(MOST_WEIGHED_PEAK),
        layout::LAMP_ELLIPSE => 4.0 * FRAC_PI_4 * half_x * half_y * peak.min(MOST_WEIGHED_PEAK),
        _ => 1.0,
    };
    let (centre, is_directed) = (Vec3::from(lamp.centre), lamp.cone.versine < 2.0);
    let reach = Vec3::from(x).abs() * half_x + Vec3::from(y).abs() * half_y + lamp.radius;
    Emitter {
        light,
        bounds: Bounds::around([centre - reach, centre + reach]),
        facing: if is_directed { lamp.forward.into() } else { Vec3::ZERO },
        power: gain * Vec3::from(lamp.intensity).element_sum() / 3.0,
        is_shown,
        // Rounded down, and never all the way to 1, which rounding in the kernel could fall short of.
        beam: ((1.0 - lamp.cone.versine) * layout::BEAM_STEPS as f32 - 0.01) as u8,
    }
}
