//! A frame's camera and its place, and a Blender camera as Cycles reads it.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use glam::{DVec3, Mat3, Mat4, Vec2, Vec3};

use super::{quoted, usd};
use crate::export::{self, Application, Frame, Rna};
use crate::film::Resolution;
use crate::scene::error::{Context, Result, ensure, error, no_such};
use crate::scene::limits::MAX_COORDINATE;
use crate::scene::model::mesh::is_in_range;
use crate::scene::settings::{CameraSetting, Settings};
use crate::scene::{Body, Camera, Clipping, Lens, Mapping, Notice, Panorama, Projection, Shutter};

/// Which of the frame's cameras the settings ask for. `None` if it has none.
fn chosen_camera(frame: &Frame, settings: &Settings) -> Result<Option<usize>> {
    let names = || frame.cameras.iter().map(|camera| camera.name.as_str());
    match &settings.camera {
        CameraSetting::Named(name) => {
            ensure!(!frame.cameras.is_empty(), "there is no camera called `{name}`, nor any other; remove `camera`");
            names().position(|own| own == name).map(Some).ok_or_else(|| no_such("camera", name, names()))
        }
        _ => Ok(frame.camera.or((!frame.cameras.is_empty()).then_some(0))),
    }
}

/// The chosen one of `cameras`, which are the frame's or those of one of its steps. Staging replaces one that is absent.
pub fn view_among(
    frame: &Frame,
    cameras: &[export::Camera],
    settings: &Settings,
    origin: DVec3,
) -> Result<(Camera, Option<Lens>, Vec<Notice>)> {
    match chosen_camera(frame, settings)?.map(|index| &cameras[index]) {
        Some(record) => view(frame, record, settings, origin).at(|| format!("camera {}", quoted(&record.name))),
        None => Ok((Camera::on(Default::default(), Projection::perspective(1.0)), None, Vec::new())),
    }
}

/// The camera measured from `origin`, its lens unless it is a pinhole, and what it has that is left out.
fn view(
    frame: &Frame,
    own: &export::Camera,
    settings: &Settings,
    origin: DVec3,
) -> Result<(Camera, Option<Lens>, Vec<Notice>)> {
    let placed = placed(own, origin)?;
    let ((camera, lens), notice) = match frame.application {
        Application::Blender => (camera(own, &frame.settings, settings.size, placed)?, notice(own)),
        Application::Usd => {
            (usd::camera::read(own, &frame.settings.scene, settings.size, placed)?, usd::camera::notice(own))
        }
    };
    Ok((camera, lens, notice.into_iter().collect()))
}

pub fn between(from: Camera, to: Camera, share: f32) -> Camera {
    Camera::between(&from, &to, share)
}

/// With no more than its position, its axes and its id.
fn placed(own: &export::Camera, origin: DVec3) -> Result<Camera> {
    let name = &own.name;
    let to_world = Mat4::from_cols_array(&own.matrix_world).transpose();
    let place = to_world.w_axis.truncate();
    ensure!(is_in_range(place), "the camera `{name}` is beyond the limit of {MAX_COORDINATE:e}; move it nearer");
    // A scale is dropped, but a mirroring or a shear stays.
    let [right, up, forward] =
        [to_world.x_axis, to_world.y_axis, -to_world.z_axis].map(|axis| axis.truncate().normalize_or_zero());
    let has_volume = Mat3::from_cols(right, up, forward).determinant().abs() > 1e-6;
    ensure!(has_volume, "the camera `{name}` is scaled flat, so it sees nothing; give it a scale of 1");
    Ok(Camera {
        position: (place.as_dvec3() - origin).as_vec3(),
        right,
        up,
        forward,
        id: u64::from_le_bytes(std::array::from_fn(|byte| blake3::hash(name.as_bytes()).as_bytes()[byte])),
        ..Camera::on(Default::default(), Projection::perspective(1.0))
    })
}

fn camera(
    own: &export::Camera,
    settings: &export::Settings,
    size: Resolution,
    placed: Camera,
) -> Result<(Camera, Option<Lens>)> {
    let (data, place) = (Properties(&own.data), Vec3::from(export::matrix(&own.matrix_world).translation));
    let scene = Properties(&settings.scene);
    let [wide, high] = ["render.pixel_aspect_x", "render.pixel_aspect_y"].map(|key| scene.within(key, 1.0, 1.0, 200.0));
    let sensor = Sensor::of(data, size.width as f32 * wide / (size.height as f32 * high));
    let shift = Vec2::from(["shift_x", "shift_y"].map(|key| data.within(key, 0.0, -1e4, 1e4)));
    let (kind, millimetres) = (own.data.text("type"), focal_length(data));
    let projection = match kind {
        Some("PANO") => Projection::Panoramic(panorama(own, sensor.size, shift)?),
        Some("ORTHO") => Projection::orthographic(data.number("ortho_scale", 1.0) / sensor.fitted_side / 2.0),
        _ => Projection::Perspective { tan_half_fov: sensor.size.y / (2.0 * millimetres) },
    };
    let near = data.within("clip_start", 1e-5, 0.0, MAX_COORDINATE);
    let to_focus = own.focus_point.map(|point| (Vec3::from(point) - place).dot(placed.forward).abs());
    let body = Body {
        focal_length: if projection.is_orthographic() { 1.0 } else { millimetres / 1000.0 },
        focus: to_focus.unwrap_or(data.number("dof.focus_distance", 10.0)),
    };
    let camera = Camera {
        projection,
        clipping: Clipping { near, far: data.number("clip_end", 1e5).max(near) },
        shift: if kind == Some("PANO") { Vec2::ZERO } else { shift * (2.0 * sensor.fitted_side) },
        pixel_aspect: wide / high,
        body: Some(body),
        shutter: shutter(settings),
        ..placed
    };
    Ok((camera, (own.data.flag("dof.use_dof") == Some(true)).then(|| lens(data, body))))
}

fn notice(own: &export::Camera) -> Option<Notice> {
    (own.data.text("type") == Some("CUSTOM")).then(|| {
        Notice::Unsupported(format!("the camera `{}` is an OSL script, and is rendered in perspective", own.name))
    })
}

/// Any object can be a scene's camera, so each property has a default.
#[derive(Clone, Copy)]
struct Properties<'a>(&'a Rna);

impl Properties<'_> {
    fn number(self, path: &str, default: f32) -> f32 {
        self.0.number(path).map_or(default, |number| (number as f32).clamp(f32::MIN, f32::MAX))
    }

    fn within(self, path: &str, default: f32, least: f32, most: f32) -> f32 {
        self.number(path, default).clamp(least, most)
    }
}

/// The part of the sensor that the frame covers.
struct Sensor {
    /// In millimetres.
    size: Vec2,
    /// The side that it is fitted to, over its height. Shifts and orthographic scales are measured along that.
    fitted_side: f32,
}

impl Sensor {
    fn of(data: Properties, aspect: f32) -> Sensor {
        let (key, is_horizontal) = match data.0.text("sensor_fit") {
            Some("HORIZONTAL") => ("sensor_width", true),
            Some("VERTICAL") => ("sensor_height", false),
            _ => ("sensor_width", aspect > 1.0),
        };
        let fitted_side = if is_horizontal { aspect } else { 1.0 };
        Sensor { size: Vec2::new(aspect, 1.0) * (data.within(key, 36.0, 1.0, 1e6) / fitted_side), fitted_side }
    }
}

/// In millimetres. Looking through a spot light shows its cone.
fn focal_length(data: Properties) -> f32 {
    let of_spot = data.0.number("spot_size").map(|angle| 16.0 / libm::tanf(angle as f32 / 2.0)).filter(|it| *it > 0.0);
    data.within("lens", of_spot.unwrap_or(50.0), 1e-3, 1e9)
}

fn lens(data: Properties, body: Body) -> Lens {
    let blades = data.within("dof.aperture_blades", 0.0, 0.0, 1024.0) as u32;
    let f_stop = data.number("dof.aperture_fstop", 2.8).max(1e-5);
    let lens = Lens::new(body.focal_length, f_stop, body.focus, (blades >= 3).then_some(blades));
    // Unturned, Blender's polygon has the middle of a side to the right.
    let to_corner = lens.blades.map(|blades| data.number("dof.aperture_rotation", 0.0) + PI / blades as f32);
    let stretch = 1.0 / data.within("dof.aperture_ratio", 1.0, 0.01, 1e6);
    Lens { rotation: to_corner.map_or(0.0, |angle| angle - FRAC_PI_2), stretch, ..lens }
}

/// `shift` is in frames.
fn panorama(own: &export::Camera, sensor: Vec2, shift: Vec2) -> Result<Panorama> {
    let data = Properties(&own.data);
    let pair = |x: &str, y: &str, default: Vec2| Vec2::new(data.number(x, default.x), data.number(y, default.y));
    let centred = |half: Vec2| [-half, half];
    let fov = data.within("fisheye_fov", PI, 0.0, 5.0 * TAU);
    let (mapping, [least, most]) = match own.data.text("panorama_type").unwrap_or("FISHEYE_EQUISOLID") {
        "EQUIRECTANGULAR" => {
            let whole = Vec2::new(PI, FRAC_PI_2);
            let corners = [pair("longitude_min", "latitude_min", -whole), pair("longitude_max", "latitude_max", whole)];
            (Mapping::Equirectangular, corners)
        }
        "CENTRAL_CYLINDRICAL" => {
            let units = Vec2::new(1.0, data.within("central_cylindrical_radius", 1.0, 1e-5, 1e9));
            let corner = |end: &str, default: Vec2| {
                let [u, v] = ["u", "v"].map(|axis| format!("central_cylindrical_range_{axis}_{end}"));
                pair(&u, &v, default) / units
            };
            (Mapping::Cylindrical, [corner("min", Vec2::new(-PI, -1.0)), corner("max", Vec2::new(PI, 1.0))])
        }
        "EQUIANGULAR_CUBEMAP_FACE" => (Mapping::CubeFace, centred(Vec2::splat(FRAC_PI_4))),
        "MIRRORBALL" => (Mapping::MirrorBall, centred(Vec2::ONE)),
        "FISHEYE_EQUIDISTANT" => {
            (Mapping::Polynomial { fov, coefficients: [0.0, fov / 2.0, 0.0, 0.0, 0.0] }, centred(Vec2::ONE))
        }
        "FISHEYE_EQUISOLID" => {
            (Mapping::Equisolid { fov }, centred(sensor / (4.0 * data.within("fisheye_lens", 10.5, 0.01, 1e6))))
        }
        "FISHEYE_LENS_POLYNOMIAL" => {
            let coefficients = [0, 1, 2, 3, 4].map(|power| -data.number(&format!("fisheye_polynomial_k{power}"), 0.0));
            (Mapping::Polynomial { fov, coefficients }, centred(sensor / 2.0))
        }
        other => {
            return Err(error!("the camera `{}` has the unknown panorama type `{other}`; choose another", own.name));
        }
    };
    let corners = [least, most].map(|corner| corner + (most - least) * shift);
    let is_usable = corners.iter().all(|corner| corner.abs().max_element() < 1e6) && least.cmpne(most).all();
    ensure!(is_usable, "the panorama of the camera `{}` covers no area, or far too much; mend its range", own.name);
    Ok(Panorama { mapping, corners })
}

fn shutter(settings: &export::Settings) -> Shutter {
    let rolls = settings.scene.text("cycles.rolling_shutter_type") == Some("TOP");
    let duration = Properties(&settings.scene).within("cycles.rolling_shutter_duration", 0.1, 0.0, 1.0);
    Shutter {
        rolling: if rolls { 1.0 - duration } else { 0.0 },
        curve: settings.shutter_curve.as_deref().and_then(quantiles),
    }
}

/// Inverts the integral of how far the shutter is open. `None` if that is the same throughout.
fn quantiles(openings: &[f32]) -> Option<[f32; Shutter::CURVE_STEPS + 1]> {
    let areas: Vec<f64> = openings.windows(2).map(|pair| f64::from(pair[0].abs() + pair[1].abs())).collect();
    let total: f64 = areas.iter().sum();
    if !total.is_normal() || areas.iter().all(|area| (area * areas.len() as f64 / total - 1.0).abs() < 1e-3) {
        return None;
    }
    let (mut piece, mut before) = (0, 0.0);
    Some(std::array::from_fn(|step| {
        let wanted = total * step as f64 / Shutter::CURVE_STEPS as f64;
        while piece + 1 < areas.len() && (areas[piece] == 0.0 || before + areas[piece] < wanted * (1.0 - 1e-12)) {
            before += areas[piece];
            piece += 1;
        }
        let within = ((wanted - before) / areas[piece].max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        ((piece as f64 + within) / areas.len() as f64) as f32
    }))
}
